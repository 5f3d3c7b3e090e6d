"""A kernel that somebody wrote to take another's place, as the later stages get it."""

from collections.abc import Mapping

from tunesmith.documents import Model
from tunesmith.expressions import Expression, Value

# The parameter that chooses one: 0 for the original, or else its label. A replacement's own
# parameters have this name and `_` before theirs, and are 0 while another is chosen.
REPLACEMENT = "REPLACEMENT"


class Replacement(Model):
    name: str  # of its file
    code: str  # builds alone, given its parameters as macros
    numbers: tuple[float, ...] = ()  # those that its author wrote, which it may treat specially
    parameters: dict[str, tuple[Value, ...]] = {}
    constraints: tuple[Expression, ...] = ()
    global_size: tuple[Expression, ...] = ()  # empty: the original's
    local_size: tuple[Expression, ...] = ()
    local_counts: dict[str, Expression] = {}  # elements, by `__local` argument
    # What its user has waived.
    finite: bool = False
    tolerance: dict[str, float] = {}
    simulate: bool = True

    @property
    def conditions(self) -> list[str]:
        """What its results rest on, in words."""
        bounds = " and ".join(f"{key} {value:g}" for key, value in self.tolerance.items())
        waived = {
            "if inputs are finite": self.finite,
            f"within a tolerance of {bounds}": bounds,
            "not simulated": not self.simulate,
        }
        return [words for words, holds in waived.items() if holds]

    @property
    def label(self) -> str:
        """The parameter's value, so that no result can be shown without its conditions."""
        return f"{self.name} ({'; '.join(self.conditions)})" if self.conditions else self.name


def parameter_name(own_name: str) -> str:
    return f"{REPLACEMENT}_{own_name}"


def is_replacement_parameter(name: str) -> bool:
    return name == REPLACEMENT or name.startswith(parameter_name(""))


def chosen_in(
    replacements: tuple[Replacement, ...], parameters: Mapping[str, object]
) -> Replacement | None:
    return next((each for each in replacements if each.label == parameters.get(REPLACEMENT)), None)
