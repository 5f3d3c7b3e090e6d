"""A kernel's parameters and required work-group size, from clang's cursor."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, Literal

from clang.cindex import CursorKind, PrintingPolicy, PrintingPolicyProperty, TypeKind

from tunesmith.specs.signature import SCALAR_TYPES, Member, Parameter, Signature, ValueType
from tunesmith.syntax import limits

_SCALARS = {
    TypeKind.CHAR_S: "char",
    TypeKind.SCHAR: "char",
    TypeKind.CHAR_U: "uchar",
    TypeKind.UCHAR: "uchar",
    TypeKind.BOOL: "uchar",
    TypeKind.SHORT: "short",
    TypeKind.USHORT: "ushort",
    TypeKind.INT: "int",
    TypeKind.UINT: "uint",
    TypeKind.LONG: "long",
    TypeKind.ULONG: "ulong",
    TypeKind.HALF: "half",
    TypeKind.FLOAT: "float",
    TypeKind.DOUBLE: "double",
}
_ATOMIC = re.compile(r"_Atomic\((unsigned )?(\w+)\)")
_ADDRESS_SPACES: dict[int, Literal["global", "local", "constant"]] = {
    1: "global",
    2: "local",
    3: "constant",
}
_BYTES = ValueType(spelling="void", size=1, scalar="uchar")
_REQUIRED_SIZE = re.compile(r"reqd_work_group_size\((.*?)\)\)\)(?= |$)")


class _UnsupportedError(Exception):
    """No host can fill a value of this type."""


def signature_of(kernel: Any, known: dict[str, Parameter]) -> Signature:
    """`known` gathers the types of one text by their spelling, since asking clang is slow."""
    parameters = []
    for argument in kernel.get_arguments():
        declared = argument.type
        if (spelling := declared.spelling) not in known:
            known[spelling] = _parameter(declared)
        parameters.append(known[spelling].model_copy(update={"name": argument.spelling}))
    return Signature(parameters=tuple(parameters))


def required_local_size(
    kernel: Any, parse_after: Callable[[str], Any]
) -> tuple[int, int, int] | None:
    """`parse_after` gives the cursor of a declaration that it adds to the kernel's text."""
    policy = PrintingPolicy.create(kernel)
    policy.set_property(PrintingPolicyProperty.TerseOutput, True)
    if not (found := _REQUIRED_SIZE.search(kernel.pretty_printed(policy))):
        return None
    if re.fullmatch(r"\d+, \d+, \d+", found[1]):
        x, y, z = map(int, found[1].split(","))
        return x, y, z
    # clang hands the expressions back unevaluated, but does evaluate an enumerator.
    probe = (
        "#define TUNESMITH_SIZE(x, y, z) tunesmith_x = (x), tunesmith_y = (y), tunesmith_z = (z)\n"
        f"enum {{ TUNESMITH_SIZE({found[1]}) }};"
    )
    x, y, z = (each.enum_value for each in parse_after(probe).get_children())
    return x, y, z


def _parameter(declared: Any) -> Parameter:
    actual = declared.get_canonical()
    try:
        if actual.kind in (TypeKind.POINTER, TypeKind.CONSTANTARRAY, TypeKind.INCOMPLETEARRAY):
            target = (
                actual.get_pointee() if actual.kind == TypeKind.POINTER else actual.element_type
            )
            qualified = target if actual.kind == TypeKind.POINTER else actual
            kind = _ADDRESS_SPACES[qualified.get_address_space()]
            value = _BYTES if target.kind == TypeKind.VOID else _value_type(target)
            writable = kind == "global" and not qualified.is_const_qualified()
            return Parameter(name="", kind=kind, type=value, writable=writable)
        if actual.kind == TypeKind.OCLSAMPLER:
            return Parameter(name="", kind="sampler", type=_opaque("sampler_t"))
        if image := re.search(r"\bimage\dd\w*_t\b", actual.spelling):
            writable = "read_only" not in actual.spelling
            return Parameter(name="", kind="image", type=_opaque(image[0]), writable=writable)
        return Parameter(name="", kind="value", type=_value_type(actual))
    except (_UnsupportedError, KeyError):
        return Parameter(name="", kind="unsupported", type=_opaque(declared.spelling))


def _opaque(spelling: str) -> ValueType:
    return ValueType(spelling=spelling, size=0)


def _value_type(actual: Any) -> ValueType:
    size = actual.get_size()
    if size <= 0:
        raise _UnsupportedError
    if actual.kind in (TypeKind.RECORD, TypeKind.CONSTANTARRAY):
        members = tuple(islice(_members(actual, "", 0), limits.MAX_STRUCT_MEMBERS + 1))
        if len(members) > limits.MAX_STRUCT_MEMBERS:
            raise _UnsupportedError
        name = actual.get_declaration().spelling if actual.kind == TypeKind.RECORD else "array"
        spelling = name if name.isidentifier() else "struct"
        return ValueType(spelling=spelling, size=size, members=members)
    if actual.kind == TypeKind.EXTVECTOR:
        scalar, lanes = _scalar(actual.element_type), actual.element_count
        return ValueType(spelling=f"{scalar}{lanes}", size=size, scalar=scalar, lanes=lanes)
    spelling = "bool" if actual.kind == TypeKind.BOOL else _scalar(actual)
    return ValueType(spelling=spelling, size=size, scalar=_scalar(actual))


def _scalar(declared: Any) -> str:
    actual = declared.get_canonical()
    if actual.kind == TypeKind.ENUM:
        return _scalar(actual.get_declaration().enum_type)
    if actual.kind == TypeKind.ATOMIC and (found := _ATOMIC.search(actual.spelling)):
        name = ("u" if found[1] else "") + found[2]  # to a host, it is the plain type
        if name in SCALAR_TYPES:
            return name
    if actual.kind not in _SCALARS:
        raise _UnsupportedError
    return _SCALARS[actual.kind]


def _members(declared: Any, name: str, offset: int) -> Iterator[Member]:
    actual = declared.get_canonical()
    if actual.kind == TypeKind.RECORD:
        fields = list(actual.get_fields())
        if any(field.is_bitfield() for field in fields):
            raise _UnsupportedError
        if actual.get_declaration().kind == CursorKind.UNION_DECL and fields:
            fields = [max(fields, key=lambda field: field.type.get_size())]
        for field in fields:
            own = field.spelling if field.spelling.isidentifier() else ""
            inner = ".".join(filter(None, [name, own]))
            yield from _members(field.type, inner, offset + field.get_field_offsetof() // 8)
    elif actual.kind in (TypeKind.CONSTANTARRAY, TypeKind.EXTVECTOR):
        element, count = actual.element_type.get_canonical(), actual.element_count
        if element.kind in (*_SCALARS, TypeKind.ATOMIC):
            yield Member(
                name=name,
                offset=offset,
                scalar=_scalar(element),
                count=count,
                is_bool=element.kind == TypeKind.BOOL,
            )
        else:
            for index in range(count):
                yield from _members(
                    element, f"{name}[{index}]", offset + index * element.get_size()
                )
    else:
        yield Member(
            name=name, offset=offset, scalar=_scalar(actual), is_bool=actual.kind == TypeKind.BOOL
        )
