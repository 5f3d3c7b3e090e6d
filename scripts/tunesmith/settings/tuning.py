"""The `tune:` section."""

from typing import Annotated, Literal

from pydantic import Field

from tunesmith.documents import AnyCase, Model
from tunesmith.specs.spec import Size, Tolerance

Strategy = Annotated[Literal["auto", "random", "exhaustive"], AnyCase]
Objective = Annotated[Literal["time", "energy"], AnyCase]
WorkGroupMode = Annotated[Literal["rapid", "normal", "exhaustive"], AnyCase]


class KernelSettings(Model):
    """What differs for one kernel."""

    seconds: float | None = Field(None, gt=0)
    evaluations: int | None = Field(None, ge=1)
    strategy: Strategy | None = None
    sizes: tuple[Size, ...] | None = Field(None, min_length=1)  # in place of the spec's
    rewrites: bool | None = None
    tolerance: Tolerance | None = None  # in place of the spec's


class TuneSettings(Model):
    seconds: float = Field(20, gt=0)  # per kernel and size, as is `evaluations`
    evaluations: int = Field(200, ge=1)
    seed: int = Field(0, ge=0)
    strategy: Strategy = "auto"
    objective: Objective = "time"  # what the finalists are ranked by
    work_groups: WorkGroupMode = "normal"  # how many sizes a kernel without a spec tries
    rewrites: bool = True  # for recorded kernels, and for those without a spec
    tolerance: Tolerance | None = None  # for the same kernels; it lets rewrites change results
    kernels: dict[str, KernelSettings] = {}

    def for_kernel(self, name: str) -> "TuneSettings":
        changes = self.kernels.get(name, KernelSettings())
        given = {key: value for key, value in changes if key != "sizes" and value is not None}
        return self.model_copy(update=given)
