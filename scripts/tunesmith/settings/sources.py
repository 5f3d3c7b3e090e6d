"""An entry under `sources:`."""

import re
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from tunesmith.devices.macros import conditional_defines
from tunesmith.documents import Model
from tunesmith.specs.spec import Defines, Identifier, Listed, MacroText, Variant


def _macro_head(head: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*(?:\([\w, .]*\))?", head, re.ASCII):
        raise ValueError(f"`{head}` is not a C identifier, nor one with parameters, as in `F(x)`")
    return head


def _testable(by_condition: dict[str, Defines]) -> dict[str, Defines]:
    conditional_defines(by_condition)
    return by_condition


_MacroHead = Annotated[str, AfterValidator(_macro_head)]


class Labels(Model):
    """What the corpus records of the kernels that match both patterns."""

    files: str = "*"
    kernel: str = "*"
    benchmark: str | None = None
    oracle: bool = False  # a reference implementation


class Source(Model):
    path: Path | None = None  # a file, folder, archive, CLgen database or glob
    command: str | None = None  # a sampler, in place of a path
    samples: int | None = Field(None, ge=1)
    batch: int = Field(32, ge=1)  # samples that one call of the sampler is asked for
    seed: int = Field(0, ge=0)  # of the first batch
    exclude: Annotated[tuple[str, ...], Listed] = ()
    include: Annotated[tuple[Path, ...], Listed] = ()
    skip_includes: Annotated[tuple[str, ...], Listed] = ()  # as the host strips them
    program: Annotated[tuple[str, ...], Listed] = ()  # the files that the host joins, in order
    defines: dict[_MacroHead, MacroText] = {}
    device_defines: Annotated[dict[str, Defines], AfterValidator(_testable)] = {}
    variants: dict[Identifier, Variant] = {}  # for each spec that has none of its own
    specs: Annotated[tuple[Path, ...], Listed] = ()  # files or folders outside the source
    only_with_specs: bool = False  # leave out the kernels that have none
    labels: tuple[Labels, ...] = ()
    tune: bool = True

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, value: object) -> object:
        return {"path": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if (self.path is None) == (self.command is None):
            raise ValueError("give either `path`, or a sampler's `command` and `samples`")
        if (self.samples is None) != (self.command is None):
            raise ValueError("`command` and `samples` go together; give both or neither")
        return self
