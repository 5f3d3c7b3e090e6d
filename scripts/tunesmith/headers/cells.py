"""The rows of a kernel's configurations, as the C++ lookup reads them."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from tunesmith.expressions import Call, Node, code_of
from tunesmith.expressions.evaluation import evaluate
from tunesmith.headers.choosing import spell
from tunesmith.headers.entries import KernelEntries, LookupPlan
from tunesmith.headers.plan import fold
from tunesmith.headers.registers import uses

UNDEFINED = -(2**63)
_ROWS_WORTH_NUMPY = 200  # fewer are evaluated sooner than NumPy is imported


def condition_of(plan: LookupPlan, inputs: Sequence[str]) -> Node:
    """The constraints on parameters alone are joined first, so that they cost one register."""
    fixed = [each for each in plan.constraints if not uses(each, inputs)]
    varying = [each for each in plan.constraints if uses(each, inputs)]
    for index, remainder in enumerate(plan.remainders):
        varying.append(Call("or", (_was_uneven(index), Call("==", (remainder, 0)))))
    return fold("and", [fold("and", fixed, 1), *varying] if fixed else varying, 1)


def local_memory_of(plan: LookupPlan) -> Node:
    needs = [
        Call("+", (_own_local_memory(index), arrays))
        for index, arrays in enumerate(plan.local_arrays)
    ]
    return fold("max", [*needs, plan.stated_local_memory], 0)


def cells_of(kernel: KernelEntries, precomputed: Sequence[Node]) -> tuple[list[Any], list[int]]:
    """The distinct values, and for each row an index into them per parameter and per node."""
    plan, rows = kernel.plan, kernel.rows
    columns = [[row.values[index] for row in rows] for index in range(len(plan.parameters))]
    named = dict(zip(plan.parameters, columns, strict=True)) if plan.launches else {}
    for index in range(len(plan.local_arrays)):
        named[_own_local_memory(index)] = [row.own_local_memory[index] for row in rows]
    for index in range(len(plan.remainders)):
        named[_was_uneven(index)] = [int(row.was_uneven[index]) for row in rows]
    columns += _evaluated(precomputed, named, len(rows))
    # Other values go by their text, since 1.0 equals 1 and a list cannot be a key.
    keys = [[v if type(v) is int else spell(v) for v in column] for column in columns]
    distinct = dict(zip(chain(*keys), chain(*columns), strict=True))
    indices = {key: index for index, key in enumerate(distinct)}
    return [*distinct.values()], [*map(indices.__getitem__, chain(*zip(*keys, strict=True)))]


def _evaluated(
    nodes: Sequence[Node], named: dict[str, list[Any]], length: int
) -> Iterator[list[int]]:
    if length < _ROWS_WORTH_NUMPY:
        rows = [dict(zip(named, row, strict=True)) for row in zip(*named.values(), strict=True)]
        for node in nodes:
            results = (evaluate(node, row) for row in rows)
            yield [int(value) if defined else UNDEFINED for value, defined in results]
        return
    import numpy as np

    arrays = {name: np.array([*map(code_of, column)], np.int64) for name, column in named.items()}
    for node in nodes:
        value, defined = evaluate(node, arrays)
        yield np.broadcast_to(np.where(defined, value, UNDEFINED), length).tolist()


def _own_local_memory(index: int) -> str:
    return f"@{index}"  # no parameter can have this name


def _was_uneven(index: int) -> str:
    return f"%{index}"
