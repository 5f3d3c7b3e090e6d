"""Make the host arrays and scalars that a spec describes. They are the same in every run."""

import re
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from tunesmith.expressions import Expression, Value
from tunesmith.expressions.codes import is_integer, number_in
from tunesmith.outcomes import Unfit
from tunesmith.specs.bindings import Binding
from tunesmith.specs.signature import SCALAR_TYPES, ValueType
from tunesmith.specs.user_files import UserFile
from tunesmith.tuning.running.arrays import Array, clone, fields, pieces
from tunesmith.tuning.running.user_functions import call

_FLOAT_RANGE = (-1.0, 1.0)
_INTEGER_RANGE = (0, 100)
_BOOLEAN = np.dtype(np.uint8, metadata={"is_bool": True})


def element_layout(binding: Binding) -> tuple[np.dtype[Any], int]:
    """The type of a host array's items, and how many of them make one element."""
    declared = _type_named(binding) if binding.argument.type else binding.parameter.type
    if declared.spelling == "bool":
        return _BOOLEAN, 1
    if declared.scalar and declared.lanes != 3:
        return np.dtype(SCALAR_TYPES[declared.scalar]), declared.lanes
    # Padding gets no field, so it is neither filled nor compared.
    members = [
        (
            each.name,
            _BOOLEAN if each.is_bool else SCALAR_TYPES[each.scalar],
            each.count,
            each.offset,
        )
        for each in declared.members
    ]
    whole = ("xyz", SCALAR_TYPES[declared.scalar or "uchar"], 3 if declared.scalar else 1, 0)
    names, scalars, counts, offsets = zip(*members or [whole], strict=True)
    formats = [(each, (count,) * (count > 1)) for each, count in zip(scalars, counts, strict=True)]
    layout: Any = {"names": names, "formats": formats, "offsets": offsets}
    return np.dtype(layout | {"itemsize": max(declared.size, 1)}), 1


def _type_named(binding: Binding) -> ValueType:
    name = str(binding.argument.type)
    found = re.fullmatch(rf"({'|'.join(SCALAR_TYPES)})(2|3|4|8|16)?", name)
    if not found:
        raise Unfit("bad_arguments", f"{binding.name}: `{name}` is no scalar or vector type")
    lanes = int(found[2] or 1)
    size = np.dtype(SCALAR_TYPES[found[1]]).itemsize * (lanes + (lanes == 3))
    return ValueType(spelling=name, size=size, scalar=found[1], lanes=lanes)


def scalar_value(binding: Binding, values: Mapping[str, Value]) -> Array:
    dtype, lanes = element_layout(binding)
    given = binding.argument.value
    value = _evaluated(given, values) if isinstance(given, Expression) else given
    if value is None:
        return filled(binding, dtype, lanes, values)
    if dtype.kind == "f" and value == 0 and "/" in str(given):  # a zero factor would hide any fault
        raise Unfit(
            "bad_arguments",
            f"{binding.name}: `{given}` is 0, since `/` rounds down; give a number such as 0.25",
        )
    scalar = np.zeros(lanes, dtype)
    views = fields(scalar)
    count = sum(view.size for view in views)
    numbers = [*value] if isinstance(value, tuple) else [value]
    if len(numbers) == 1 or (count, len(numbers)) == (1, 2):  # a complex value serves a real too
        numbers = numbers[:1] * count
    try:
        if len(numbers) != count:
            raise ValueError
        for view in views:
            own, numbers = numbers[: view.size], numbers[view.size :]
            view[...] = np.array([_number(each, view) for each in own], view.dtype).reshape(
                view.shape
            )
    except (ValueError, OverflowError):
        spelling = binding.parameter.type.spelling
        needs = f", which takes {count} numbers" if count > 1 else ""
        raise Unfit("bad_arguments", f"{binding.name}: {value} is no {spelling}{needs}") from None
    return scalar


def _evaluated(expression: Expression, values: Mapping[str, Value]) -> Value:
    if isinstance(expression.tree, str) and not is_integer(values[expression.tree]):
        return values[expression.tree]
    return expression.value(values)


def _number(value: Value, view: Array) -> int | float:
    number = number_in(value) if isinstance(value, str) else value
    if view.dtype.kind != "f" and number % 1:
        raise ValueError  # NumPy would drop the fraction
    return number if view.dtype.kind == "f" else int(number)


