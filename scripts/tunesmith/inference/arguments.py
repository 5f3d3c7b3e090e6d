"""Arguments for a kernel, from its signature and its body."""

import math
import re
from collections.abc import Sequence

from tunesmith.inference.body import Body
from tunesmith.inference.geometry import Geometry
from tunesmith.inference.scalars import is_integer, real_value, role_of
from tunesmith.specs.signature import Parameter
from tunesmith.syntax.lexing import WORD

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
_FACTOR = re.compile(r"\b(\w+)(?=\s*\*)|\*\s*(\w+)\b(?!\.)|\bm(?:ad|ul)24\((?=[^,;]*,\s*(\w+))")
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
        if stride.name in WORD.findall(body.index_text(each.name))
    ]
    casts = (rf"[(),]\s*(?:&\s*{name}\b|{name}\b(?!\s*\[))" for name in pointers)
    return bool(pointers) and all(re.search(cast, body.text) for cast in casts)


def _count(parameter: Parameter, body: Body, geometry: Geometry) -> str | int:
    size = parameter.type.size
    if size > _LARGE_STRUCT_BYTES and not body.is_per_item(parameter.name):
        return max(1, _LARGE_STRUCTS_BYTES // size)
    words = (word for each in _FACTOR.findall(body.index_text(parameter.name)) for word in each)
    factors = [number for word in words if (number := body.constant(word))]
    factors += map(
        int, re.findall(rf"\bv(?:load|store)\w*?(\d+)\w*\s*\([^;]*\b{parameter.name}\b", body.text)
    )
    largest = max((each for each in factors if each <= _MOST_PER_ITEM), default=1)
    direct = len(re.findall(rf"\b{parameter.name}\s*\[", body.text))
    if len(re.findall(rf"\b{parameter.name}\b", body.text)) > direct + 1:  # cast, or passed on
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
    verb = "write" if parameter.writable else "read"
    own = re.findall(rf"\b(?:read|write)_image(f|h|i|ui)\s*\(\s*{name}\s*,", body.text)
    kinds = own or re.findall(rf"\b{verb}_image(f|h|i|ui)\b", body.text) or ["f"]
    kind = "f" if "f" in kinds else kinds[0]
    nested = r"(?:[^()]|\((?:[^()]|\((?:[^()]|\([^()]*\))*+\))*+\))*+"
    red = re.findall(rf"\bread_image\w+\s*\(\s*{name}\s*,{nested}\)\s*\.\s*x\b", body.text)
    is_grey = red and len(red) + 1 == len(re.findall(rf"\b{name}\b", body.text))
    return {
        "shape": shape,
        "format": f"{'R' if is_grey else 'RGBA'}/{_CHANNEL_TYPES[kind]}",
        "range": [0.0625, 1] if kind in "fh" else [1, 16],
    }
