"""Make a kernel's replacements part of its space, beside its own parameters and its rewrites."""

import re
from collections.abc import Iterator, Mapping
from itertools import product

from tunesmith.expressions import Expression, Value
from tunesmith.specs.problem import Problem
from tunesmith.specs.recorded import GLOBAL_SIZES, GROUP_SIZES
from tunesmith.specs.replacement import (
    REPLACEMENT,
    Replacement,
    is_replacement_parameter,
    parameter_name,
)
from tunesmith.specs.space import Space
from tunesmith.specs.spec import Spec

_NAME_OR_TEXT = re.compile(r"""'[^']*'|"[^"]*"|(?<![\w.])[A-Za-z_][\w.]*""")


def offer(problem: Problem, original: Spec) -> Problem:
    """`original` is its spec before any rewrite was offered."""
    spec = problem.spec
    if not (spec.replacements and spec.global_size):
        return problem
    added: dict[str, tuple[Value, ...]] = {REPLACEMENT: (0,)}
    for each in spec.replacements:
        added[REPLACEMENT] += (each.label,)
        for name, values in each.parameters.items():
            known = added.get(parameter_name(name), (0,))
            added[parameter_name(name)] = tuple(dict.fromkeys((*known, *values)))
    baseline = spec.baseline | dict.fromkeys(added, 0)
    rules = [f"{REPLACEMENT} == 0 or {name} == {value!r}" for name, value in spec.baseline.items()]
    rules += [f"{REPLACEMENT} != 0 or {name} == 0" for name in [*added][1:]]
    grid = [*map(str, spec.global_size)]
    group = [*map(str, spec.local_size or ["0"] * len(grid))]
    for each in spec.replacements:
        rules += (
            f"{REPLACEMENT} != {each.label!r} or ({r})" for r in _rules(each, original, added)
        )
        for extents, own in zip((grid, group), _launch(each, original), strict=True):
            pairs = zip(own, extents, strict=True)
            extents[:] = (f"({a}) if {REPLACEMENT} == {each.label!r} else {b}" for a, b in pairs)
    return problem.amended(
        parameters=spec.parameters | added,
        baseline=baseline,
        constraints=(*spec.constraints, *map(Expression, rules)),
        global_size=tuple(map(Expression, grid)),
        local_size=tuple(map(Expression, group)),
    )


def configurations_of(spec: Spec, replacement: Replacement) -> Iterator[dict[str, Value]]:
    """Every one, whether or not the constraints allow it."""
    names = [*map(parameter_name, replacement.parameters)]
    for values in product(*replacement.parameters.values()):
        yield (
            spec.baseline | {REPLACEMENT: replacement.label} | dict(zip(names, values, strict=True))
        )


def without_replacements(space: Space, spec: Spec) -> Space:
    """What is left to search, since each replacement is measured in any case."""
    if not spec.replacements:
        return space
    unchosen = dict.fromkeys(filter(is_replacement_parameter, spec.parameters), (0,))
    return Space(spec.parameters | unchosen, space.constraints, space.constants)


def launch_names(original: Spec) -> dict[str, str]:
    """How `global_x`, `group_x` and their like are spelt in the terms of this spec."""
    grid = original.global_size or ()
    group = original.local_size or (0,) * len(grid)
    pairs = [*zip(GLOBAL_SIZES, grid, strict=False), *zip(GROUP_SIZES, group, strict=False)]
    return {name: name if name in original.size_names else f"({each})" for name, each in pairs}


def _translated(expression: Expression | str, replacement: Replacement, original: Spec) -> str:
    names = launch_names(original) | {name: parameter_name(name) for name in replacement.parameters}
    return _NAME_OR_TEXT.sub(lambda word: names.get(word[0], word[0]), str(expression))


def _launch(replacement: Replacement, original: Spec) -> tuple[list[str], list[str]]:
    """With as many dimensions as the original has. A new grid gets the driver's group."""
    count = len(original.global_size or ())
    grid = replacement.global_size or GLOBAL_SIZES[:count]
    group = replacement.local_size or (("0",) if replacement.global_size else GROUP_SIZES[:count])
    extents, sides = ([_translated(e, replacement, original) for e in it] for it in (grid, group))
    return (extents + ["1"] * count)[:count], (sides + [f"min({sides[0]}, 1)"] * count)[:count]


def _rules(
    replacement: Replacement, original: Spec, added: Mapping[str, tuple[Value, ...]]
) -> Iterator[str]:
    own = {parameter_name(name): values for name, values in replacement.parameters.items()}
    for name in [*added][1:]:
        yield " or ".join(f"{name} == {value!r}" for value in own.get(name, (0,)))
    yield from (_translated(each, replacement, original) for each in replacement.constraints)
    # A lookup can tell that a launch has no offset, but not that it has the recorded one.
    for launch in original.recorded.launches if original.recorded else ():
        if any(launch.offset):
            yield " or ".join(f"{name} != {value}" for name, value in launch.size.items())
