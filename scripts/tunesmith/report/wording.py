"""How values read in the report. All results are plain text, which the page escapes."""

import json
import math
from collections.abc import Mapping

from tunesmith.rewrites import describe
from tunesmith.specs.recorded import GLOBAL_SIZES, GROUP_SIZES


def is_recorded_size(size: Mapping[str, int]) -> bool:
    return GLOBAL_SIZES[0] in size and GROUP_SIZES[0] in size


def assignments(text: str | None) -> str:
    """A size, from its JSON. That of a recorded launch starts with its grid and work-group."""
    size = json.loads(text or "{}")
    words = []
    if is_recorded_size(size):
        for noun, names in (("grid", GLOBAL_SIZES), ("group", GROUP_SIZES)):
            sides = [size.pop(name) for name in names if name in size]
            words += [f"{noun} {'x'.join(map(str, sides))}"] if any(sides) else []
    return " ".join([*words, *(f"{name}={value}" for name, value in size.items())])


def configuration(text: str | None, is_recorded: bool = False) -> str:
    """A configuration in words, from its JSON."""
    return describe(json.loads(text or "{}"), is_recorded)


def figure(value: float) -> str:
    """Three significant digits, or all before the point, and never an exponent."""
    rounded = float(f"{value:.3g}")
    decimals = max(0, 2 - math.floor(math.log10(rounded))) if 0 < rounded < math.inf else 0
    return f"{value:,.{decimals}f}"


def duration(time_ms: float) -> str:
    if time_ms < 1:
        return f"{figure(time_ms * 1e3)} µs"
    return f"{figure(time_ms)} ms" if time_ms < 1e3 else f"{figure(time_ms / 1e3)} s"


def seconds(time: float) -> str:
    return duration(time * 1e3)


def energy(millijoules: float) -> str:
    if millijoules < 1:
        return f"{figure(millijoules * 1e3)} µJ"
    return f"{figure(millijoules)} mJ" if millijoules < 1e3 else f"{figure(millijoules / 1e3)} J"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shortened(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    return f"{text[:most]}… ({counted(len(text) - most, 'more character')})"
