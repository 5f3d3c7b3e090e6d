"""Whether a configuration can be launched at a size, and how large that launch is."""

import math
from bisect import bisect_right
from collections.abc import Mapping
from pathlib import Path

from tunesmith.devices.identity import Limits
from tunesmith.expressions import Expression, ExpressionError, Value
from tunesmith.specs.bindings import bindings_of
from tunesmith.specs.problem import Problem
from tunesmith.specs.user_files import UserFile
from tunesmith.tuning.verification.rules import Size, parsed

Parameters = Mapping[str, Value]

LARGEST_TILE = 1 << 20


def constraints_within(problem: Problem, limits: Limits | None) -> tuple[Expression, ...]:
    """The spec's, and a device's limits. A search's key in the journal covers their very text."""
    spec, texts = problem.spec, []
    if not limits:
        return spec.constraints_on(None)
    for extents in filter(None, (launch.local_size for launch in problem.launches)):
        texts.append(" * ".join(f"({each})" for each in extents) + f" <= {limits.work_group_size}")
        widths = zip(extents, limits.work_item_sizes, strict=False)
        texts += [f"({each}) <= {most}" for each, most in widths if most < limits.work_group_size]
    if spec.local_memory:
        texts.append(f"({spec.local_memory}) <= {limits.local_memory}")
    return (*spec.constraints_on(limits), *map(parsed, texts))


def launch_conditions(problem: Problem, limits: Limits | None) -> list[Expression]:
    """What a configuration and a size must meet to be launched at all."""
    spec, texts = problem.spec, []
    for launch in problem.launches:
        texts += [f"({extent}) > 0" for extent in launch.global_size]
        group = launch.local_size or ()
        for whole, part in zip(launch.global_size, group, strict=False):
            texts += [] if problem.non_uniform else [f"({part}) == 0 or ({whole}) % ({part}) == 0"]
    for argument in spec.arguments.values():
        texts += [f"({each}) >= 0" for each in filter(None, [argument.count])]
        texts += [f"({each}) > 0" for each in argument.shape or ()]
    return [*constraints_within(problem, limits), *map(parsed, texts)]


def is_launchable(
    problem: Problem, parameters: Parameters, size: Size, limits: Limits | None
) -> bool:
    return all(each.holds({**parameters, **size}) for each in launch_conditions(problem, limits))


def tile_of(problem: Problem, parameters: Parameters, size: Size, name: str) -> int:
    """By how much this size must grow to need another work-group; 1 if nothing tells."""
    launch = problem.launches[0]

    def groups(extent: int) -> int:
        values = {**parameters, **size, name: extent}
        parts = [each.value(values) for each in launch.local_size or ()] + [1, 1, 1]
        grid = zip(launch.global_size, parts, strict=False)
        return math.prod(-(-whole.value(values) // (part or 1)) for whole, part in grid)

    if not any(name in extent.names for extent in launch.global_size):
        return 1
    extents = range(3 * LARGEST_TILE)
    try:
        first = bisect_right(extents, max(groups(1), 1), 1, key=groups)
        second = bisect_right(extents, groups(first), first, key=groups)
    except ExpressionError:
        return 1
    return (
        second - first if 0 < second - first <= LARGEST_TILE else max(1, (first - 1) % extents[-1])
    )


def work_items_at(problem: Problem, parameters: Parameters, size: Size) -> int:
    values = {**parameters, **size}
    grids = (launch.global_size for launch in problem.launches)
    return max(math.prod(extent.value(values) for extent in grid) for grid in grids)


def bytes_at(problem: Problem, parameters: Parameters, size: Size) -> int:
    """Of all buffers and images, roughly."""
    if problem.spec.recorded and (recorded := problem.spec.recorded.launch_at(size)):
        return sum(allocation.size for allocation in recorded.allocations)
    values, sizes = {**parameters, **size}, {}
    for binding in (b for launch in problem.launches for b in bindings_of(problem, launch)):
        argument = binding.argument
        if not binding.is_memory:
            continue
        if argument.shape:
            sizes[binding.name] = 16 * math.prod(each.value(values) for each in argument.shape)
        elif argument.count:
            sizes[binding.name] = argument.count.value(values) * (binding.parameter.type.size or 4)
        elif isinstance(file := argument.fill_at(values), UserFile) and not file.function:
            sizes[binding.name] = Path(file.path).stat().st_size
    return sum(sizes.values())
