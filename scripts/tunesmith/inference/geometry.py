"""The extents at which a kernel is launched, and how much memory goes with them."""

import re
from dataclasses import dataclass

from tunesmith.inference.body import Body
from tunesmith.inference.scalars import Role, role_of
from tunesmith.specs.signature import Signature
from tunesmith.specs.spec import Size

AXES = ("x", "y", "z")

# By the number of the data's dimensions: a million items or somewhat fewer, which fill a large
# GPU and take a CPU a few milliseconds. Equal sides make a mistaken axis harmless.
_EXTENTS = {1: 1 << 20, 2: 768, 3: 64}
_EXTENTS_WITH_LOOP = {1: 2048, 2: 256, 3: 32}  # where each item walks along a whole extent
_GROUP_SIDES = {0: 1, 1: 64, 2: 8, 3: 4}
_SIZE_ROLES = ("x", "y", "z", "count", "extent")
_LOCAL_ARRAY = re.compile(r"\b(?:__)?local\s[^;(){}=]*?\[\s*(\w+)\s*\](?:\s*\[\s*(\w+)\s*\])?")
_GROUP_MACRO = re.compile(r"(?i)(?:work_?group|wg|block|tile|local|group)_?(?:size|dim|width)?")
_MOST_ITEMS = 256  # in a guessed work-group


@dataclass(frozen=True)
class Geometry:
    """Expressions over a spec's sizes."""

    sides: tuple[str, str, str]  # the data's extents, also along axes that the launch lacks
    items: str  # the data's elements
    count: str  # what an argument such as `n` is given
    group: tuple[int, ...]  # a work-group size for a kernel that cares

    def value_for(self, role: Role) -> str:
        named = dict(zip(AXES, self.sides, strict=True))
        rest = {"count": self.count, "extent": self.sides[0], "group": str(self.group[0])}
        return (named | rest | {"offset": "0"}).get(role, "1")


def own_geometry(body: Body, signature: Signature) -> tuple[Geometry, Size]:
    """For sizes named x, y and z that are the global size. Also the size to measure."""
    dimensions, group = max(body.dimensions, 1), work_group(body, signature)
    roles = {each.name: role_of(each, body) for each in signature.parameters}
    sized = {name: role for name, role in roles.items() if role in _SIZE_ROLES}
    loops = bool(sized.keys() & body.loop_bounds)
    # Two extents that are multiplied mean a table, even if the launch is a line.
    factors = "|".join(sized) or "(?!)"
    product = re.search(rf"\*\s*(?:{factors})\b|\b(?:{factors})\s*\*|\bm(?:ad|ul)24\b", body.text)
    rank = max(
        dimensions,
        2 if product and sized else 1,
        *(1 + AXES.index(role) for role in sized.values() if role in AXES and product),
        *(int(each.type.spelling[5]) for each in signature.parameters if each.kind == "image"),
    )
    extent = _EXTENTS[rank]
    if loops:
        extent = min(extent, _EXTENTS_WITH_LOOP[dimensions])
    axes = AXES[:dimensions]
    size = {axis: -(-extent // side) * side for axis, side in zip(axes, group, strict=True)}
    if not body.dimensions:
        size = {"x": group[0]}
    x, y, z = (*axes, *[f"min(x, {extent})"] * 2)[:3]
    if rank == dimensions == 1:
        y = z = "1"
    items = " * ".join((x, y, z)[:rank])
    if not body.dimensions:
        x, y, z, items = "16", "16", "16", "4096"
    return Geometry((x, y, z), items, x, group), size


def stated_geometry(body: Body, signature: Signature, extents: list[str], names: Size) -> Geometry:
    """For a spec that has its own sizes and launch: `extents` is its global size as it ships."""
    x, y, z = (*(f"({each})" for each in extents), "1", "1")[:3]
    pairs = [f"{a} * {b}" for index, a in enumerate(names) for b in [*names][:index]]
    reaches = [" * ".join((x, y, z)[: len(extents)]), *(pairs or names)]
    items = f"max({', '.join(reaches)})" if len(reaches) > 1 else reaches[0]
    count = next(iter(names)) if len(names) == 1 else x
    return Geometry((x, y, z), items, count, work_group(body, signature))


def work_group(body: Body, signature: Signature) -> tuple[int, ...]:
    """The size that the kernel asks for or seems written for, or else a common one."""
    dimensions = max(body.dimensions, 1)
    if required := signature.required_local_size:
        return required[:dimensions]
    words = [word for word in sorted(body.words) if word.isupper() and _GROUP_MACRO.fullmatch(word)]
    shapes = [(inner, outer) for outer, inner in _LOCAL_ARRAY.findall(body.text)]
    words += [inner or outer for inner, outer in shapes if bool(inner) == (dimensions == 2)]
    for side in filter(None, map(body.constant, words)):
        if body.dimensions and side & (side - 1) == 0 and 1 < side**dimensions <= _MOST_ITEMS:
            return (side,) * dimensions
    return (_GROUP_SIDES[body.dimensions],) * dimensions
