"""The lookup itself. `cpp/lookup.hpp` gives the same answer to every query.

The generated Python module holds this code, so it needs only the standard library.
"""

import json
import math
import operator
import struct
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

from tunesmith.devices.macros import identity_options
from tunesmith.devices.naming import Identity, canonical
from tunesmith.expressions.codes import number_in
from tunesmith.expressions.evaluation import LIMIT, evaluate
from tunesmith.expressions.parsing import Call, Node
from tunesmith.headers.entries import (
    ConfigurationRow,
    KernelEntries,
    LaunchAssumption,
    PlannedLaunch,
)
from tunesmith.headers.groups import ShortlistGroup, Spellings, memberships
from tunesmith.specs.device_limits import DEVICE_LIMITS
from tunesmith.specs.values import macro_text

Refusal = Literal[
    "not_tuned", "size_names", "size_range", "extension", "nothing_fits", "known_wrong"
]

_VECTOR_WIDTH = 4
_UNLIKE_ALIGNMENT = 1 << 32  # as far as a size twice as large


class PlacedDevice(NamedTuple):
    """A device, among the measured ones."""

    groups: list[ShortlistGroup]
    limits: Mapping[str, Any]  # the fields of `Limits`
    options: str  # for a text that asks which device it is built for
    driver: str  # its version


class ChosenLaunch(NamedTuple):
    entry_point: str
    global_size: tuple[int, ...]
    local_size: tuple[int, ...] | None  # None: the driver chooses


class Choice(NamedTuple):
    level: str
    rank: int
    entry: int
    tuned_size: dict[str, int]
    parameters: dict[str, Any]
    launches: list[ChosenLaunch]
    offsets: list[tuple[int, ...] | None]  # of each launch
    amounts: dict[str, Any]  # counts of buffers and __local arrays, and values of scalars
    local_memory: int
    options: str
    rewritten: str | None  # the text to build in place of the kernel's own
    assumptions: tuple[LaunchAssumption, ...]

    @property
    def serves_any_launch(self) -> bool:
        return self.rewritten is None and not self.assumptions


class _UnfitError(Exception):
    pass


def place(
    identity: Identity, limits: Mapping[str, Any], spellings: Spellings, driver: str
) -> PlacedDevice:
    options = identity_options(canonical(identity))
    return PlacedDevice(memberships(identity, spellings), limits, options, driver.strip())


def choose(
    kernel: KernelEntries,
    device: PlacedDevice,
    size: Mapping[str, int],
    accept: Callable[[Choice], bool] = lambda choice: choice.serves_any_launch,
) -> Choice | Refusal:
    """The first entry that fits the device and the size, and that `accept` takes."""
    plan = kernel.plan
    if not kernel.version:
        return "not_tuned"
    if size.keys() != plan.sizes.keys():
        return "size_names"
    size = {name: operator.index(size[name]) for name in size}  # NumPy's integers would overflow
    if not all(least <= size[name] < LIMIT for name, least in plan.sizes.items()):
        return "size_range"
    if not set(plan.extensions) <= set(device.limits["extensions"]):
        return "extension"
    for group, condition in kernel.refusals:
        if group in device.groups and _holds(kernel.conditions[condition], size):
            return "known_wrong"
    return next((each for each in _choices(kernel, device, size) if accept(each)), "nothing_fits")


def spell(value: object) -> str:
    """A parameter's value as text. One that an imported result lacks is empty."""
    if isinstance(value, list | dict):
        return json.dumps(value, sort_keys=True, separators=(",", ":"))
    return "" if value is None else str(value)


def _choices(
    kernel: KernelEntries, device: PlacedDevice, size: Mapping[str, int]
) -> Iterator[Choice]:
    for group in device.groups:
        shortlists = kernel.shortlists.get(group, [])
        for each in sorted(shortlists, key=lambda it: _distance(size, kernel.sizes[it.size])):
            for index, row in enumerate(each.rows):
                recipe = kernel.recipes[kernel.rows[row].recipe]
                if recipe.rewritten is not None and group.level not in ("device", "architecture"):
                    continue  # another compiler may round it differently
                if recipe.drivers and device.driver and device.driver not in recipe.drivers:
                    continue
                where = (group.level, index + 1, each.first_entry + index, kernel.sizes[each.size])
                try:
                    yield Choice(*where, *_complete(kernel, kernel.rows[row], device, size))
                except _UnfitError:
                    continue


