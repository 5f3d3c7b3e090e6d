"""The words of OpenCL C by which a work-item learns of its work-group, or meets others."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple


class Habit(NamedTuple):
    """Something that a kernel may do, by which its result can depend on its work-groups."""

    phrase: str  # to follow "it"
    pattern: str  # of the words that show it
    stems: str = ""  # those that `##` might assemble; one that ends in `_` starts many
    synchronises: bool = False  # work-items may see each other's stores because of it


FIXED_SIZE = Habit(
    "fixes its work-group size",
    r"\w*(?:reqd|max|flat)_(?:work|sub)_group_size\w*|(?:__)?kernel_exec",
    "reqd_work_group_size",
)
BARRIERS = Habit(
    "has barriers",
    r"(?!sub_group)\w*barrier|\w*mem_fence|atomic_work_item_fence",
    "barrier mem_fence",
    synchronises=True,
)
LOCAL_MEMORY = Habit("uses local memory", r"(?:__)?local|address_space", "local __local")
GROUP_PLACE = Habit(
    "asks for its place in a work-group",
    r"get_(?:local_\w+|enqueued_local_size|group_\w+|num_groups)",
    "get_local_ get_group_id get_num_groups get_enqueued_local_size",
)
COLLECTIVES = Habit(
    "uses sub-group or work-group functions",
    r"\w*sub_group\w*|(?:async_)?work_group_(?!size_hint)\w*|wait_group_events",
    "sub_group_ work_group_ get_sub_group_ async_work_group_",
    synchronises=True,
)
INTRINSICS = Habit(
    "uses a compiler's own functions, which may tell work-groups apart",
    r"(?:__)?asm(?:__)?|__(?:builtin_(?:amdgcn|r600|IB)|nvvm|spirv|ockl)_\w+|arm_get_core_id",
    synchronises=True,
)
PRINTING = Habit("prints, in an order that the work-groups decide", r"printf", "printf")
ENQUEUEING = Habit("starts other kernels", r"enqueue_kernel", synchronises=True)
ATOMICS = Habit(
    "has atomics whose order can matter",
    r"atom(?:ic)?_\w*|__(?:sync|(?:c11_|opencl_)?atomic)_\w+",
    "atomic_ atom_",
    synchronises=True,
)
HABITS = (
    *(FIXED_SIZE, BARRIERS, LOCAL_MEMORY, GROUP_PLACE, COLLECTIVES),
    *(INTRINSICS, PRINTING, ENQUEUEING, ATOMICS),
)

GLOBAL_QUERIES = frozenset({"get_global_id", "get_global_size", "get_global_offset"})
GROUP_QUERIES = frozenset({"get_local_id", "get_local_size", "get_group_id", "get_num_groups"})
IDS = frozenset({"get_global_id", "get_local_id", "get_group_id"})

_READS = re.compile(r"vload\w*|read_image\w+|get_image_\w+")
_OTHER_EFFECTS = re.compile(r"__\w+|\w*(?:_image|_pipe|clock)\w*")


@lru_cache(maxsize=1 << 14)
def habit_of(word: str) -> Habit | None:
    return next((each for each in HABITS if re.fullmatch(each.pattern, word)), None)


def habits_in(words: Iterable[str]) -> dict[Habit, str]:
    """Each with the first word that shows it, in the order of `HABITS`."""
    found = {habit_of(word): word for word in sorted(words, reverse=True)}
    return {each: found[each] for each in HABITS if each in found}


def synchronises(words: Iterable[str]) -> bool:
    """Whether work-items may talk to each other through memory."""
    return any(word == "volatile" or _synchronises(word) for word in words)


def is_barrier(name: str) -> bool:
    return name in ("barrier", "work_group_barrier")


def kind_of_call(name: str, takes_memory: bool) -> Literal["math", "read", "effect"]:
    """What a built-in function does to memory."""
    if _READS.fullmatch(name):
        return "read"
    has_effect = takes_memory or _synchronises(name) or _OTHER_EFFECTS.fullmatch(name)
    return "effect" if has_effect else "math"


def _synchronises(word: str) -> bool:
    habit = habit_of(word)
    return bool(habit and habit.synchronises)
