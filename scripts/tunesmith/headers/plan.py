"""Derive from a kernel's spec what a lookup must work out and check."""

import re
from collections.abc import Iterable, Iterator, Sequence

from tunesmith.devices.macros import tests_device
from tunesmith.expressions import LIMIT, Call, Expression, Node
from tunesmith.expressions.codes import is_integer
from tunesmith.headers.entries import LookupPlan, PlannedArgument, PlannedLaunch, Role
from tunesmith.specs.bindings import Binding, bindings_of
from tunesmith.specs.problem import Problem
from tunesmith.specs.replacement import REPLACEMENT
from tunesmith.specs.signature import SCALAR_TYPES
from tunesmith.specs.spec import Launch


def fold(operator: str, operands: Sequence[Node], empty: int) -> Node:
    """Balanced, so that a long list stays shallow."""
    if len(operands) <= 1:
        return operands[0] if operands else empty
    half = len(operands) // 2
    return Call(operator, (fold(operator, operands[:half], 0), fold(operator, operands[half:], 0)))


def foreign_plan(sizes: Sequence[dict[str, int]], parameters: Iterable[str]) -> LookupPlan:
    """For results without a kernel: nothing is known but names."""
    names = tuple(sorted(parameters))
    macros = tuple(name for name in names if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII))
    least = _least(sorted({name for size in sizes for name in size}), sizes)
    return LookupPlan(least, names, macros)


def plan_of(problem: Problem, sizes: Sequence[dict[str, int]]) -> LookupPlan:
    spec = problem.spec
    known: dict[str, PlannedArgument] = {}
    launches = tuple(_launch(problem, each, n, known) for n, each in enumerate(problem.launches))
    arguments = tuple(known.values())
    extents = (node for launch in launches for node in launch.global_size)
    least = _least(spec.size_names, [*sizes, *spec.sizes])
    if spec.recorded:  # its scalars are no sizes of a problem, and may be anything
        least = dict.fromkeys(least, 1 - LIMIT)
    return LookupPlan(
        sizes=least,
        parameters=tuple(sorted(spec.parameters)),
        macros=problem.macros,
        size_macros={name: each.tree for name, each in sorted(spec.size_macros.items())},
        constraints=_trees(spec.constraints),
        remainders=tuple(dict.fromkeys(each for node in extents for each in _remainders(node))),
        local_arrays=tuple(dict.fromkeys(_local_bytes(each, arguments) for each in launches)),
        stated_local_memory=spec.local_memory.tree if spec.local_memory else 0,
        extensions=tuple(sorted(set(spec.requires))),
        arguments=arguments,
        launches=launches,
        any_work_group=problem.inferred,
        non_uniform=problem.non_uniform,
        tests_device=tests_device(problem.code),
        shapes_inputs=bool(problem.input_parameters),
    )


def _trees(expressions: Iterable[Expression] | None) -> tuple[Node, ...]:
    return tuple(each.tree for each in expressions or ())


def _least(names: Iterable[str], sizes: Sequence[dict[str, int]]) -> dict[str, int]:
    """A size is positive, unless a spec or a measurement shows that it need not be."""
    return {name: min([1, *(size[name] for size in sizes if name in size)]) for name in names}


def _remainders(node: Node) -> Iterator[Node]:
    """A kernel may not expect any. `(n + 3) / 4` and `n / 4 + 1` round up, and so drop nothing."""
    match node:
        case Call("/", (whole, part)) if _is_product(whole):
            yield Call("%", (whole, part))
            yield from _remainders(whole)
        case Call(">>", (whole, bits)):
            yield from _remainders(Call("/", (whole, Call("<<", (1, bits)))))
        case Call("*", factors):
            for factor in factors:
                yield from _remainders(factor)
        case Call("if", (Call("==", (name, _)), _, original)) if name == REPLACEMENT:
            yield from _remainders(original)
        case Call("ceil_div", (whole, _)):
            yield from _remainders(whole)


def _is_product(node: Node) -> bool:
    if not isinstance(node, Call):
        return True
    return node.operator in ("*", "/") and all(map(_is_product, node.operands))


def _local_bytes(launch: PlannedLaunch, arguments: Sequence[PlannedArgument]) -> Node:
    arrays = (each for each in map(arguments.__getitem__, launch.arguments) if each.role == "local")
    return fold("+", [Call("*", (each.amount or 0, each.element_bytes)) for each in arrays], 0)


