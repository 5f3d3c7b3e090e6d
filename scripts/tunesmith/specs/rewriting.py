"""Which rewrites a kernel is offered, and what a rewritten kernel assumes of a launch."""

from collections.abc import Mapping
from enum import IntEnum

from tunesmith.documents import Model
from tunesmith.expressions import Expression
from tunesmith.specs.replacement import REPLACEMENT, is_replacement_parameter

METHOD = 2  # raise it whenever the same parameters come to give another text

# The parameters that choose a work-group size. All 0: the program's own, or else the driver's.
WORK_GROUP = ("LOCAL_X", "LOCAL_Y", "LOCAL_Z")

RESTRICT = "RW_RESTRICT"
CONSTANTS = "RW_CONSTANTS"
FIXED_GROUP = "RW_FIXED_GROUP"
REGISTERS = "RW_REGISTERS"
UNROLL = "RW_UNROLL"
PREFETCH = "RW_PREFETCH"
VECTORS = "RW_VECTORS"
ITEMS = ("RW_ITEMS_X", "RW_ITEMS_Y", "RW_ITEMS_Z")
STRIDED = "RW_STRIDED"
MERGE = "RW_MERGE"
SWAP = "RW_SWAP"
PAD = "RW_PAD"
RELAXED = "RW_RELAXED"
FULL_UNROLL = "RW_FULL_UNROLL"
GLOBAL_IDS = "RW_GLOBAL_IDS"
SPREAD = "RW_SPREAD"
REGROUP = "RW_REGROUP"

# The value of each parameter that leaves the kernel as it was written.
NEUTRAL = {
    **dict.fromkeys((RESTRICT, CONSTANTS, FIXED_GROUP, REGISTERS, PREFETCH, VECTORS), 0),
    **dict.fromkeys((UNROLL, *ITEMS), 1),
    **dict.fromkeys((STRIDED, MERGE, SWAP, PAD, RELAXED), 0),
    **dict.fromkeys((FULL_UNROLL, GLOBAL_IDS, SPREAD, REGROUP), 0),
}


class Reach(IntEnum):
    """Which launches a configuration can serve. A shortlist keeps the best of each."""

    ANY_LAUNCH = 0  # the kernel as it was written
    ANY_SIZE = 1  # rewritten, with no value built in
    THESE_VALUES = 2


def reach_of(parameters: Mapping[str, object]) -> Reach:
    if parameters.get(CONSTANTS) or parameters.get(REPLACEMENT):
        return Reach.THESE_VALUES
    is_plain = all(parameters.get(name, value) == value for name, value in NEUTRAL.items())
    return Reach.ANY_LAUNCH if is_plain else Reach.ANY_SIZE


def is_rewritten(parameters: Mapping[str, object]) -> bool:
    """By rewrites, as against replaced or left as it was written."""
    return reach_of(parameters) != Reach.ANY_LAUNCH and not parameters.get(REPLACEMENT)


def is_ours(name: str) -> bool:
    """Whether a parameter chooses a rewrite or a replacement, so that the kernel never sees it."""
    return name in NEUTRAL or is_replacement_parameter(name)


class Rewriting(Model):
    """What the rewrites of one kernel may rely on. It is part of the problem's version."""

    method: int
    separate: tuple[str, ...] = ()  # the buffers that overlapped no other argument
    constants: tuple[str, ...] = ()  # the scalars and sizes that may be built in
    grid: tuple[Expression, ...] = ()  # the global size, before any rewrite
    guards: tuple[str, ...] = ()  # by axis, a scalar from which on no item stores, or else ""


class Assumptions(Model):
    """What a launch must meet, beside the spec's constraints. Arguments count from 0."""

    disjoint: tuple[tuple[int, int], ...] = ()  # pairs of arguments that share no memory
    aligned: dict[int, int] = {}  # a buffer's address is a multiple of so many bytes
    scalars: dict[int, str] = {}  # an argument's bytes, in hexadecimal
    sizes: dict[str, int] = {}
    no_offset: bool = False  # the caller's grid starts at 0; the launch may get an offset of ours

    def __bool__(self) -> bool:
        return any(value for _, value in self)
