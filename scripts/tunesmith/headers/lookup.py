"""The lookup of `tuning.hpp`, in Python. Both give the same answer to every query."""

import math
import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any, Literal, NamedTuple, cast

from tunesmith.devices.identity import Device, Limits
from tunesmith.expressions import LIMIT, Call, Node
from tunesmith.expressions.evaluation import evaluate
from tunesmith.headers.catalog import CatalogKernel, Configuration
from tunesmith.headers.plan import Plan, Step
from tunesmith.headers.spellings import memberships
from tunesmith.settings.imports import Aliases

Refusal = Literal["not_tuned", "size_names", "size_range", "extension", "nothing_fits"]


class Launch(NamedTuple):
    entry_point: str
    global_size: tuple[int, ...]
    local_size: tuple[int, ...] | None  # None: the driver chooses


@dataclass(frozen=True)
class Choice:
    level: str
    rank: int
    entry: int
    tuned_size: dict[str, int]
    parameters: dict[str, Any]
    launches: list[Launch]
    amounts: dict[str, int]  # counts of buffers and __local arrays, and values of scalars
    local_memory: int


class _UnfitError(Exception):
    pass


def lookup(
    kernel: CatalogKernel, device: Device, size: Mapping[str, int], aliases: Aliases | None = None
) -> Choice | Refusal:
    """The best configuration that fits the device, which must have limits, and the size."""
    plan, limits = kernel.plan, device.limits
    if limits is None:
        raise ValueError("a lookup needs the device's limits")
    if not kernel.version:
        return "not_tuned"
    if size.keys() != plan.sizes.keys():
        return "size_names"
    if not all(least <= size[name] < LIMIT for name, least in plan.sizes.items()):
        return "size_range"
    if not set(plan.extensions) <= set(limits.extensions):
        return "extension"
    return next(_choices(kernel, device, limits, size, aliases or Aliases()), "nothing_fits")


def _choices(
    kernel: CatalogKernel, device: Device, limits: Limits, size: Mapping[str, int], aliases: Aliases
) -> Iterator[Choice]:
    for group in memberships(device.identity, aliases):
        shortlists = kernel.shortlists.get(group, [])
        for shortlist in sorted(shortlists, key=lambda it: _distance(size, kernel.sizes[it.size])):
            for place, number in enumerate(shortlist.configurations):
                configuration = kernel.configurations[number]
                try:
                    details = _complete(kernel.plan, configuration, limits, size)
                except _UnfitError:
                    continue
                where = (group.level, place + 1, shortlist.first_entry + place)
                yield Choice(
                    *where, kernel.sizes[shortlist.size], configuration.parameters, *details
                )


def _scale(value: int) -> int:
    """1 + log2, in units of 2^-16 and linear between powers of two, as a double's bits spell it."""
    bits = int.from_bytes(struct.pack(">d", abs(value)))
    return value and ((bits >> 36) - (1022 << 16)) * (1 if value > 0 else -1)


def _distance(asked: Mapping[str, int], tuned: Mapping[str, int]) -> int:
    differing = (name for name in asked if tuned.get(name, asked[name]) != asked[name])
    return sum((_scale(asked[name]) - _scale(tuned[name])) ** 2 + 1 for name in differing)


def _require(holds: object) -> None:
    if not holds:
        raise _UnfitError


def _value(node: Node, values: Mapping[str, Any]) -> int:
    value, defined = evaluate(node, values)
    _require(defined)
    return int(value)


def _complete(
    plan: Plan, configuration: Configuration, limits: Limits, size: Mapping[str, int]
) -> tuple[list[Launch], dict[str, int], int]:
    values = configuration.parameters | dict(size)
    _require(all(constraint.holds(values) for constraint in plan.constraints))
    for remainder, was_uneven in zip(plan.remainders, configuration.was_uneven, strict=True):
        _require(was_uneven or _value(remainder, values) == 0)
    needs = zip(configuration.own_local_memory, plan.local_arrays, strict=True)
    local_memory = max(
        _value(plan.stated_local_memory, values), *(own + _value(n, values) for own, n in needs)
    )
    _require(0 <= local_memory <= min(limits.local_memory, LIMIT - 1))
    amounts = {}
    for argument in plan.arguments:
        if argument.amount is not None:
            amounts[argument.name] = _value(argument.amount, values)
            _require(argument.least <= amounts[argument.name] <= argument.most)
    return [_launch(step, values, limits) for step in plan.steps], amounts, local_memory


def _launch(step: Step, values: Mapping[str, Any], limits: Limits) -> Launch:
    outer = tuple(_value(node, values) for node in step.global_size)
    inner = tuple(_value(node, values) for node in step.local_size)
    _require(min(outer) > 0)
    _value(reduce(lambda items, extent: Call("*", (items, extent)), outer, cast(Node, 1)), {})
    if not any(inner):
        return Launch(step.entry_point, outer, None)
    for whole, part, most in zip(outer, inner, (*limits.work_item_sizes, 1, 1), strict=False):
        _require(0 < part <= most and whole % part == 0)
    _require(math.prod(inner) <= limits.work_group_size)
    return Launch(step.entry_point, outer, inner)