def _launch(
    problem: Problem, launch: Launch, number: int, known: dict[str, PlannedArgument]
) -> PlannedLaunch:
    indices = []
    for binding in bindings_of(problem, launch):
        # Counts and values that were only guessed for tuning say nothing of the user's own.
        guessed = problem.inferred or binding.name in problem.guessed
        if binding.parameter.kind in ("global", "constant", "local"):
            argument = _array(binding, guessed, bool(problem.spec.recorded))
        else:
            argument = _single(binding, guessed, problem)
        if not binding.is_memory and known.get(argument.name, argument) != argument:
            argument = argument._replace(name=f"{argument.name}@{number}")
        known.setdefault(argument.name, argument)
        indices.append(list(known).index(argument.name))
    outer = _trees(launch.global_size)
    inner = _trees(launch.local_size) or (0,) * len(outer)
    return PlannedLaunch(launch.kernel, outer, inner, _trees(launch.offset), tuple(indices))


def _single(binding: Binding, guessed: bool, problem: Problem) -> PlannedArgument:
    """A scalar, vector, struct, sampler or image."""
    kind, declared, value = binding.parameter.kind, binding.parameter.type, binding.argument.value
    is_scalar = kind == "value" and declared.lanes == 1
    scalar = SCALAR_TYPES.get(declared.scalar or "", "other") if is_scalar else "other"
    role: Role = "memory" if kind == "image" else "given"
    plain = PlannedArgument(binding.name, role, scalar, declared.size * (kind == "value"))
    # A constant is only what the kernel was tested with.
    if guessed or not isinstance(value, Expression) or not value.names:
        return plain
    if scalar in ("other", "float16"):
        return plain
    least, most = _range(scalar)
    spec, name = problem.spec, str(value.tree)
    listed = (*spec.parameters.get(name, ()), spec.baseline.get(name, 0))
    real = not all(map(is_integer, listed))
    return plain._replace(role="computed", amount=value.tree, least=least, most=most, real=real)


def _array(binding: Binding, guessed: bool, is_recorded: bool) -> PlannedArgument:
    stated, declared = binding.argument, binding.parameter.type
    scalars = {each.scalar for each in declared.members} or {declared.scalar or ""}
    scalar = SCALAR_TYPES.get(scalars.pop(), "other") if len(scalars) == 1 else "other"
    size = declared.size
    if typed := re.fullmatch(rf"({'|'.join(SCALAR_TYPES)})(\d*)", stated.type or ""):
        scalar, lanes = SCALAR_TYPES[typed[1]], int(typed[2] or 1)
        size = _bits(scalar) // 8 * (4 if lanes == 3 else lanes)
    is_local = binding.parameter.kind == "local"
    role: Role = "given_local" if is_local else "memory"
    plain = PlannedArgument(binding.name, role, scalar, size)
    if binding.parameter.writable and not is_recorded:
        plain = plain._replace(random_range=_harmless_range(binding, scalar))
    if guessed or stated.count is None:
        return plain
    if is_local:
        role = "local"
    elif stated.scratch and stated.fill in ("random", "zeros", 0):
        role = "scratch" if stated.fill == "random" else "zeroed_scratch"
    most = (LIMIT - 1) // max(size, 1)
    return plain._replace(role=role, amount=stated.count.tree, least=int(is_local), most=most)


def _harmless_range(binding: Binding, scalar: str) -> tuple[float, float] | None:
    """What may replace a buffer's contents at any size, without crashing a user's program."""
    stated = binding.argument
    if scalar.startswith("float"):
        if stated.fill == "random":
            return stated.range or (-1, 1)
        return (0.5, 1) if isinstance(stated.fill, str | int | float) else None
    if stated.fill != "random" or scalar == "other":
        return None
    low, high = stated.range or (0, 2)
    return low, min(high, low + 2)  # larger ones could be indices beyond a small problem


def _bits(scalar: str) -> int:
    return int(scalar.lstrip("uintfloa"))


def _range(scalar: str) -> tuple[int, int]:
    if scalar.startswith("uint"):
        return 0, min(2 ** _bits(scalar), LIMIT) - 1
    if scalar.startswith("float") or scalar == "int64":
        return 1 - LIMIT, LIMIT - 1
    return -(2 ** (_bits(scalar) - 1)), 2 ** (_bits(scalar) - 1) - 1
