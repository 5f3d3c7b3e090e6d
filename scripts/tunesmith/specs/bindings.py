"""Which of a spec's arguments each launch passes to each of its kernel's parameters."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from tunesmith.expressions import Expression, Value
from tunesmith.specs.problem import Problem
from tunesmith.specs.signature import Parameter
from tunesmith.specs.spec import Argument, Launch


@dataclass(frozen=True)
class Binding:
    name: str  # launches that bind the same name share the buffer
    parameter: Parameter
    argument: Argument

    @property
    def is_memory(self) -> bool:
        return self.parameter.is_memory


def bindings_of(problem: Problem, launch: Launch) -> list[Binding]:
    spec, bindings = problem.spec, []
    for parameter in problem.signatures[launch.kernel].parameters:
        name, given = parameter.name, launch.arguments.get(parameter.name)
        if given and isinstance(given.tree, str) and given.tree in spec.arguments:
            name, given = given.tree, None
        argument = spec.arguments.get(name, Argument())
        if given:
            key = "count" if parameter.kind == "local" else "value"
            argument = Argument.model_validate({key: given})
        elif argument.value is None and name in (*spec.size_names, *spec.parameters):
            argument = argument.model_copy(update={"value": Expression(name)})
        bindings.append(Binding(name, parameter, argument))
    return bindings


def missing_keys(parameter: Parameter, argument: Argument, code: str) -> list[str]:
    """What a spec must still say of this argument, unless it is guessed."""
    keys = {"value": ["value"], "image": ["shape"], "sampler": []}.get(parameter.kind, ["count"])
    if keys == ["count"] and argument.holds_an_array:
        return []
    if parameter.kind == "image" and re.search(r"_imageu?i\b", code):  # the default holds floats
        keys.append("format")
    return [key for key in keys if getattr(argument, key) is None]


def extents_of(
    launch: Launch, values: Mapping[str, Value]
) -> tuple[tuple[int, ...], tuple[int, ...] | None]:
    """The global and local size. The local one is None where the driver chooses."""
    local = tuple(extent.value(values) for extent in launch.local_size or ())
    return tuple(extent.value(values) for extent in launch.global_size), (
        local if any(local) else None
    )


def offset_of(launch: Launch, values: Mapping[str, Value]) -> tuple[int, ...] | None:
    """None where the grid starts at its origin."""
    offset = tuple(extent.value(values) for extent in launch.offset or ())
    return offset if any(offset) else None
