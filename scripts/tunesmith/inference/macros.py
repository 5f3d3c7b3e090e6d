"""The `#ifndef` macros of a kernel that look like tuning parameters, and values to try."""

import re

from tunesmith.inference.body import Body

_DEFAULT = re.compile(
    r"#\s*if(?:ndef\s+|\s*!\s*defined[\s(]+)(\w+)[\s)]*#\s*define\s+\1[ \t(]+(\d{1,9})[uU)\s]*?\n"
)
_TUNABLE_PART = re.compile(
    r"(?:TILE|BLOCK|BLK|GROUP|WORK|WG|LOCAL|UNROLL|VEC|CHUNK|PAD|THREAD|ITEM|PREFETCH|CACHE)\w*"
    r"|USE|PER|WPT|VW|[TBL]S[XYZMNK]?|L[XYZ]|LWS|LSIZE"
)
_SWITCH_PART = re.compile(r"USE|PAD\w*|PREFETCH|CACHE")
_MOST_STEPS = 2  # doublings and halvings


def default_macros(body: Body) -> dict[str, int]:
    """Those that a host may override with -D, and that the code goes on to use."""
    found = {name: int(value) for name, value in _DEFAULT.findall(body.text + "\n")}
    return {name: value for name, value in found.items() if _uses(body, name) > 2}


def tunable_macros(body: Body) -> dict[str, list[int]]:
    """A macro such as RADIUS changes the result, so only a telling name or use counts."""
    return {
        name: _values(body, name, value)
        for name, value in default_macros(body).items()
        if any(map(_TUNABLE_PART.fullmatch, name.upper().split("_")))
        or re.search(
            rf"(?:#\s*pragma\s+unroll|reqd_work_group_size\s*\()[^)\n]*\b{name}\b", body.text
        )
    }


def _values(body: Body, name: str, default: int) -> list[int]:
    tests = len(re.findall(rf"#\s*(?:el)?if[\s(!]+{name}[\s)]*\n", body.text))
    is_named_so = any(map(_SWITCH_PART.fullmatch, name.upper().split("_")))
    if default == 0 or (default == 1 and (is_named_so or tests + 2 == _uses(body, name))):
        return [0, 1]
    halved = [default >> step for step in range(_MOST_STEPS, 0, -1) if default % (1 << step) == 0]
    return [*halved, *(default << step for step in range(_MOST_STEPS + 1 + (default == 1)))]


def _uses(body: Body, name: str) -> int:
    return len(re.findall(rf"\b{name}\b", body.text))
