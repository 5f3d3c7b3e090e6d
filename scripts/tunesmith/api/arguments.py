"""Turn the values that a user passes for a kernel's arguments into a spec's sizes and arguments."""

import hashlib
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from tunesmith.errors import ArgumentError
from tunesmith.expressions import LIMIT, Expression
from tunesmith.specs.bindings import Binding
from tunesmith.specs.signature import SCALAR_TYPES
from tunesmith.specs.spec import Argument
from tunesmith.specs.user_files import UserFile

Array = NDArray[Any]

_CHANNELS = {1: "R", 2: "RG", 4: "RGBA"}
_CHANNEL_TYPES = {"float32": "FLOAT", "float16": "HALF_FLOAT"} | {
    f"{prefix}int{bits}": f"{sign}SIGNED_INT{bits}"
    for prefix, sign in (("", ""), ("u", "UN"))
    for bits in (8, 16, 32)
}


@dataclass
class GivenArguments:
    sizes: dict[str, int] = field(default_factory=dict)
    keys: dict[str, dict[str, Any]] = field(default_factory=dict)  # for the spec's `arguments`
    arrays: dict[str, Array] = field(default_factory=dict)
    device: object = None  # that of the PyOpenCL arrays

    def add(self, name: str, value: Any) -> None:
        if is_on_device(value):
            array, value = value, on_host(f"arguments.{name}", value)
            self.device = array.queue.device
        if isinstance(value, np.ndarray) and not value.ndim:
            value = value[()]
        if type(value).__name__ == "LocalMemory":  # PyOpenCL's, which only workers import
            self.keys[name] = {"count": value.size, "type": "uchar"}
        elif callable(value):
            self.keys[name] = {"fill": value}
        elif isinstance(value, int | np.integer | np.bool_) and abs(int(value)) < LIMIT:
            self.sizes[name] = int(value)
        elif isinstance(value, str):
            self.keys[name] = {"value": value}
        elif (array := _as_array(name, value)).ndim and not isinstance(value, tuple):
            self.keys[name], self.arrays[name] = {}, array
        else:
            self.keys[name] = {"value": _scalar(value, array)}


def is_on_device(value: object) -> bool:
    return hasattr(value, "queue") and hasattr(value, "get")


def on_host(key: str, value: Any) -> Any:
    """A PyOpenCL array's contents. Anything else stays as it is."""
    if not is_on_device(value):
        return value
    if not (value.queue and value.flags.forc):
        raise ArgumentError(f"{key}: a PyOpenCL array must be contiguous, and have a queue")
    return value.get()


@dataclass(frozen=True)
class Layout:
    """How a user's array lay over a buffer, so that contents can be handed back alike."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    order: Literal["C", "F"]

    @classmethod
    def of(cls, array: Array) -> "Layout":
        return cls(array.shape, array.dtype, "F" if np.isfortran(array) else "C")

    def apply(self, flat: Array) -> Array:
        count = int(np.prod(self.shape))
        is_packed = self.dtype.names or self.dtype.kind == "c" or flat.dtype.names
        if is_packed and flat.nbytes == count * self.dtype.itemsize:
            flat = flat.view(np.uint8).view(self.dtype)
        elif self.dtype.kind == "c" and flat.size == 2 * count:
            flat = flat.view(np.result_type(flat.dtype, np.complex64))
        return flat.reshape(self.shape, order=self.order) if flat.size == count else flat


@dataclass(frozen=True)
class ReferenceWithLayouts:
    """A reference that sees each buffer as the array that the user gave for it."""

    function: Callable[..., Any]
    layouts: Mapping[str, Layout]

    @property
    def __signature__(self) -> inspect.Signature:
        return inspect.signature(self.function)

    def __call__(self, **offered: Any) -> Any:
        shaped = {k: self.layouts[k].apply(v) for k, v in offered.items() if k in self.layouts}
        returned = self.function(**offered | shaped)
        if isinstance(returned, Mapping):
            return {name: self._flat(name, value) for name, value in returned.items()}
        alike = [name for name, each in self.layouts.items() if each.shape == np.shape(returned)]
        orders = {self.layouts[name].order for name in alike}
        if len(orders) > 1:
            raise ValueError("the arrays differ in order, so return a dict that names the output")
        return self._flat(alike[0], returned) if alike else returned

    def _flat(self, name: str, value: Any) -> Any:
        return np.ravel(value, self.layouts[name].order) if name in self.layouts else value


@dataclass(frozen=True)
class ComparisonWithLayouts:
    """A comparison that sees each output as the array that the user gave for it."""

    function: Callable[..., Any]
    layouts: Mapping[str, Layout]

    def __call__(self, name: str, got: Array, want: Array) -> Any:
        if layout := self.layouts.get(name):
            got, want = layout.apply(got), layout.apply(want)
        offered = {"name": name, "got": got, "want": want}
        wanted = inspect.signature(self.function).parameters
        named = {key: value for key, value in offered.items() if key in wanted}
        agrees = self.function(**named) if named else self.function(got, want)
        # Such as `numpy.testing.assert_allclose`, which raises or else returns nothing.
        is_assertion = getattr(self.function, "__name__", "").startswith("assert")
        return True if is_assertion and agrees is None else agrees


def with_array(binding: Binding, array: Array, folder: Path) -> Argument:
    """The spec's argument, filled from a copy of the array in `folder`."""
    name, parameter, argument = binding.name, binding.parameter, binding.argument
    if parameter.kind == "value":
        lanes = parameter.type.lanes
        if parameter.type.scalar and array.size > lanes + (lanes == 3):
            raise ArgumentError(
                f"arguments.{name}: the kernel takes one `{parameter.type.spelling}`, "
                f"not an array of {array.size}"
            )
        return Argument.model_validate({"value": _in_layout(binding, array).tolist()})
    if not binding.is_memory:
        raise ArgumentError(f"arguments.{name}: takes no array; give its `count` in the spec")
    changes: dict[str, object] = {}
    if parameter.kind == "image":
        changes, contents = _image_keys(binding, array), np.ravel(array)
    else:
        contents = _in_layout(binding, array)
    digest = hashlib.sha256(contents.view(np.uint8).data)
    digest.update(str(contents.dtype).encode())
    path = folder / f"{name}.npy"
    np.save(path, contents)
    fill = UserFile(path=str(path), digest=digest.hexdigest()[:20])
    return argument.model_copy(update=changes | {"fill": fill})


