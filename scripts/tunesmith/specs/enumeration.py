"""Walk a space depth first, thousands of partial configurations at a time, in bounded memory."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tunesmith.expressions import Expression
from tunesmith.expressions.bounds import may_hold

Rows = NDArray[np.int64]  # one configuration a row
Mask = NDArray[np.bool_]
Parameters = Mapping[str, Sequence[int]]

WIDTH = 2**14  # candidates tested in one step; their columns stay in the processor's cache
PATIENCE = 2**13  # empty batches in a row after which nothing more is expected


class _Level(NamedTuple):
    """The step that gives one more parameter its value."""

    assigned: tuple[str, ...]
    values: Rows
    decided: list[Expression]
    undecided: list[Expression]
    known: dict[str, int]
    ranges: dict[str, tuple[int, int]]


def satisfying(constraints: Sequence[Expression], values: Mapping[str, Any], shape: Any) -> Mask:
    mask = np.ones(shape, dtype=bool)
    for constraint in constraints:
        mask &= constraint.holds(values)
    return mask


def walk(
    parameters: Parameters,
    constraints: Sequence[Expression],
    constants: Mapping[str, int],
    shuffle: np.random.Generator | None = None,
) -> Iterator[Rows]:
    """Every valid configuration once, with an empty batch for each dead end."""
    fixed = [constraint for constraint in constraints if constraint.names.isdisjoint(parameters)]
    if not all(constraint.holds(constants) for constraint in fixed):
        return
    order = _pruning_order(parameters, constraints)
    columns = [order.index(name) for name in parameters]
    levels = list(_levels(order, parameters, constraints, constants))
    chunk_sizes = [max(1, WIDTH // len(level.values)) for level in levels[1:]] + [WIDTH]
    stack: list[Iterator[Rows]] = [iter([np.empty((1, 0), dtype=np.int64)])]
    while stack:
        prefixes = next(stack[-1], None)
        depth = len(stack) - 1
        if prefixes is None:
            stack.pop()
        elif not len(prefixes):
            yield np.empty((0, len(order)), dtype=np.int64)
        elif depth == len(order):
            yield prefixes[:, columns]
        else:
            stack.append(_extend(prefixes, levels[depth], chunk_sizes[depth], shuffle))


def _pruning_order(parameters: Parameters, constraints: Sequence[Expression]) -> list[str]:
    """Next come the parameters of whichever constraint is cheapest to decide."""
    order: dict[str, None] = {}
    groups = [[name for name in parameters if name in c.names] for c in constraints]
    while groups := [rest for group in groups if (rest := [n for n in group if n not in order])]:
        cheapest = min(groups, key=lambda group: math.prod(len(parameters[n]) for n in group))
        order |= dict.fromkeys(cheapest)
    return list(order | dict.fromkeys(parameters))


def _levels(
    order: list[str],
    parameters: Parameters,
    constraints: Sequence[Expression],
    constants: Mapping[str, int],
) -> Iterator[_Level]:
    ranges = {name: (min(values), max(values)) for name, values in parameters.items()}
    known = {name: value for name, value in constants.items() if name not in parameters}
    for depth, name in enumerate(order, 1):
        ranges = {other: ranges[other] for other in order[depth:]}
        affected = [constraint for constraint in constraints if name in constraint.names]
        yield _Level(
            assigned=tuple(order[:depth]),
            values=np.array(parameters[name], dtype=np.int64),
            decided=[c for c in affected if c.names.isdisjoint(ranges)],
            undecided=[c for c in affected if not c.names.isdisjoint(ranges)],
            known=known,
            ranges=ranges,
        )


def _extend(
    prefixes: Rows, level: _Level, chunk_size: int, shuffle: np.random.Generator | None
) -> Iterator[Rows]:
    """The prefixes with each value that leaves them a chance, in at least one chunk."""
    # Broadcasting computes the terms without the new parameter once for all of its values.
    columns = [*np.ascontiguousarray(prefixes.T)[:, None, :], level.values[:, None]]
    values = level.known | dict(zip(level.assigned, columns, strict=True))
    mask = satisfying(level.decided, values, (len(level.values), len(prefixes)))
    for constraint in level.undecided:
        mask &= may_hold(constraint.tree, values, level.ranges)
    survivors = np.flatnonzero(mask.T)
    if shuffle is not None:
        shuffle.shuffle(survivors)
    for start in range(0, max(1, len(survivors)), chunk_size):
        parents, choices = np.divmod(survivors[start : start + chunk_size], len(level.values))
        yield np.column_stack([prefixes[parents], level.values[choices]])
