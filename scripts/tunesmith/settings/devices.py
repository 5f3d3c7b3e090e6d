"""An entry under `devices:`."""

from typing import Annotated

from pydantic import AfterValidator, Field

from tunesmith.documents import Model

_CORES_FOR_A_GPU = 8
_WHOLE_NODE = -1  # as `cpus_per_task`, the Slurm executor then leaves the count to Slurm
# Snakemake accepts any name, and its Slurm executor would silently ignore these.
_PROPER_NAMES = {
    "account": "slurm_account",
    "gpus": "gpu",
    "mem": "mem_mb",
    "memory": "mem_mb",
    "partition": "slurm_partition",
    "queue": "slurm_partition",
    "time": "runtime",
    "walltime": "runtime",
}


def _resource(name: str) -> str:
    if proper := _PROPER_NAMES.get(name.lower()):
        raise ValueError(f"this resource is called `{proper}`")
    if name in ("cores", "cpus", "threads"):
        raise ValueError("put `cores` beside `match`")
    if not name.isidentifier() or name != name.lower():
        raise ValueError("use lower-case letters, digits and `_`")
    return name


class DeviceSettings(Model):
    match: str = Field(min_length=1, coerce_numbers_to_str=True)
    cores: int | None = Field(None, ge=1)  # for the compile pool
    shards: int = Field(1, ge=1, le=256)  # identical devices that share the work
    resources: dict[Annotated[str, AfterValidator(_resource)], int | str] = {}  # for a cluster
    check_driver: bool = True  # on a cluster, by a job in every run

    @property
    def cluster_cores(self) -> int | None:
        """None: all that the node has."""
        return self.cores or (None if self._needs_whole_node else _CORES_FOR_A_GPU)

    def request(self) -> dict[str, int | str]:
        """What a job asks of a cluster."""
        asked = {"cpus_per_task": self.cluster_cores or _WHOLE_NODE, **self.resources}
        if self._needs_whole_node:
            asked["slurm_extra"] = f"--exclusive {asked.get('slurm_extra', '')}".strip()
        return asked

    @property
    def _needs_whole_node(self) -> bool:
        """A CPU, or a GPU that the scheduler does not hand out: any neighbour would disturb it."""
        asked = self.resources
        return not (asked.get("gpu") or asked.get("gpu_model") or asked.get("gres"))
