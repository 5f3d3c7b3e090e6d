"""The `proposer:` section."""

from typing import Annotated

from pydantic import Field, model_validator

from tunesmith.documents import Model
from tunesmith.specs.keys import Identifier, Listed


class ProposerSettings(Model):
    command: str = Field(min_length=1)  # reads a brief, and prints a candidate
    rounds: int = Field(3, ge=1, le=1000)  # for each kernel
    kernels: Annotated[tuple[Identifier, ...], Listed] = ()  # absent: those that matter
    device: str | None = None  # the label of the one that judges. Absent: a GPU, or the first
    seconds: float = Field(600, gt=0, le=1e6)  # for one answer

    @model_validator(mode="before")
    @classmethod
    def _from_command(cls, value: object) -> object:
        return {"command": value} if isinstance(value, str) else value
