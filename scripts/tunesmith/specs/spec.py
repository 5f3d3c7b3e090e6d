"""A `.tune.yaml` file, once it is known to be consistent. Its keys are declared in `keys`."""

from typing import Self

from pydantic import model_validator

from tunesmith.specs.consistency import mistakes_in
from tunesmith.specs.keys import (
    Argument,
    ClblastEntry,
    Defines,
    Identifier,
    Launch,
    Listed,
    MacroText,
    Size,
    SpecKeys,
    Tolerance,
    Variant,
)

__all__ = [
    "Argument",
    "ClblastEntry",
    "Defines",
    "Identifier",
    "Launch",
    "Listed",
    "MacroText",
    "Size",
    "Spec",
    "Tolerance",
    "Variant",
]


class Spec(SpecKeys):
    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if mistakes := [*mistakes_in(self)]:
            raise ValueError("\n".join(dict.fromkeys(mistakes)))
        return self
