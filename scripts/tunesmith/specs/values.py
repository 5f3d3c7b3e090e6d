"""The values that a parameter may take, and how the compiler is told of one."""

import math
import numbers
import re
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Annotated, Any

from pydantic import BeforeValidator

from tunesmith.documents import suggestion
from tunesmith.expressions import LIMIT, Value, code_of

MAX_VALUES = 100_000

_RANGE_KEYS = ("from", "to", "step", "times")
# Each would reach the compiler as one text. Within a list, `8,8,1` may be meant so.
_MEANT_AS_SEVERAL = re.compile(r"(range|list)\(.*|[\d.]+[,;: -][\d.,;: -]*")
_NO_VALUE = re.compile(r"\d*\.\.+\d*|\d+( +\d+)+")
_HOW_TO_LIST = "write a list as `[1, 2, 4]`, or a range as `{from: 1, to: 8}`"


def parameter_value(given: Any) -> Value:
    if isinstance(given, str):
        return _from_text(given)
    if hasattr(given, "item"):  # a NumPy scalar
        given = given.item()
    if isinstance(given, numbers.Integral):
        # As a decimal, such a number would be a `long` and no `uint`.
        if re.match("0[xX]", str(given)) and 1 << 31 <= int(given) < 1 << 32:
            return str(given)
        if abs(int(given)) >= LIMIT:
            raise ValueError(f"{given} is too large; put it in quotes with a suffix, as in '1UL'")
        return int(given)
    if isinstance(given, float) and math.isfinite(given):
        return float(given)
    raise ValueError(f"a value is a number, a Boolean or one line of text, not {given!r:.40}")


def parameter_values(given: Any) -> tuple[Value, ...]:
    if isinstance(given, Mapping):
        given = _expanded(given)
    elif isinstance(given, str) and _MEANT_AS_SEVERAL.fullmatch(given):
        raise ValueError(f"`{given:.60}` would be one value; {_HOW_TO_LIST}")
    elif isinstance(given, str) or not isinstance(given, Iterable):
        given = [given]
    given = list(islice(given, MAX_VALUES + 1))
    if not 0 < len(given) <= MAX_VALUES:
        raise ValueError(f"give at least 1 value, and at most {MAX_VALUES}")
    by_code: dict[int, Value] = {}
    for value in map(parameter_value, given):
        by_code.setdefault(code_of(value), value)
    return tuple(by_code.values())


def macro_text(value: Value) -> str:
    """Free of spaces, since drivers differ in how they quote an option: a comment is a space."""
    return "/**/".join(str(value).split())


def _from_text(text: str) -> Value:
    if re.fullmatch(r"[-+]?0\d+", text):
        raise ValueError(f"`{text}` would be octal in C; write it without the leading zero")
    if _NO_VALUE.fullmatch(text):
        raise ValueError(f"`{text:.60}` would be one value; {_HOW_TO_LIST}")
    if re.fullmatch(r"[-+]?\d+", text):
        return parameter_value(int(text))
    if not (text.isascii() and text.isprintable()) or re.search(r"""["'\\]|//|/\*""", text):
        raise ValueError("a text value is one line of ASCII, without quotes, `\\` or comments")
    return text.strip()


def _expanded(bounds: Mapping[str, Any]) -> range | list[int]:
    """Both ends count."""
    for key in bounds.keys() - {*_RANGE_KEYS}:
        raise ValueError(f"a range has no key `{key}`; {suggestion(str(key), _RANGE_KEYS)}")
    is_whole = all(isinstance(each, int) and abs(each) < LIMIT for each in bounds.values())
    if not (is_whole and {"from", "to"} <= bounds.keys()) or len(bounds) > 3:
        raise ValueError(
            "write a range of integers as `{from: 1, to: 8}`, with `step: 2` or `times: 2` "
            "if you like; list reals one by one"
        )
    first, last, step, factor = (bounds.get(key) for key in _RANGE_KEYS)
    assert first is not None and last is not None
    if factor is None:
        if step is not None and step < 1:
            raise ValueError("`step` must be at least 1")
        return range(first, last + 1, step or 1)
    if first < 1 or factor < 2:
        raise ValueError("with `times`, `from` must be at least 1, and `times` at least 2")
    return [value for power in range(62) if (value := first * factor**power) <= last]


ParameterValue = Annotated[Value, BeforeValidator(parameter_value)]
Values = Annotated[tuple[Value, ...], BeforeValidator(parameter_values)]
