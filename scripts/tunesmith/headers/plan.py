"""What a lookup must work out and check for one kernel, as expression trees."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from tunesmith.expressions import LIMIT, Call, Expression, Node
from tunesmith.specs.bindings import Binding, bindings_of
from tunesmith.specs.problem import Problem
from tunesmith.specs.signature import SCALAR_TYPES
from tunesmith.specs.spec import Launch

Role = Literal["given", "memory", "given_local", "computed", "local", "scratch", "zeroed_scratch"]


@dataclass(frozen=True)
class PlannedArgument:
    name: str
    role: Role
    scalar: str  # NumPy's name, or `other`
    element_bytes: int
    amount: Node | None = None  # a count of elements, or a scalar's value
    least: int = 0
    most: int = 0


@dataclass(frozen=True)
class Step:
    entry_point: str
    global_size: tuple[Node, ...]
    local_size: tuple[Node, ...]
    arguments: tuple[int, ...]
    local_arrays: Node  # the bytes of its __local arguments


@dataclass(frozen=True)
class Plan:
    sizes: dict[str, int]  # the least value that each may have
    parameters: tuple[str, ...]
    macros: tuple[str, ...] = ()
    options: str = ""  # what precedes the macros
    constraints: tuple[Expression, ...] = ()
    stated_local_memory: Node = 0
    extensions: tuple[str, ...] = ()
    arguments: tuple[PlannedArgument, ...] = ()
    steps: tuple[Step, ...] = ()
    any_work_group: bool = False

    @cached_property
    def remainders(self) -> tuple[Node, ...]:
        """What a global size such as `n / TILE` drops. A kernel may not expect any."""
        extents = (node for step in self.steps for node in step.global_size)
        return tuple(dict.fromkeys(each for node in extents for each in _remainders(node)))

    @cached_property
    def local_arrays(self) -> tuple[Node, ...]:
        """The distinct amounts that launches add to the local memory that their code declares."""
        return tuple(dict.fromkeys(step.local_arrays for step in self.steps)) or (0,)


def _remainders(node: Node) -> Iterator[Node]:
    """`(n + 3) / 4` and `n / 4 + 1` round up, and so drop nothing."""
    match node:
        case Call("/", (whole, part)) if _is_product(whole):
            yield Call("%", (whole, part))
            yield from _remainders(whole)
        case Call(">>", (whole, bits)):
            yield from _remainders(Call("/", (whole, Call("<<", (1, bits)))))
        case Call("*", factors):
            for factor in factors:
                yield from _remainders(factor)
        case Call("ceil_div", (whole, _)):
            yield from _remainders(whole)


def _is_product(node: Node) -> bool:
    if not isinstance(node, Call):
        return True
    return node.operator in ("*", "/") and all(map(_is_product, node.operands))


def fold(operator: str, operands: Sequence[Node], empty: int) -> Node:
    """Balanced, so that a long list stays shallow."""
    if len(operands) <= 1:
        return operands[0] if operands else empty
    half = len(operands) // 2
    return Call(operator, (fold(operator, operands[:half], 0), fold(operator, operands[half:], 0)))


def foreign_plan(sizes: Sequence[dict[str, int]], parameters: Iterable[str]) -> Plan:
    """For results without a kernel: nothing is known but names."""
    names = tuple(sorted(parameters))
    macros = tuple(name for name in names if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII))
    return Plan(_least(sorted({name for size in sizes for name in size}), sizes), names, macros)


def plan_of(problem: Problem, sizes: Sequence[dict[str, int]]) -> Plan:
    spec = problem.spec
    arguments: dict[str, PlannedArgument] = {}
    steps = tuple(
        _step(problem, launch, number, arguments) for number, launch in enumerate(problem.launches)
    )
    return Plan(
        sizes=_least(spec.size_names, [*sizes, *spec.sizes]),
        parameters=tuple(sorted(spec.parameters)),
        macros=problem.macros,
        options=" ".join([*spec.options, ""] if problem.macros else spec.options),
        constraints=spec.constraints,
        stated_local_memory=spec.local_memory.tree if spec.local_memory else 0,
        extensions=tuple(sorted(set(spec.requires))),
        arguments=tuple(arguments.values()),
        steps=steps,
        any_work_group=problem.inferred,
    )


def _least(names: Iterable[str], sizes: Sequence[dict[str, int]]) -> dict[str, int]:
    """A size is positive, unless a spec or a measurement shows that it need not be."""
    return {name: min([1, *(size[name] for size in sizes if name in size)]) for name in names}


def _step(problem: Problem, launch: Launch, number: int, known: dict[str, PlannedArgument]) -> Step:
    indices, local_arrays = [], []
    for binding in bindings_of(problem, launch):
        argument = _argument(binding, guessed=problem.inferred or binding.name in problem.guessed)
        if not binding.is_memory and known.get(argument.name, argument) != argument:
            argument = replace(argument, name=f"{argument.name}@{number}")
        known.setdefault(argument.name, argument)
        indices.append(list(known).index(argument.name))
        if argument.role == "local" and argument.amount is not None:
            local_arrays.append(Call("*", (argument.amount, argument.element_bytes)))
    global_size = tuple(extent.tree for extent in launch.global_size)
    local_size = tuple(extent.tree for extent in launch.local_size or ()) or (0,) * len(global_size)
    return Step(launch.kernel, global_size, local_size, tuple(indices), fold("+", local_arrays, 0))


def _argument(binding: Binding, guessed: bool) -> PlannedArgument:
    """Counts and values that were only guessed for tuning say nothing of the user's own."""
    stated, kind, declared = binding.argument, binding.parameter.kind, binding.parameter.type
    counted_type = stated.type if kind != "value" else None
    scalar = SCALAR_TYPES.get(counted_type or declared.scalar or "", "other")
    size = _bits(scalar) // 8 if counted_type else declared.size
    if kind not in ("global", "constant", "local"):
        scalar = scalar if declared.lanes == 1 and kind == "value" else "other"
        plain = PlannedArgument(
            binding.name, "memory" if kind == "image" else "given", scalar, size
        )
        value = stated.value
        # A constant is only what the kernel was tested with.
        if guessed or not isinstance(value, Expression) or not value.names:
            return plain
        if scalar in ("other", "float16"):
            return plain
        least, most = _range(scalar)
        return replace(plain, role="computed", amount=value.tree, least=least, most=most)
    if guessed or stated.count is None:
        return PlannedArgument(
            binding.name, "given_local" if kind == "local" else "memory", scalar, size
        )
    role: Role = "local" if kind == "local" else "memory"
    if role == "memory" and stated.scratch and stated.fill in ("random", "zeros", 0):
        role = "scratch" if stated.fill == "random" else "zeroed_scratch"
    least, most = int(role == "local"), (LIMIT - 1) // max(size, 1)
    return PlannedArgument(binding.name, role, scalar, size, stated.count.tree, least, most)


def _bits(scalar: str) -> int:
    return int(scalar.lstrip("uintfloa"))


def _range(scalar: str) -> tuple[int, int]:
    if scalar.startswith("uint"):
        return 0, min(2 ** _bits(scalar), LIMIT) - 1
    if scalar.startswith("float") or scalar == "int64":
        return 1 - LIMIT, LIMIT - 1
    return -(2 ** (_bits(scalar) - 1)), 2 ** (_bits(scalar) - 1) - 1