def _as_array(name: str, value: object) -> Array:
    try:
        array = np.asarray(value)
    except (TypeError, ValueError):
        array = np.asarray(None)
    if array.dtype.kind not in "biufcV" or array.dtype.hasobject or not array.size:
        given = "an empty array" if not array.size else f"a {type(value).__name__}"
        raise ArgumentError(
            f"arguments.{name}: give a number, a NumPy or PyOpenCL array, or a function that "
            f"makes one; not {given}"
        )
    return array


def _scalar(value: object, array: Array) -> object:
    if array.dtype.kind == "c" and not array.ndim:
        return float(array.real), float(array.imag)
    return value if isinstance(value, tuple) else array.tolist()


def _in_layout(binding: Binding, array: Array) -> Array:
    """One-dimensional, in the order of its memory."""
    flat, declared = np.ravel(array, Layout.of(array).order), binding.parameter.type
    if binding.argument.type:
        return flat
    what = f"arguments.{binding.name}: an array of {flat.dtype} does not fit `{declared.spelling}`"
    if flat.dtype.names and not declared.scalar and flat.itemsize != declared.size:
        raise ArgumentError(f"{what}: {flat.itemsize} bytes against {declared.size}")
    wanted = np.dtype(SCALAR_TYPES[declared.scalar or "float"])
    if wanted.kind != "f" and flat.dtype.kind in "fc":
        raise ArgumentError(f"{what}; convert it with `astype`")
    is_narrowed = wanted.kind != "f" and flat.dtype.kind in "iu" and flat.itemsize > wanted.itemsize
    for extreme in (flat.min(), flat.max()) if is_narrowed else ():
        if extreme.astype(wanted) != extreme:
            raise ArgumentError(f"{what}: it holds {extreme}")
    return flat


def _image_keys(binding: Binding, array: Array) -> dict[str, object]:
    """Its shape and format, unless the spec has them. The last axis may hold the channels."""
    argument, spelling = binding.argument, binding.parameter.type.spelling
    dimensions = int(spelling.partition("image")[2][0]) + ("array" in spelling)
    channels = _CHANNELS.get(int(np.prod(array.shape[dimensions:])))
    channel_type = _CHANNEL_TYPES.get(array.dtype.name)
    if not ((argument.shape or array.ndim >= dimensions) and (argument.format or channels)):
        raise ArgumentError(
            f"arguments.{binding.name}: an array of shape {array.shape} is no {spelling}; give "
            "it an axis for each dimension, and perhaps a last one of 2 or 4 channels"
        )
    if not (argument.format or channel_type):
        raise ArgumentError(f"arguments.{binding.name}: no image holds {array.dtype}")
    extents = tuple(Expression(str(each)) for each in array.shape[:dimensions][::-1])
    return {
        "shape": argument.shape or extents,
        "format": argument.format or f"{channels}/{channel_type}",
    }
