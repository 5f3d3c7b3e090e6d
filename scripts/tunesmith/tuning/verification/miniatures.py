"""Smaller stand-ins for a launch that would take the simulator too long."""

import math
import pickle
from functools import partial
from typing import Any, TypeVar

import numpy as np

from tunesmith.expressions import Expression
from tunesmith.specs.bindings import bindings_of, extents_of, offset_of
from tunesmith.specs.problem import Problem
from tunesmith.specs.recorded import Allocation, RecordedArgument, RecordedLaunch
from tunesmith.specs.spec import Launch
from tunesmith.specs.user_files import UserFile
from tunesmith.tuning.verification.launching import Parameters
from tunesmith.tuning.verification.rules import Size

_Part = TypeVar("_Part", Allocation, RecordedArgument)

_SHORT_ARRAY = 3 << 14  # elements
_QUERIES = (
    *("global_size", "local_size", "global_offset", "num_groups"),
    *("group_id", "local_id", "global_id"),
)

# A few real work-items answer to the ids of the first and last items of the first and last groups.
_DISGUISE = """
constant ulong tunesmith_shapes[][3][4] = {{{shapes}}};
#define TUNESMITH(what, d) tunesmith_shapes[{launch}][what][min(d, 3u)]
size_t tunesmith_global_size(uint d) {{ return TUNESMITH(0, d); }}
size_t tunesmith_local_size(uint d) {{ return TUNESMITH(1, d); }}
size_t tunesmith_global_offset(uint d) {{ return TUNESMITH(2, d); }}
size_t tunesmith_num_groups(uint d) {{ return TUNESMITH(0, d) / TUNESMITH(1, d); }}
size_t tunesmith_group_id(uint d) {{ return get_group_id(0) ? tunesmith_num_groups(d) - 1 : 0; }}
size_t tunesmith_local_id(uint d) {{
  size_t id = get_local_id(0), x = TUNESMITH(1, 0u), y = TUNESMITH(1, 1u), z = TUNESMITH(1, 2u);
  if (2 * id + !!get_group_id(0) >= get_local_size(0)) id += x * y * z - get_local_size(0);
  return d == 0 ? id % x : d == 1 ? id / x % y : d == 2 ? id / x / y : 0;
}}
size_t tunesmith_global_id(uint d) {{
  return TUNESMITH(2, d) + tunesmith_group_id(d) * TUNESMITH(1, d) + tunesmith_local_id(d);
}}
#define get_work_dim() {dimensions}u
#define reqd_work_group_size work_group_size_hint
""" + "".join(f"#define get_{name} tunesmith_{name}\n" for name in _QUERIES)


def sample_of(
    problem: Problem, parameters: Parameters, size: Size, items: int
) -> tuple[Problem, str]:
    """With launches of `items` in each of two work-groups, and the text to put before its code."""
    values, recorded = {**parameters, **size}, problem.spec.recorded
    original = recorded.launch_at(size) if recorded else None
    launches, shapes = [], []
    for number, launch in enumerate(problem.launches):
        grid, group = extents_of(launch, values)
        offsets = (offset_of(launch, values) or (), original.offset if original else ())
        offset = [*map(sum, zip(*(_padded(each, 0) for each in offsets), strict=True))]
        shapes.append([_padded(grid, 1), _padded(group or (), 1), offset])
        width = min(items, math.prod(group or ()))
        extents = {"global": width * (1 if grid == group or {*grid} == {1} else 2), "local": width}
        sampled = {"kernel": launch.kernel, "arguments": launch.arguments, "offset": number}
        launches.append(Launch.model_validate(sampled | extents))
    disguise = _DISGUISE.format(
        shapes=str(shapes)[1:-1].replace("[", "{").replace("]", "}"),
        launch="get_global_offset(0)" if len(launches) > 1 else 0,
        dimensions=len(problem.launches[0].global_size),
    )
    outer = dict.fromkeys(("global_size", "local_size", "offset"))
    return problem.amended(launches=tuple(launches), **outer), disguise


def _padded(extents: tuple[int, ...], filler: int) -> list[int]:
    return [*extents, *[filler] * (4 - len(extents))]


def with_short_arrays(problem: Problem, tuned: Size) -> Problem:
    """It has inputs at any size: the start of each array. Its buffers may then be too short."""
    arguments = dict(problem.spec.arguments)
    for name, argument in arguments.items():
        file = argument.fill_at(tuned)
        if isinstance(file, UserFile) and not (file.function or argument.shape):
            start = pickle.dumps(partial(_start_of, file.path))
            fill = UserFile(path=file.path, function="start", digest=file.digest, pickled=start)
            changes = {"fill": fill, "count": Expression(str(_SHORT_ARRAY))}
            arguments[name] = argument.model_copy(update=changes)
    return problem.amended(arguments=arguments)


def with_short_buffers(problem: Problem, most_bytes: int) -> Problem:
    """Each buffer ends after so many bytes, which is mostly enough for the first work-group."""
    if not (recorded := problem.spec.recorded):
        arguments = dict(problem.spec.arguments)
        for each in bindings_of(problem, problem.launches[0]):
            if each.is_memory and each.argument.count and isinstance(each.argument.fill, str):
                most = most_bytes // max(each.parameter.type.size, 1)
                count = Expression(f"min({each.argument.count}, {most})")
                arguments[each.name] = each.argument.model_copy(update={"count": count})
        return problem.amended(arguments=arguments)
    launches = tuple(_with_short_allocations(each, most_bytes) for each in recorded.launches)
    return problem.amended(recorded=recorded.model_copy(update={"launches": launches}))


def _with_short_allocations(launch: RecordedLaunch, most_bytes: int) -> RecordedLaunch:
    """Images and sub-buffers stay whole."""
    whole = {each.allocation for each in launch.arguments if each.image or each.offset}

    def cut(part: _Part, allocation: int | None) -> _Part:
        size = part.size if allocation in whole else min(part.size, most_bytes)
        return part.model_copy(update={"size": size})

    arguments = tuple(cut(each, each.allocation) for each in launch.arguments)
    allocations = tuple(cut(each, index) for index, each in enumerate(launch.allocations))
    return launch.model_copy(update={"arguments": arguments, "allocations": allocations})


def _start_of(path: str, count: int) -> Any:
    start = np.load(path, mmap_mode="r").reshape(-1)[:count]
    return np.resize(start.view(start.real.dtype) if start.dtype.kind == "c" else start, count)
