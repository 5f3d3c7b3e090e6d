"""An entry under `devices:`."""

from pydantic import Field

from tunesmith.documents import Model


class DeviceSettings(Model):
    match: str = Field(min_length=1, coerce_numbers_to_str=True)
    cores: int | None = Field(None, ge=1)  # for the compile pool; absent: all that Snakemake has
    shards: int = Field(1, ge=1, le=256)  # identical devices that share the work
    resources: dict[str, int | str] = {}  # for the cluster, such as slurm_partition and runtime
