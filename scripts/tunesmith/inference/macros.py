"""The macros of a kernel that look like tuning parameters, and values to try."""

import re
from collections.abc import Iterator
from itertools import pairwise

from tunesmith.inference.body import Body
from tunesmith.rewrites.directives import Line

_TUNABLE_PART = re.compile(
    r"(?:TILE|BLOCK|BLK|GROUP|WORK|WG|LOCAL|UNROLL|VEC|CHUNK|PAD|THREAD|ITEM|PREFETCH|CACHE)\w*"
    r"|USE|PER|WPT|VW|[TBL]S[XYZMNK]?|L[XYZ]|LWS|LSIZE"
)
_SWITCH_PART = re.compile(r"USE|PAD\w*|PREFETCH|CACHE")
_MOST_STEPS = 2  # doublings and halvings
_MOST_DIGITS = 9


def numeric_macros(body: Body) -> dict[str, int]:
    """Those that are one whole number, each with its first value."""
    numbers = ((line.macro, _number_defined_by(line)) for line in reversed(body.lines))
    return {name: value for name, value in numbers if value is not None}


def default_macros(body: Body) -> dict[str, int]:
    """Those that a host may override with -D, and that the code goes on to use."""
    found = {}
    for test, line in pairwise(body.lines):
        value, name = _number_defined_by(line), line.macro
        tokens = [each for each in test.condition.replace("(", " ").split() if each != ")"]
        is_default = test.verb.startswith("if") and "".join(tokens).rstrip(")") == f"!defined{name}"
        if value is not None and is_default and _uses(body, name) > 2:
            found[name] = value
    return found


def tunable_macros(body: Body) -> dict[str, list[int]]:
    """A macro such as RADIUS changes the result, so only a telling name or use counts."""
    hints = (line for line in body.lines if line.verb == "pragma" and "unroll" in line.words)
    telling = {*required_sides(body), *(word for line in hints for word in line.words)}
    return {
        name: _values(body, name, value)
        for name, value in default_macros(body).items()
        if name in telling or any(map(_TUNABLE_PART.fullmatch, name.upper().split("_")))
    }


def required_sides(body: Body) -> list[str]:
    """The arguments of `reqd_work_group_size`, as they are written."""
    text = " ".join(line.rest for line in body.lines)
    inside = text.partition("reqd_work_group_size (")[2].partition(")")[0]
    return [each.strip() for each in inside.split(",") if each]


def local_extents(body: Body) -> Iterator[str]:
    """The words that stand alone in square brackets, in the lines that declare local memory."""
    for line in body.lines:
        tokens = line.rest.split() if {"local", "__local"} & {*line.words} else []
        yield from (word for mark, word in pairwise(tokens) if mark == "[")


def _number_defined_by(line: Line) -> int | None:
    digits = "".join(line.rest.split()[1:]).strip("()").rstrip("uUlL")
    is_plain = line.verb == "define" and line.rest.startswith(f"{line.macro} ")
    return int(digits) if is_plain and digits.isdecimal() and len(digits) <= _MOST_DIGITS else None


def _values(body: Body, name: str, default: int) -> list[int]:
    tests = sum(
        line.verb in ("if", "elif") and line.rest.strip("(!) ") == name for line in body.lines
    )
    is_named_so = any(map(_SWITCH_PART.fullmatch, name.upper().split("_")))
    if default == 0 or (default == 1 and (is_named_so or tests + 2 == _uses(body, name))):
        return [0, 1]
    halved = [default >> step for step in range(_MOST_STEPS, 0, -1) if default % (1 << step) == 0]
    return [*halved, *(default << step for step in range(_MOST_STEPS + 1 + (default == 1)))]


def _uses(body: Body, name: str) -> int:
    return sum(line.words.count(name) for line in body.lines)
