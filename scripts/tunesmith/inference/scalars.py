"""What a scalar argument seems to be for, by its name and by how the kernel uses it."""

import re
from collections.abc import Iterator
from typing import Literal

from tunesmith.inference.body import Body
from tunesmith.specs.signature import Parameter

# An axis's extent, the count of all items, another extent, a work-group's extent, or an offset.
Role = Literal["x", "y", "z", "count", "extent", "group", "offset", "other"]

# Tried in order on each of a name's parts: `imageWidth2` has the parts `image` and `width`.
_ROLES: list[tuple[Role, str]] = [
    ("group", r"(?:block|local|group|tile|wg)(?:size|dim|width)\w?"),
    ("other", r"rad|radius|half|border|pad|padding|kernel|filter|window|patch|taps?|khs|hlen"),
    ("other", r"iter\w*|steps?|channels?|ch|item|level|scales?|oct|mode|flags?|[bf]size|nh[xyz]"),
    ("other", r"per(?:wi|item|thread|workitem)"),
    ("offset", r"\w?off(?:s|set)?[xyz]?|start|begin|first|origin|left|top|[xyz]0"),
    ("x", r"\w?width|w|wd|[ni]?cols|columns|(?:n|size|dim|res)x|x(?:size|dim|res)"),
    ("y", r"\w?heig(?:ht|th)|h|ht|n?rows|(?:n|size|dim|res)y|y(?:size|dim|res)"),
    ("z", r"depth|slices|(?:n|size|dim|res)z|z(?:size|dim|res)"),
    ("extent", r"\w*(?:pitch|stride)|ld[a-d]?"),
    ("count", r"\w*(?:size|count|length)|len|num\w*|nb|total|elements|n(?:elem|bin|item|point)\w*"),
]
_WHOLE_NAMES: list[tuple[Role, str]] = [("count", r"n|end"), ("extent", r"[mk]|dim|shape")]
_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LOW = re.compile(r"min\w*|lo|low\w*|black|thr\w*|eps\w*|tol\w*|cutoff")
_HIGH = re.compile(r"max\w*|hi|high\w*|upper|white")


def is_integer(parameter: Parameter) -> bool:
    return parameter.kind == "value" and parameter.type.scalar not in (
        *(None, "half", "float", "double"),
    )


def role_of(parameter: Parameter, body: Body) -> Role:
    if not is_integer(parameter) or parameter.type.scalar in ("char", "uchar"):
        return "other"
    named: Role = next(_roles_by_name(parameter.name), "other")
    if (axis := body.guards.get(parameter.name)) is not None and named != "offset":
        axes: list[Role] = ["x", "y", "z"]
        # `i >= border` looks like a guard too, so a name that says otherwise wins.
        if named != "other" or not any(_roles_by_name(parameter.name)):
            return axes[axis]
    if parameter.name in body.loop_bounds and not any(_roles_by_name(parameter.name)):
        named = "extent"
    if named == "other" and "step" in _parts(parameter.name) and body.is_stride(parameter.name):
        named = "extent"
    if named == "offset" and body.divides_by(parameter.name):
        return "other"
    return named if body.dimensions else "offset" if named == "offset" else "other"


def real_value(parameter: Parameter, position: int) -> float:
    """Positive, and neither 1 nor equal to a neighbour: either would make many kernels idle."""
    parts = _parts(parameter.name)
    if any(map(_LOW.fullmatch, parts)):
        return 0.125
    return 0.875 if any(map(_HIGH.fullmatch, parts)) else 0.75 - position % 8 / 32


def _roles_by_name(name: str) -> Iterator[Role]:
    parts = _parts(name)
    joined = [*parts, *map(str.__add__, parts, parts[1:]), name.lower()]
    for role, pattern in _ROLES:
        # `size_x` is `sizex`, but `n_x` and `half_size` must not end in a looser pattern first.
        if any(re.fullmatch(pattern, part) for part in joined):
            yield role
    yield from (role for role, pattern in _WHOLE_NAMES if re.fullmatch(pattern, "".join(parts)))


def _parts(name: str) -> list[str]:
    return [part.lower() for part in _PART.findall(name)]
