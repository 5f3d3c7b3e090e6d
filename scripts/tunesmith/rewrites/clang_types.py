"""libclang's types as ours."""

from typing import Any

from clang.cindex import TypeKind

from tunesmith.rewrites.value_types import AddressSpace, Type
from tunesmith.specs.signature import SCALAR_TYPES

_SPACES: dict[int, AddressSpace] = {
    1: "global",
    2: "local",
    3: "constant",
    4: "private",
    5: "generic",
}
_SCALARS = {"CHAR_S": "char", "SCHAR": "char", "CHAR_U": "uchar"} | {
    name.upper(): name for name in (*SCALAR_TYPES, "bool")
}


def type_of(cursor: Any) -> Type:
    return _converted(cursor.type.get_canonical())


def space_of(type: Any) -> AddressSpace:
    return _SPACES.get(type.get_address_space(), "")


def _converted(whole: Any) -> Type:
    kind, lanes = whole.kind, ""
    if kind == TypeKind.POINTER:
        target = whole.get_pointee()
        return Type("pointer", element=_converted(target), space=space_of(target))
    if kind in (TypeKind.CONSTANTARRAY, TypeKind.INCOMPLETEARRAY):
        element, length = _converted(whole.element_type), max(whole.get_array_size(), 0)
        element = element._replace(name="") if whole.is_volatile_qualified() else element
        return Type("array", element=element, space=space_of(whole), length=length)
    if kind == TypeKind.OCLSAMPLER:
        return Type("sampler")
    if kind.name.startswith("OCLIMAGE"):
        return Type("image")
    if kind == TypeKind.EXTVECTOR:
        kind, lanes = whole.element_type.kind, str(whole.element_count)
    if not (scalar := _SCALARS.get(kind.name)):
        return Type()
    name = "" if whole.is_volatile_qualified() else scalar + lanes
    is_real = scalar in ("half", "float", "double")
    return Type("real" if is_real else "integer", name, whole.get_size(), bool(lanes))
