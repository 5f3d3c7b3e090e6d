"""The `tune:` section."""

from typing import Annotated, Literal

from pydantic import Field

from tunesmith.documents import AnyCase, Model
from tunesmith.specs.spec import Size

Strategy = Annotated[Literal["auto", "random", "exhaustive"], AnyCase]
WorkGroupMode = Annotated[Literal["rapid", "normal", "exhaustive"], AnyCase]


class KernelSettings(Model):
    """What differs for one kernel."""

    seconds: float | None = Field(None, gt=0)
    evaluations: int | None = Field(None, ge=1)
    strategy: Strategy | None = None
    sizes: tuple[Size, ...] | None = Field(None, min_length=1)  # in place of the spec's


class TuneSettings(Model):
    seconds: float = Field(20, gt=0)  # per kernel and size, as is `evaluations`
    evaluations: int = Field(200, ge=1)
    seed: int = Field(0, ge=0)
    strategy: Strategy = "auto"
    work_groups: WorkGroupMode = "normal"  # how many sizes a kernel without a spec tries
    kernels: dict[str, KernelSettings] = {}

    def for_kernel(self, name: str) -> "TuneSettings":
        changes = self.kernels.get(name, KernelSettings())
        return self.model_copy(update=changes.model_dump(exclude={"sizes"}, exclude_none=True))
