"""The configurations with which a search among rewrites starts. Each suits a kind of kernel.

They are wishes: values that a kernel lacks become the nearest that it has.
"""

import math
from collections.abc import Iterator, Mapping

from tunesmith.specs import rewriting as rw
from tunesmith.specs.problem import Problem
from tunesmith.specs.recorded import GROUP_SIZES

Wish = dict[str, int]

_X, _Y, _ = rw.WORK_GROUP
_ITEMS_X, _ITEMS_Y, _ = rw.ITEMS
_FEW_ITEMS = 4096
_FACTS = {rw.RESTRICT: 1, rw.CONSTANTS: 1, rw.REGISTERS: 1}
_HOISTED = _FACTS | {rw.FULL_UNROLL: 1, rw.PREFETCH: 1, rw.VECTORS: 1}
_JAMMED = _HOISTED | {rw.MERGE: 1}
_COMMON: tuple[Wish, ...] = (
    _HOISTED | {rw.UNROLL: 32, _X: 32, _Y: 4},  # few items with long loops wait for memory
    _JAMMED | {_ITEMS_Y: 4, rw.UNROLL: 4, _X: 128, _Y: 2},  # rows share loads; x stays contiguous
    _FACTS,
    _JAMMED | {_ITEMS_X: 4, rw.STRIDED: 1, rw.UNROLL: 4, _X: 64, _Y: 4},
    _JAMMED | {_ITEMS_X: 2, _ITEMS_Y: 8, rw.STRIDED: 1, rw.UNROLL: 4, _X: 16, _Y: 8},
    _FACTS | {_X: 256, _Y: 1},
    {_X: 256, _Y: 1},
    _HOISTED | {rw.SWAP: 1, rw.UNROLL: 8, _X: 32, _Y: 4},
    _JAMMED | {_ITEMS_X: 4, _ITEMS_Y: 4, rw.UNROLL: 8, _X: 16, _Y: 8},
    _HOISTED | {rw.UNROLL: 64, _X: 8, _Y: 8},
    {_X: 32, _Y: 4},
    _FACTS | {_ITEMS_X: 8, rw.UNROLL: 4, _X: 16, _Y: 4},
    _JAMMED | {_ITEMS_Y: 2, rw.UNROLL: 16, _X: 128, _Y: 1},
)
# Some compilers reorder a sum whose length they know, which changes its bits. These hide it.
CAUTIOUS: tuple[Wish, ...] = (
    {_X: 32, _Y: 4},
    {rw.MERGE: 1, _ITEMS_X: 4, rw.STRIDED: 1, _X: 16, _Y: 4},
    {rw.RESTRICT: 1, _X: 32, _Y: 4},
    {rw.RESTRICT: 1, rw.SPREAD: 128, _X: 256, _Y: 1},
)


def openings_for(problem: Problem, size: Mapping[str, int]) -> Iterator[Wish]:
    """The likeliest first."""
    offered, rewriting = problem.spec.parameters, problem.spec.rewriting
    assert rewriting
    own = {n: size[g] for n, g in zip(rw.WORK_GROUP, GROUP_SIZES, strict=True) if size.get(g)}
    if rw.REGROUP in offered:
        yield from _for_regrouping()
        return
    if rw.SPREAD in offered:
        yield _HOISTED | {rw.SPREAD: 2048, rw.UNROLL: 16, _X: 512, _Y: 1}
        yield _HOISTED | {rw.SPREAD: 128, rw.UNROLL: 4, _X: 256, _Y: 1}
    if rw.GLOBAL_IDS in offered:
        yield from _for_global_ids(own, may_swap=rw.SWAP in offered)
        return
    if any(each.kind == "image" for each in problem.signatures[problem.spec.kernel].parameters):
        yield _JAMMED | {_ITEMS_X: 4, _ITEMS_Y: 4, _X: 32, _Y: 4}  # neighbours share pixels
    yield _COMMON[0]
    if (
        math.prod(each.value(problem.spec.baseline | {**size}) for each in rewriting.grid)
        <= _FEW_ITEMS
    ):
        yield _HOISTED | {rw.UNROLL: 32, _X: 8, _Y: 1}  # small groups reach more of the device
    yield from _COMMON[1:]


def _for_global_ids(own: Wish, may_swap: bool) -> Iterator[Wish]:
    """Its author chose its group. Either axis may be contiguous, and any may share loads."""
    yield _HOISTED | {rw.UNROLL: 4}
    groups = [own]
    if may_swap and own:
        groups.insert(0, own | {rw.SWAP: 1, _X: own[_Y], _Y: own[_X]})
        yield _HOISTED | groups[0] | {rw.UNROLL: 4}
    for group in groups:
        jammed = _JAMMED | group | {rw.STRIDED: len(rw.ITEMS), rw.FIXED_GROUP: 1}
        yield from (jammed | {name: 2, rw.UNROLL: 4} for name in rw.ITEMS)
    yield from (_FACTS, _COMMON[0], {_X: 256, _Y: 1})


def _for_regrouping() -> Iterator[Wish]:
    yield {_X: 256, _Y: 256}
    yield _HOISTED | {_X: 128, _Y: 128, rw.FIXED_GROUP: 1}
    yield _FACTS | {rw.FIXED_GROUP: 1}
    yield {rw.RESTRICT: 1, rw.FIXED_GROUP: 1}
    yield {_X: 64, _Y: 64}
    yield {_X: 16, _Y: 16}
    yield _HOISTED | {rw.UNROLL: 8}
