"""The extents at which a kernel is launched, and how much memory goes with them."""

import re
from dataclasses import dataclass

from tunesmith.inference.body import Body, factors_of, name_of
from tunesmith.inference.loop_nests import loop_nests
from tunesmith.inference.macros import local_extents, numeric_macros
from tunesmith.inference.scalars import Role, role_of
from tunesmith.rewrites.tree import DeclareShared
from tunesmith.specs.signature import Signature
from tunesmith.specs.spec import Size

AXES = ("x", "y", "z")

# By the number of the data's dimensions: a million items or somewhat fewer, which fill a large
# GPU and take a CPU a few milliseconds. Equal sides make a mistaken axis harmless.
_EXTENTS = {1: 1 << 20, 2: 768, 3: 64}
_LEAST_EXTENT = 16
_MOST_STEPS = 1 << 24  # of innermost loops, in one launch
_MOST_BYTES = 1 << 24  # of one element for each item
_GROUP_SIDES = {0: 1, 1: 64, 2: 8, 3: 4}
_SIZE_ROLES = ("x", "y", "z", "count", "extent")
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
    group = work_group(body, signature)
    if not body.dimensions:
        return Geometry(("16", "16", "16"), "4096", "16", group), {"x": group[0]}
    roles = {each.name: role_of(each, body) for each in signature.parameters}
    sized = {name: role for name, role in roles.items() if role in _SIZE_ROLES}
    rank = _rank(body, signature, sized)
    extent = _extent(body, signature, sized, rank)
    axes = AXES[: body.dimensions]
    size = {axis: -(-extent // side) * side for axis, side in zip(axes, group, strict=True)}
    x, y, z = (*axes, *[f"min(x, {extent})"] * (rank - len(axes)), "1", "1")[:3]
    return Geometry((x, y, z), " * ".join((x, y, z)[:rank]), x, group), size


def _rank(body: Body, signature: Signature, sized: dict[str, Role]) -> int:
    """The data's dimensions. An extent that multiplies an index means a table, even in a line."""
    ranks = [int(each.type.spelling[5]) for each in signature.parameters if each.kind == "image"]
    for pair in body.products:
        for factor, other in (pair, pair[::-1]):
            if name_of(factor) in sized and body.constant(other) is None:
                ranks += [2, *(1 + AXES.index(role) for role in sized.values() if role in AXES)]
        # As in `r * (nq * np)`.
        three = [each for factor in pair for each in factors_of(factor) or [factor]]
        varying = [each for each in three if body.constant(each) is None]
        ranks += [3] * (len(varying) > 2 and sum(name_of(each) in sized for each in varying) > 1)
    return max(body.dimensions, *ranks, 1)


def _extent(body: Body, signature: Signature, sized: dict[str, Role], rank: int) -> int:
    """The largest at which a launch is neither slow on a CPU nor large."""
    nests = loop_nests(body, sized)
    buffers = (each for each in signature.parameters if each.kind == "global")
    widest = max((each.type.size for each in buffers if body.is_per_item(each.name)), default=1)
    extent = _EXTENTS[rank]
    while extent > _LEAST_EXTENT:
        steps = max(trips * extent ** (body.dimensions + power) for trips, power in nests)
        if steps <= _MOST_STEPS and widest * extent**rank <= _MOST_BYTES:
            break
        extent = 1 << (extent - 1).bit_length() - 1  # the next power of two below
    return extent


def stated_geometry(body: Body, signature: Signature, extents: list[str], names: Size) -> Geometry:
    """For a spec that has its own sizes and launch: `extents` is its global size as it ships."""
    x, y, z = (*(each if each.isalnum() else f"({each})" for each in extents), "1", "1")[:3]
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
    return (_likely_side(body)[0],) * dimensions


def group_macro(body: Body) -> str:
    """The macro that seems to be a work-group's side, if any."""
    return _likely_side(body)[1]


def _likely_side(body: Body) -> tuple[int, str]:
    macros = numeric_macros(body)
    named = (word for word in sorted(macros) if word.isupper() and _GROUP_MACRO.fullmatch(word))
    sides = [(macros[word], word) for word in named]
    for array in (name for each in body.tree.find(DeclareShared) for name in each.names):
        row, length = array.type.element, array.type.length
        if array.space == "local" and row and (row.form == "array") == (body.dimensions == 2):
            spelt = (word for word in local_extents(body) if macros.get(word) == length)
            sides.append((length, next(spelt, "")))
    fitting = (
        e for e in sides if e[0].bit_count() == 1 and 1 < e[0] ** body.dimensions <= _MOST_ITEMS
    )
    return next(fitting, (_GROUP_SIDES[body.dimensions], ""))
