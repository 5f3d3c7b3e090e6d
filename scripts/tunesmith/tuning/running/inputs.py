"""Make the host arrays and scalars that a spec describes. They are the same in every run."""

import inspect
import pickle
import runpy
import sys
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tunesmith.expressions import Expression
from tunesmith.outcomes import Unfit
from tunesmith.specs.bindings import Binding
from tunesmith.specs.signature import SCALAR_TYPES
from tunesmith.specs.user_files import UserFile

Array = NDArray[Any]

_FLOAT_RANGE = (-1.0, 1.0)
_INTEGER_RANGE = (0, 100)


def element_layout(binding: Binding) -> tuple[np.dtype[Any], int]:
    """The type of a host array's items, and how many of them make one element."""
    declared = binding.parameter.type
    if binding.argument.type:
        return np.dtype(SCALAR_TYPES[binding.argument.type]), 1
    if declared.scalar and declared.lanes != 3:
        return np.dtype(SCALAR_TYPES[declared.scalar]), declared.lanes
    # Padding gets no field, so it is neither filled nor compared.
    members = [(m.name, m.scalar, m.count, m.offset) for m in declared.members]
    names, scalars, counts, offsets = zip(
        *members or [("xyz", declared.scalar or "uchar", 3 if declared.scalar else 1, 0)],
        strict=True,
    )
    formats = [
        (SCALAR_TYPES[scalar], (count,) * (count > 1))
        for scalar, count in zip(scalars, counts, strict=True)
    ]
    layout: Any = {"names": names, "formats": formats, "offsets": offsets}
    return np.dtype(layout | {"itemsize": declared.size}), 1


def fields(array: Array) -> list[Array]:
    """Views of plain numbers that together cover the array."""
    return [array[name] for name in array.dtype.names] if array.dtype.names else [array]


def clone(array: Array) -> Array:
    """A copy that keeps the padding of structs, which NumPy's own leaves undefined."""
    return array.view(np.uint8).copy().view(array.dtype)


def same_bits(first: Array, second: Array) -> bool:
    word = f"u{min(first.itemsize & -first.itemsize, 8)}"
    return np.array_equal(first.view(word), second.view(word))


def scalar_value(binding: Binding, values: Mapping[str, int]) -> Array:
    dtype, lanes = element_layout(binding)
    given = binding.argument.value
    value = given.value(values) if isinstance(given, Expression) else given
    if value is None:
        return filled(binding, dtype, lanes, values)
    if dtype.kind == "f" and value == 0 and "/" in str(given):  # a zero factor would hide any fault
        raise Unfit(
            "bad_arguments",
            f"{binding.name}: `{given}` is 0, since `/` rounds down; give a number such as 0.25",
        )
    scalar = np.zeros(lanes, dtype)
    views = fields(scalar)
    try:
        if dtype.kind in "iu" and np.mod(value, 1).any():
            raise ValueError  # NumPy would drop the fraction
        if isinstance(value, tuple) and len(views) > 1:
            parts = np.split(np.array(value), np.cumsum([view.size for view in views[:-1]]))
            for view, part in zip(views, parts, strict=True):
                view[...] = part.reshape(view.shape)
        else:
            for view in views:
                view[...] = value
    except (ValueError, OverflowError):
        spelling = binding.parameter.type.spelling
        raise Unfit("bad_arguments", f"{binding.name}: {value} is no {spelling}") from None
    return scalar


def filled(binding: Binding, dtype: np.dtype[Any], items: int, size: Mapping[str, int]) -> Array:
    fill = binding.argument.fill
    generator = np.random.default_rng(zlib.crc32(binding.name.encode()))
    if isinstance(fill, UserFile):
        if fill.function:
            given = call(fill, {**size, "count": items, "dtype": dtype, "rng": generator})
        else:
            given = _load_array(fill.path)
        return as_buffer(given, dtype, items, f"the fill of `{binding.name}` ({fill.path})")
    array = np.zeros(items, dtype)
    try:
        for view in fields(array):
            if fill == "random":
                _randomise(view, binding.argument.range, generator)
            elif fill == "index":
                view[...] = np.arange(view.size).reshape(view.shape)
            elif fill != "zeros":
                view[...] = np.array(1 if fill == "ones" else fill).astype(view.dtype)
    except (ValueError, OverflowError):
        key = f"arguments.{binding.name}.{'range' if fill == 'random' else 'fill'}"
        raise Unfit("bad_arguments", f"{key}: lies outside what {view.dtype} holds") from None
    return array


def as_buffer(given: object, dtype: np.dtype[Any], items: int, what: str) -> Array:
    """A user's array, of any shape, in a buffer's layout."""
    buffer = np.zeros(items, dtype)
    try:
        array = np.asarray(given)
        if array.dtype.kind == "c":
            array = np.ascontiguousarray(array).view(array.real.dtype)
        target = buffer if array.dtype.names or len(dtype.names or ()) != 1 else fields(buffer)[0]
        if array.size != target.size:
            raise Unfit("bad_arguments", f"{what} has {array.size} values, not {target.size}")
        with np.errstate(all="ignore"):
            target[...] = array.reshape(target.shape)
    except (TypeError, ValueError, OverflowError) as error:
        raise Unfit("bad_arguments", f"{what} does not fit the buffer: {error}") from None
    return buffer


def call(file: UserFile, offered: Mapping[str, object]) -> Any:
    """Call a user's function with those of the offered values that it names."""
    try:
        with _importing_from(Path(file.path).resolve().parent):
            function = _load_function(file)
            wanted = inspect.signature(function).parameters
            takes_all = any(each.kind is each.VAR_KEYWORD for each in wanted.values())
            return function(**{k: v for k, v in offered.items() if takes_all or k in wanted})
    except (Exception, SystemExit) as error:
        raise Unfit(
            "bad_function",
            f"{file.path}:{file.function} raised {type(error).__name__}: {error} "
            f"(it may take: {', '.join(offered)})",
        ) from error


@cache
def _load_function(file: UserFile) -> Callable[..., object]:
    function: Callable[..., object] = (
        pickle.loads(file.pickled)
        if file.pickled
        else runpy.run_path(file.path)[str(file.function)]
    )
    return function


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    before = {*sys.modules}
    sys.dont_write_bytecode = True  # the user's tree stays as it is
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        # Another kernel's folder may have a module or a package of the same name.
        for name in sys.modules.keys() - before:
            top = folder / name.partition(".")[0]
            if top.is_dir() or top.with_suffix(".py").is_file():
                del sys.modules[name]


def _load_array(path: str) -> object:
    try:
        return np.load(path, allow_pickle=False)
    except (ValueError, OSError, EOFError) as error:
        raise Unfit("bad_arguments", f"{path} is no NumPy array: {error}") from None


def _randomise(
    view: Array, limits: tuple[float, float] | None, generator: np.random.Generator
) -> None:
    if view.dtype.kind == "f":
        low, high = limits or _FLOAT_RANGE
        unit = generator.random(view.shape, np.float64 if view.itemsize == 8 else np.float32)
        unit *= high - low
        unit += low
        view[...] = unit
    else:
        low, high = limits or _INTEGER_RANGE
        top = min(int(high), np.iinfo(view.dtype).max + 1)
        bottom = min(max(int(low), np.iinfo(view.dtype).min), top - 1)
        view[...] = generator.integers(bottom, top, view.shape, view.dtype)
