"""One kernel's constant tables, as C++ initialisers. `cpp/kernel.hpp` declares their types."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from tunesmith.cpp_literals import encoded, item, view
from tunesmith.digests import canonical_json
from tunesmith.expressions import Call, Node
from tunesmith.expressions.evaluation import evaluate
from tunesmith.headers.catalog import CatalogKernel, Group, is_integer
from tunesmith.headers.plan import Plan, PlannedArgument, fold
from tunesmith.headers.program import compile_trees

PAGE_LENGTH = 2048  # numbers in one string, of at most six digits each
_UNDEFINED = -(2**63)


def spell(value: object) -> str:
    """A parameter's value as text. One that a foreign configuration lacks is empty."""
    if value is None:
        return ""
    return canonical_json(value) if isinstance(value, list | dict) else str(value)


class KernelTables:
    def __init__(
        self, kernel: CatalogKernel, groups: Sequence[Group], extensions: Sequence[str]
    ) -> None:
        self.kernel, plan = kernel, kernel.plan
        condition, local_memory = _condition(plan), _local_memory(plan)
        extents = [node for step in plan.steps for node in (*step.global_size, *step.local_size)]
        amounts = [each.amount for each in plan.arguments if each.amount is not None]
        program = compile_trees([condition, local_memory, *extents, *amounts], [*plan.sizes])
        self.registers = program.registers
        self.condition, self.local_memory = self.registers[condition], self.registers[local_memory]
        self.row_length = len(plan.parameters) + len(program.precomputed)

        values, cells = self._cells(program.precomputed)
        texts = [spell(value) for value in values]
        self.longest_value = max((len(encoded(text)) for text in texts), default=0)
        self.longest_options = len(encoded(plan.options)) + sum(
            len(f' -D{name}=""') + self.longest_value for name in plan.macros
        )
        all_integers = all(is_integer(value) or value == _UNDEFINED for value in values)

        pages: list[str] = []
        self.packed: list[tuple[int, int]] = []  # the first page and the digits of each list
        for numbers in (*self._index(groups), cells) if kernel.version else ():
            digits, more = _pack(numbers)
            self.packed.append((len(pages), digits))
            pages += more
        tuned_sizes = [_number(size.get(name)) for size in kernel.sizes for name in plan.sizes]
        bound = [index for step in plan.steps for index in step.arguments]
        # In the order of their use: a type, and the items.
        self.arrays: dict[str, tuple[str, Sequence[object]]] = {
            "sizes": ("SizeName", [f"{{{view(n)}, {least}}}" for n, least in plan.sizes.items()]),
            "parameters": ("Parameter", [self._parameter(name) for name in plan.parameters]),
            "arguments": ("Argument", [self._argument(each) for each in plan.arguments]),
            "bound": ("std::uint32_t", bound),
            "steps": ("Step", self._steps()),
            "constants": ("std::int64_t", program.constants),
            "program": ("Instruction", program.instructions),
            "extensions": ("std::uint32_t", [extensions.index(name) for name in plan.extensions]),
            "numbers": ("std::int64_t", [_number(value) for value in values]),
            "texts": ("std::string_view", [] if all_integers else [*map(view, texts)]),
            "tuned_sizes": ("std::int64_t", tuned_sizes),
            "pages": ("const char*", pages),
        }

    def _parameter(self, name: str) -> str:
        return f"{{{view(name)}, {'true' if name in self.kernel.plan.macros else 'false'}}}"

    def _argument(self, it: PlannedArgument) -> str:
        amount = "none" if it.amount is None else self.registers[it.amount]
        kind = f"Role::{it.role}, Scalar::{it.scalar}, {it.element_bytes}"
        return f"\n    {{{view(it.name)}, {kind}, {amount}, {it.least}, {it.most}}}"

    def _steps(self) -> list[str]:
        steps, start = [], 0
        for step in self.kernel.plan.steps:
            outer, inner = (
                ", ".join(str(self.registers[node]) for node in extents)
                for extents in (step.global_size, step.local_size)
            )
            count = len(step.arguments)
            arguments = f"bound + {start}, {count}" if count else ""
            shape = f"{len(step.global_size)}, {{{outer}}}, {{{inner}}}"
            steps.append(f"{{{view(step.entry_point)}, {shape}, {{{arguments}}}}}")
            start += count
        return steps

    def _index(self, groups: Sequence[Group]) -> list[list[int]]:
        by_group = self.kernel.shortlists
        cases = [case for each in by_group.values() for case in each]
        entry_row = [row for case in cases for row in case.configurations]
        return [
            [*accumulate((len(by_group.get(group, ())) for group in groups), initial=0)],
            [case.size for case in cases],
            [*(case.first_entry for case in cases), len(entry_row)],
            entry_row,
        ]

    def _cells(self, precomputed: Sequence[Node]) -> tuple[list[Any], Any]:
        """The distinct values, and a row of indices into them for each configuration."""
        plan, rows = self.kernel.plan, self.kernel.configurations
        columns = {name: [row.parameters.get(name) for row in rows] for name in plan.parameters}
        inputs: dict[str, Any] = dict(columns) if plan.steps else {}
        for index in range(len(plan.local_arrays)):
            inputs[_own_local_memory(index)] = [row.own_local_memory[index] for row in rows]
        for index in range(len(plan.remainders)):
            inputs[_was_uneven(index)] = [row.was_uneven[index] for row in rows]
        arrays = {name: np.array(column, np.int64) for name, column in inputs.items()}
        table: list[list[Any]] = [
            column if plan.steps else [*map(_hashable, column)] for column in columns.values()
        ]
        table += (_column(node, arrays, len(rows)) for node in precomputed)
        indices: dict[Any, int] = {}
        cells = [[indices.setdefault(value, len(indices)) for value in column] for column in table]
        return [*indices], np.array(cells, np.int64).T.ravel()