def _scale(value: int) -> int:
    """1 + log2, in units of 2^-16 and linear between powers of two, as a double's bits spell it."""
    bits = int.from_bytes(struct.pack(">d", abs(value)), "big")
    return value and ((bits >> 36) - (1022 << 16)) * (1 if value > 0 else -1)


def _distance(asked: Mapping[str, int], tuned: Mapping[str, int]) -> int:
    """Rows that cannot be loaded a vector at a time often have another winner."""
    distance = 0
    for name, value in asked.items():
        if (other := tuned.get(name, value)) != value:
            is_unlike = (value % _VECTOR_WIDTH == 0) != (other % _VECTOR_WIDTH == 0)
            distance += (_scale(value) - _scale(other)) ** 2 + 1 + is_unlike * _UNLIKE_ALIGNMENT
    return distance


def _require(holds: object) -> None:
    if not holds:
        raise _UnfitError


def _holds(node: Node, values: Mapping[str, Any]) -> bool:
    return all(evaluate(node, values))


def _value(node: Node, values: Mapping[str, Any]) -> int:
    value, defined = evaluate(node, values)
    _require(defined)
    return int(value)


def _complete(
    kernel: KernelEntries, row: ConfigurationRow, device: PlacedDevice, size: Mapping[str, int]
) -> tuple[Any, ...]:
    """The fields of a choice that follow from the row, from `parameters` on."""
    plan, limits, parameters = kernel.plan, device.limits, kernel.parameters_of(row)
    _require(_holds(kernel.conditions[row.serves], size))
    named_limits = {name: limits[name.removeprefix("device.")] for name in DEVICE_LIMITS}
    values = {**parameters, **size, **named_limits}
    _require(all(_holds(constraint, values) for constraint in plan.constraints))
    for remainder, was_uneven in zip(plan.remainders, row.was_uneven, strict=True):
        _require(was_uneven or _value(remainder, values) == 0)
    needs = zip(row.own_local_memory, plan.local_arrays, strict=True)
    local_memory = max(
        _value(plan.stated_local_memory, values), *(own + _value(n, values) for own, n in needs)
    )
    _require(0 <= local_memory <= min(limits["local_memory"], LIMIT - 1))
    amounts = {}
    for argument in plan.arguments:
        if argument.real:
            amounts[argument.name] = number_in(parameters[str(argument.amount)])
        elif argument.amount is not None:
            amounts[argument.name] = _value(argument.amount, values)
            _require(argument.least <= amounts[argument.name] <= argument.most)
    may_be_ragged = plan.non_uniform and limits["non_uniform"]
    launches = [_launch(each, values, limits, may_be_ragged) for each in plan.launches]
    offsets = [_offset(each, values) for each in plan.launches]

    recipe = kernel.recipes[row.recipe]
    macros = {name: spell(parameters.get(name)) for name in plan.macros}
    macros |= {name: str(_value(node, size)) for name, node in plan.size_macros.items()}
    # Where the kernel is unknown, an empty text stands for a parameter that was not given.
    defines = (f"-D{k}={macro_text(v)}" for k, v in macros.items() if v or kernel.code is not None)
    words = (recipe.options, *defines, device.options * plan.tests_device)
    options = " ".join(filter(None, words))
    text, assumptions = recipe.rewritten, recipe.assumptions
    return parameters, launches, offsets, amounts, local_memory, options, text, assumptions


def _launch(
    launch: PlannedLaunch, values: Mapping[str, Any], limits: Mapping[str, Any], may_be_ragged: bool
) -> ChosenLaunch:
    outer = tuple(_value(node, values) for node in launch.global_size)
    inner = tuple(_value(node, values) for node in launch.local_size)
    items = 1
    for extent in outer:
        _require(extent > 0)
        items = _value(Call("*", (items, extent)), {})
    if not any(inner):
        return ChosenLaunch(launch.entry_point, outer, None)
    for whole, part, most in zip(outer, inner, (*limits["work_item_sizes"], 1, 1), strict=False):
        _require(0 < part <= most and (may_be_ragged or whole % part == 0))
    _require(math.prod(inner) <= limits["work_group_size"])
    return ChosenLaunch(launch.entry_point, outer, inner)


def _offset(launch: PlannedLaunch, values: Mapping[str, Any]) -> tuple[int, ...] | None:
    offset = tuple(_value(node, values) for node in launch.offset)
    _require(min(offset, default=0) >= 0)
    return offset if any(offset) else None
