"""Arguments for a kernel, from its signature and its body."""

import math
import re
from collections.abc import Sequence

from tunesmith.inference.body import Body, name_of, products_in
from tunesmith.inference.geometry import Geometry
from tunesmith.inference.scalars import is_integer, real_value, role_of
from tunesmith.rewrites.tree import Address, Call, Element, Member
from tunesmith.specs.signature import Parameter

Guess = dict[str, object]  # keys of a spec's argument

_SPARE_ELEMENTS = 1 << 16  # for halos, and for tables that 16 bits index
_BYTES_PER_ITEM = 16  # a pointer to scalars often stands for pixels of four
_LARGE_STRUCT_BYTES = 64  # larger ones mostly hold settings
_LARGE_STRUCTS_BYTES = 1 << 22
_MOST_PER_ITEM = 16
_CONSTANT_BYTES = 1 << 15  # half of what every device has, shared among the arguments
_LOCAL_BYTES = 1 << 14
_IMAGE_WIDTH_1D = 4096
_IMAGE_LAYERS = 4
_CHANNEL_TYPES = {"f": "FLOAT", "h": "HALF_FLOAT", "i": "SIGNED_INT32", "ui": "UNSIGNED_INT32"}
_PLAIN_BITS = {"char": 7, "short": 15}  # of integers that are only data
_STARTS = re.compile(r"(?i)(?:ind|row|col)_?ptr|offsets|starts|positions")  # these must ascend
_IMAGES = re.compile(r"image(?:[123]d|[12]d_array)_t")


def can_make(parameter: Parameter) -> bool:
    if parameter.kind == "image":
        return _IMAGES.fullmatch(parameter.type.spelling) is not None
    return parameter.kind != "unsupported"


def guess_argument(
    parameter: Parameter, others: Sequence[Parameter], body: Body, geometry: Geometry
) -> Guess:
    """`others` are all of the kernel's parameters."""
    sharers = sum(each.kind == parameter.kind for each in others)
    size = max(parameter.type.size, 1)
    match parameter.kind:
        case "value":
            return _scalar(parameter, others, body, geometry)
        case "global":
            return {"count": _count(parameter, body, geometry), **_contents(parameter, body)}
        case "constant":
            return {
                "count": max(1, _CONSTANT_BYTES // sharers // size),
                **_contents(parameter, body),
            }
        case "local":
            return {"count": max(math.prod(geometry.group), _LOCAL_BYTES // sharers // size)}
        case "image":
            return _image(parameter, body, geometry)
    return {}


def _scalar(
    parameter: Parameter, others: Sequence[Parameter], body: Body, geometry: Geometry
) -> Guess:
    if is_integer(parameter):
        role = role_of(parameter, body)
        value = geometry.value_for(role)
        if role == "extent" and _is_pitch(parameter, others, body):
            value = f"{_BYTES_PER_ITEM} * {value}"
        if parameter.type.scalar in ("short", "ushort") and not value.isdecimal():
            value = f"min({value}, 32767)"
        return {"value": int(value) if value.isdecimal() else value}
    return {"value": real_value(parameter, others.index(parameter)) if parameter.type.scalar else 1}


def _is_pitch(stride: Parameter, others: Sequence[Parameter], body: Body) -> bool:
    """Whether it counts the bytes of a row, whose items are wider than its pointers say."""
    pointers = [
        each.name
        for each in others
        if each.kind == "global" and each.type.size == 1
        if any(stride.name in offset.variables for offset in body.offsets(each.name))
    ]
    return bool(pointers) and not any(_is_only_indexed(name, body) for name in pointers)


def _is_only_indexed(pointer: str, body: Body) -> bool:
    """Or else it is cast, moved or passed on."""
    addressed = {each.place for each in body.tree.find(Address)}
    return all(isinstance(use, Element) and use not in addressed for use in body.uses(pointer))


def _count(parameter: Parameter, body: Body, geometry: Geometry) -> str | int:
    size = parameter.type.size
    if size > _LARGE_STRUCT_BYTES and not body.is_per_item(parameter.name):
        return max(1, _LARGE_STRUCTS_BYTES // size)
    products = (pair for each in body.offsets(parameter.name) for pair in products_in(each))
    factors = [*filter(None, (body.constant(each) for pair in products for each in pair))]
    for call in body.tree.find(Call):
        if (
            call.name.startswith(("vload", "vstore"))
            and parameter.name in call.arguments[-1].variables
        ):
            factors += map(int, re.findall(r"\d+", call.name))
    largest = max((each for each in factors if each <= _MOST_PER_ITEM), default=1)
    if not body.kernel or not _is_only_indexed(parameter.name, body):
        largest = max(largest, _BYTES_PER_ITEM // size)
    factor = max(largest, 2 if size < _BYTES_PER_ITEM else 1)
    items = geometry.items if factor == 1 else f"{factor} * {geometry.items}"
    return f"{items} + {min(_SPARE_ELEMENTS, _LARGE_STRUCTS_BYTES // size)}"


def _contents(parameter: Parameter, body: Body) -> Guess:
    """Reals suit roots and logarithms; integers are fit to divide by, index with or loop to."""
    declared = parameter.type
    scalars = {declared.scalar} if declared.scalar else {each.scalar for each in declared.members}
    if scalars <= {"half", "float", "double"}:
        return {"range": [0.0625, 1]}
    if "mask" in parameter.name.lower():
        return {"range": [0, 2]}
    if declared.size >= 4 and (_STARTS.search(parameter.name) or body.holds_starts(parameter.name)):
        return {"fill": "index"}
    if declared.scalar and not body.may_steer(parameter.name):
        return {"range": [1, 1 << _PLAIN_BITS.get(declared.scalar.removeprefix("u"), 30)]}
    return {"range": [1, 16] if declared.scalar else [1, 3]}


def _image(parameter: Parameter, body: Body, geometry: Geometry) -> Guess:
    spelling, name = parameter.type.spelling, parameter.name
    shape: list[str | int] = [*geometry.sides[: int(spelling[5])]]
    if len(shape) == 1:
        shape = [f"min({shape[0]}, {_IMAGE_WIDTH_1D})"]
    if "array" in spelling:
        shape.append(geometry.sides[len(shape)] if body.dimensions > len(shape) else _IMAGE_LAYERS)
    calls = [
        each for each in body.tree.find(Call) if each.name.startswith(("read_image", "write_image"))
    ]
    own = [each for each in calls if name_of(each.arguments[0]) == name]
    verb = "write_image" if parameter.writable else "read_image"
    words = [each.name for each in own] or sorted(w for w in body.words if w.startswith(verb))
    kinds = [each for word in words if (each := word.partition("_image")[2]) in _CHANNEL_TYPES]
    kind = "f" if "f" in kinds or not kinds else kinds[0]
    red = {each.whole for each in body.tree.find(Member) if each.name == "x"}
    is_grey = own and red.issuperset(body.uses(name))
    return {
        "shape": shape,
        "format": f"{'R' if is_grey else 'RGBA'}/{_CHANNEL_TYPES[kind]}",
        "range": [0.0625, 1] if kind in "fh" else [1, 16],
    }
