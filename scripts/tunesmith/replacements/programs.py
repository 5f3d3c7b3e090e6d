"""The text that a configuration builds, and what it assumes, whether replaced or rewritten."""

import math
import re
from collections.abc import Iterator, Mapping
from itertools import combinations

from tunesmith import rewrites
from tunesmith.expressions import Expression, Value
from tunesmith.replacements.offering import launch_names
from tunesmith.specs.bindings import bindings_of
from tunesmith.specs.problem import Problem
from tunesmith.specs.replacement import Replacement, chosen_in, parameter_name
from tunesmith.specs.rewriting import NEUTRAL, WORK_GROUP, Assumptions
from tunesmith.syntax.lexing import KERNEL_HEAD, mask

_WIDE_VECTOR = re.compile(r"\b(?:[a-z]+(?:8|16)|(?:double|u?long)[34])\s*(?:const\s*)?\*")
_USUAL_ALIGNMENT, _WIDEST_ALIGNMENT = 16, 128


def text_of(problem: Problem, parameters: Mapping[str, Value], size: Mapping[str, int]) -> str:
    spec = problem.spec
    if not (replacement := chosen_in(spec.replacements, parameters)):
        return rewrites.text_of(problem, parameters, size)
    macros = _own_values(problem, replacement, parameters)
    lines = [f"// Replaced by {replacement.label}"]
    lines += [f"#undef {name}\n#define {name} {value}" for name, value in macros.items()]
    code = replacement.code
    if replacement.local_counts and (start := body_start(code, spec.kernel)):
        arrays = " ".join(_local_arrays(problem, replacement, macros, size))
        code = f"{code[:start]} {arrays}{code[start:]}"
    return "\n".join([*lines, code])


def body_start(code: str, kernel: str) -> int | None:
    """Just after the kernel's opening brace, unless a macro spells its head."""
    masked = mask(code)
    heads = [each.end() for each in KERNEL_HEAD.finditer(masked) if each["name"] == kernel]
    return masked.find("{", heads[-1]) + 1 if heads else None


def assumptions(
    problem: Problem, replacement: Replacement, size: Mapping[str, int], scalars: dict[int, str]
) -> Assumptions:
    """That the launch is one that was checked. `scalars` are its arguments' bytes, by position."""
    arguments = problem.signatures[problem.spec.kernel].parameters
    launch = problem.spec.recorded.launch_at(size) if problem.spec.recorded else None
    given = launch.arguments if launch else None
    memory = [
        position
        for position, each in enumerate(arguments)
        if each.is_memory and not (given and given[position].allocation is None)
    ]

    def overlap(first: int, second: int) -> bool:
        if not given or given[first].allocation != given[second].allocation:
            return False
        a, b = given[first], given[second]
        return max(a.offset, b.offset) < min(a.offset + a.size, b.offset + b.size)

    written = [pair for pair in combinations(memory, 2) if any(arguments[n].writable for n in pair)]
    width = _WIDEST_ALIGNMENT if _WIDE_VECTOR.search(replacement.code) else _USUAL_ALIGNMENT
    return Assumptions(
        disjoint=tuple(pair for pair in written if not overlap(*pair)),
        aligned={
            position: math.gcd(width, given[position].offset if given else 0)
            for position in memory
            if arguments[position].kind != "image"
        },
        scalars=scalars,
        sizes=dict(size),
        no_offset=True,
    )


def _own_values(
    problem: Problem, replacement: Replacement, parameters: Mapping[str, Value]
) -> dict[str, Value]:
    """Its parameters, and the original's own at their baseline."""
    original = problem.original_parameters - {*NEUTRAL, *(WORK_GROUP * bool(problem.spec.recorded))}
    values = {name: parameters[name] for name in sorted(original)}
    return values | {name: parameters[parameter_name(name)] for name in replacement.parameters}


def _local_arrays(
    problem: Problem, replacement: Replacement, macros: Mapping[str, Value], size: Mapping[str, int]
) -> Iterator[str]:
    """It serves one size, so an array of its own can stand in for a `__local` argument."""
    spec = problem.spec
    at_baseline = {**spec.baseline, **size}
    values = {name: Expression(e).value(at_baseline) for name, e in launch_names(spec).items()}
    launch = spec.recorded.launch_at(size) if spec.recorded else None
    widths = {}
    for position, binding in enumerate(bindings_of(problem, problem.launches[0])):
        if binding.name in replacement.local_counts:
            width = widths[binding.name] = max(binding.parameter.type.size, 1)
            given = (launch.arguments[position].local_bytes or 0) // width if launch else 0
            stated = binding.argument.count
            values[binding.name] = stated.value(at_baseline) if stated else given
    for name, count in replacement.local_counts.items():
        nbytes = count.value({**values, **size, **macros}) * widths[name]
        yield f"__local char tunesmith_{name}[{nbytes}] __attribute__((aligned(128)));"
        yield f"{name} = (__local void*)tunesmith_{name};"