def _hashable(value: object) -> object:
    return spell(value) if isinstance(value, list | dict) else value


def _column(node: Node, arrays: Mapping[str, Any], length: int) -> list[int]:
    value, defined = evaluate(node, arrays)
    return [*np.broadcast_to(np.where(defined, value, _UNDEFINED), length).tolist()]


def _number(value: object) -> str:
    return str(value) if is_integer(value) else "undefined"


def _own_local_memory(index: int) -> str:
    return f"@{index}"  # no parameter can have this name


def _was_uneven(index: int) -> str:
    return f"%{index}"


def _condition(plan: Plan) -> Node:
    """The constraints on parameters alone are joined first, so that they cost one register."""
    fixed = [each.tree for each in plan.constraints if not each.names & plan.sizes.keys()]
    varying = [each.tree for each in plan.constraints if each.names & plan.sizes.keys()]
    for index, remainder in enumerate(plan.remainders):
        varying.append(Call("or", (_was_uneven(index), Call("==", (remainder, 0)))))
    return fold("and", [fold("and", fixed, 1), *varying] if fixed else varying, 1)


def _local_memory(plan: Plan) -> Node:
    needs = [
        Call("+", (_own_local_memory(index), arrays))
        for index, arrays in enumerate(plan.local_arrays)
    ]
    return fold("max", [*needs, plan.stated_local_memory], 0)


def _pack(numbers: Any) -> tuple[int, list[str]]:
    """Base-64 digits, from the character `0` upwards."""
    array = np.asarray(numbers, np.int64)
    digits = max(1, -(-int(array.max(initial=0)).bit_length() // 6))
    shifts = 6 * np.arange(digits)[::-1]
    text = ((array[:, None] >> shifts & 63) + ord("0")).astype(np.uint8).tobytes()
    step = PAGE_LENGTH * digits
    return digits, ["\n" + item(text[at : at + step]) for at in range(0, len(text), step)]
