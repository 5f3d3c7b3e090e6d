"""Reals and text as integers, so that the one integer evaluator can compare them.

A code depends on the value alone. The codes of reals keep their order.
"""

import hashlib
import re
import struct
from typing import TypeAlias

Value: TypeAlias = int | float | str  # of a parameter. A Boolean is 1 or 0

_HEXADECIMAL = re.compile(r"0[xX][0-9a-fA-F]{1,15}")


class RealCode(int):
    """Marks a literal in a parsed expression, as does `TextCode`."""


class TextCode(int):
    pass


def code_of(value: Value) -> int:
    if isinstance(value, float):
        magnitude = int.from_bytes(struct.pack(">d", abs(value))) >> 2
        return RealCode(-magnitude if value < 0 else magnitude)
    if not isinstance(value, str):
        return value
    if _HEXADECIMAL.fullmatch(value):
        return int(value, 16)
    hashed = hashlib.sha256(" ".join(value.split()).encode()).digest()
    return TextCode(1 << 50 | int.from_bytes(hashed[:6]))


def is_integer(value: Value) -> bool:
    return not isinstance(code_of(value), RealCode | TextCode)


def number_in(value: Value) -> int | float:
    """Also of a text such as `0.5f`. Raises ValueError if it spells no number."""
    return code_of(value) if is_integer(value) else float(str(value).rstrip("fFhH"))