def filled(
    binding: Binding, dtype: np.dtype[Any], items: int, values: Mapping[str, Value]
) -> Array:
    fill = fill_of(binding, values)
    generator = np.random.default_rng(zlib.crc32(binding.name.encode()))
    if isinstance(fill, UserFile):
        if fill.function:
            given = call(fill, {**values, "count": items, "dtype": dtype, "rng": generator})
        else:
            given = load_array(fill)
        # A copy, since the file or the function's own array may change later.
        return clone(as_buffer(given, dtype, items, f"the fill of `{binding.name}` ({fill.path})"))
    array = np.zeros(items, dtype)
    try:
        for view in fields(array):
            if fill == "random":
                _randomise(view, binding.argument.range, generator)
            elif fill == "index":
                view[...] = np.arange(view.size).reshape(view.shape)
            elif fill != "zeros":
                view[...] = np.array(1 if fill == "ones" else fill).astype(view.dtype)
            if view.dtype.metadata:
                view &= 1  # any other byte in a `bool` is undefined
    except (ValueError, OverflowError):
        key = f"arguments.{binding.name}.{'range' if fill == 'random' else 'fill'}"
        raise Unfit("bad_arguments", f"{key}: lies outside what {view.dtype} holds") from None
    return array


def fill_of(binding: Binding, values: Mapping[str, Value]) -> str | float | UserFile:
    if (fill := binding.argument.fill_at(values)) is None:
        raise Unfit("bad_arguments", f"arguments.{binding.name}.fill: has no file for this size")
    return fill


def load_array(file: UserFile) -> Array:
    """Mapped, so that asking for its length reads nothing."""
    try:
        array = np.load(file.path, mmap_mode="r", allow_pickle=False)
    except (ValueError, OSError, EOFError) as error:
        raise Unfit("bad_arguments", f"{file.path} is no NumPy array: {error}") from None
    if not isinstance(array, np.ndarray):
        raise Unfit("bad_arguments", f"{file.path} is an archive; save one array with `np.save`")
    return array


def as_buffer(given: object, dtype: np.dtype[Any], items: int | None, what: str) -> Array:
    """A user's array, of any shape, in a buffer's layout. Without `items`, as long as it is."""
    try:
        array = np.asarray(given)
        if array.dtype.kind == "c":
            array = np.ascontiguousarray(array).view(array.real.dtype)
        if array.dtype.names and not dtype.names:  # as PyOpenCL's vector types are
            array = np.ascontiguousarray(array).view(fields(array)[0].dtype)
        with np.errstate(all="ignore"):
            buffer = _in_layout(array.reshape(-1), dtype, items)
    except (TypeError, ValueError, OverflowError) as error:
        raise Unfit("bad_arguments", f"{what} does not fit the buffer: {error}") from None
    if items is not None and len(buffer) != items:
        raise Unfit("bad_arguments", f"{what} has {len(buffer)} values, not {items}")
    return buffer


def _in_layout(flat: Array, dtype: np.dtype[Any], items: int | None) -> Array:
    if not dtype.names:
        return np.ascontiguousarray(flat, dtype)
    if flat.dtype.names and flat.itemsize == dtype.itemsize and _is_other_struct(flat.dtype, dtype):
        return np.ascontiguousarray(flat).view(np.uint8).copy().view(dtype)
    if flat.dtype.names:
        structs = np.zeros(len(flat), dtype)
        structs[...] = flat
        return structs
    # Plain numbers list each struct's members in order. A `float3` may come with a fourth.
    widths = [view.size for view in fields(np.zeros(1, dtype))]
    is_padded = widths == [3] and (len(flat) == 4 * items if items else len(flat) % 3)
    rows = flat.reshape(-1, 4 if is_padded else sum(widths))
    structs = np.zeros(len(rows), dtype)
    for view, columns in zip(fields(structs), np.split(rows, np.cumsum(widths), 1), strict=False):
        view[...] = columns.reshape(view.shape)
    return structs


def _is_other_struct(given: np.dtype[Any], own: np.dtype[Any]) -> bool:
    """Nested or with named padding, where ours is flat. Its bytes are then taken as they are."""
    shapes = [
        [(view.shape, view.dtype.names) for view in fields(np.zeros(1, each))]
        for each in (given, own)
    ]
    return shapes[0] != shapes[1]


def _randomise(
    view: Array, limits: tuple[float, float] | None, generator: np.random.Generator
) -> None:
    low, high = random_limits(view.dtype, limits)
    if view.dtype.kind == "f":
        for [piece] in pieces(view):
            unit = generator.random(piece.shape, np.float64 if view.itemsize == 8 else np.float32)
            unit *= high - low
            unit += low
            piece[...] = unit
    else:
        view[...] = generator.integers(int(low), int(high) + 1, view.shape, view.dtype.type)


def random_limits(dtype: np.dtype[Any], stated: tuple[float, float] | None) -> tuple[float, float]:
    """The least and the greatest value of a random fill."""
    if dtype.kind == "f":
        return stated or _FLOAT_RANGE
    low, high = stated or _INTEGER_RANGE
    greatest = min(int(high) - 1, np.iinfo(dtype).max)
    return min(max(int(low), np.iinfo(dtype).min), greatest), greatest
