"""The work-group sizes that a recorded kernel tries, or one without a spec."""

import math
from collections.abc import Sequence
from typing import Any

from tunesmith.expressions import Expression
from tunesmith.settings.tuning import WorkGroupMode
from tunesmith.specs.problem import Problem
from tunesmith.specs.recorded import GLOBAL_SIZES, GROUP_SIZES
from tunesmith.specs.rewriting import WORK_GROUP

# By the number of dimensions, the extents wanted along each axis. Rows are contiguous in x, so
# wide groups suit CPUs and a GPU's buffers, and nearly square ones its images.
_WANTED: dict[str, dict[int, list[list[int]]]] = {
    "rapid": {1: [[32, 128, 512]], 2: [[16, 64], [1, 8]], 3: [[16, 64], [1, 4], [1]]},
    "normal": {
        1: [[8, 16, 32, 64, 128, 256, 512, 1024]],
        2: [[8, 16, 32, 64, 256], [1, 4, 16]],
        3: [[8, 32, 64], [1, 4, 8], [1, 4]],
    },
}
_WIDEST = (1024, 64, 32)


def has_work_group_parameters(problem: Problem) -> bool:
    """Whether its work-group size is ours to choose."""
    is_ours = problem.inferred or bool(problem.spec.recorded)
    return is_ours and all(problem.spec.baseline.get(name) == 0 for name in WORK_GROUP)


def with_other_groups(problem: Problem, mode: WorkGroupMode) -> Problem:
    """A recorded kernel with other work-group sizes to try. All 0 is the program's own."""
    spec = problem.spec
    extents, sides = ([*map(str, each or ())] for each in (spec.global_size, spec.local_size))
    as_recorded = [*GLOBAL_SIZES[: len(extents)], *GROUP_SIZES[: len(extents)]]
    is_taken = {*WORK_GROUP} & {*spec.parameters, *spec.size_names}
    if not spec.recorded or as_recorded != extents + sides or is_taken:
        return problem
    grids = [[size[name] for name in extents] for size in spec.sizes]
    values, keys = work_group_space(extents, grids, mode)
    chosen = zip(keys["local"], sides, strict=True)
    return problem.amended(
        parameters=spec.parameters | {name: tuple(each) for name, each in values.items()},
        baseline=spec.baseline | dict.fromkeys(values, 0),
        constraints=(*spec.constraints, *map(Expression, keys["constraints"])),
        local_size=tuple(Expression(f"{name} if {name} else {own}") for name, own in chosen),
    )


def work_group_space(
    extents: Sequence[str],
    grids: Sequence[Sequence[int]],
    mode: WorkGroupMode,
    names: Sequence[str] = WORK_GROUP,
) -> tuple[dict[str, list[int]], dict[str, Any]]:
    """Parameters and a spec's other keys, for a global size of `extents` with the values `grids`.

    As in the Arm Compute Library, an axis that the kernel lacks has 1, or 0 with the others.
    """
    values = {name: [0, 1] for name in names}
    used = list(names[: len(extents)])
    for axis, name in enumerate(used):
        values[name] = [0, *sorted({n for grid in grids for n in _choices(grid, axis, mode)})]
    divides = [f"{extent} % {name} == 0" for extent, name in zip(extents, used, strict=True)]
    divides += [f"{name} == 1" for name in names[len(extents) :]]
    driver_chooses = " and ".join(f"{name} == 0" for name in names)
    constraint = f"({driver_chooses}) or ({' and '.join(divides)})"
    return values, {"constraints": [constraint], "local": used}


def _choices(grid: Sequence[int], axis: int, mode: WorkGroupMode) -> list[int]:
    divisors = [n for n in range(1, _WIDEST[axis] + 1) if grid[axis] % n == 0]
    if mode == "exhaustive":
        return divisors
    wanted = _WANTED[mode][len(grid)][axis]
    return [min(divisors, key=lambda n: abs(math.log(n / each))) for each in wanted]
