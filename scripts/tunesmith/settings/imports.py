"""An entry under `imports:`, and the `aliases:` section."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, StringConstraints, model_validator

from tunesmith.devices.identity import DeviceType
from tunesmith.documents import AnyCase, Model
from tunesmith.specs.spec import Size

Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1), Field(coerce_numbers_to_str=True)
]


class Import(Model):
    path: Path
    # For files that do not name their own device:
    device: Name | None = None
    vendor: Name | None = None
    architecture: Name | None = None
    type: Annotated[DeviceType, AnyCase] | None = None
    # For Kernel Tuner and T4 files, in place of what they say:
    kernel: Name | None = None
    variant: Name | None = None
    size: Size | None = None
    vouch: bool = False  # they were measured on the kernel of that name in `sources`, as it is now

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, value: object) -> object:
        return {"path": value} if isinstance(value, str) else value


class Aliases(Model):
    """Each maps a spelling, in any letter case, to the one that takes its place."""

    vendors: dict[Name, Name] = {}
    devices: dict[Name, Name] = {}
