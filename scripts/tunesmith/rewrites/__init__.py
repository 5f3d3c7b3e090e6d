"""Rewrites of a kernel's text that keep its results, offered to the search as parameters.

`offer` adds the parameters, and `text_of` gives each configuration's program. libclang is loaded
only when a kernel is really read.
"""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from tunesmith.expressions import Value
from tunesmith.rewrites.wording import describe, file_stem
from tunesmith.specs.problem import Problem
from tunesmith.specs.rewriting import NEUTRAL, WORK_GROUP, Assumptions, Reach, reach_of
from tunesmith.specs.space import Space

if TYPE_CHECKING:
    from tunesmith.rewrites.search import RewriteSearch

__all__ = ["assumptions", "describe", "file_stem", "offer", "promises_of", "search_for", "text_of"]

_FEW_CHOICES = 32


class Promises(NamedTuple):
    """What the checks may take for granted of a configuration's rewrites."""

    keeps_bits: bool = (
        True  # its text does the same arithmetic; a compiler may still round otherwise
    )
    adds_synchronisation: bool = False  # its work-items meet otherwise than the original's
    is_proven: bool = True  # under its assumptions; or else only runs can confirm it


def offer(problem: Problem) -> Problem:
    """With a parameter for each rewrite whose precondition the kernel meets."""
    from tunesmith.rewrites.space import with_rewrites

    return with_rewrites(problem)


def promises_of(parameters: Mapping[str, object]) -> Promises:
    if reach_of(parameters) == Reach.ANY_LAUNCH:
        return Promises()
    from tunesmith.rewrites.catalog import REWRITES

    used = [each for each in REWRITES if each.is_on(parameters)]
    return Promises(
        keeps_bits=all(each.keeps_bits for each in used),
        adds_synchronisation=any(each.adds_synchronisation for each in used),
        is_proven=all(each.is_proven for each in used),
    )


def text_of(problem: Problem, parameters: Mapping[str, Value], size: Mapping[str, int]) -> str:
    """The program to build. The kernel keeps its name and its arguments."""
    if not _is_rewritten(problem, parameters):
        return problem.code
    from tunesmith.rewrites.rendering import render

    return render(problem, parameters, size).text


def assumptions(
    problem: Problem, parameters: Mapping[str, Value], size: Mapping[str, int]
) -> Assumptions:
    """What a launch must meet for that program to do what the original does."""
    if not _is_rewritten(problem, parameters):
        return Assumptions()
    from tunesmith.rewrites.rendering import render

    return render(problem, parameters, size).assumptions


def search_for(problem: Problem, space: Space, size: Mapping[str, int]) -> "RewriteSearch | None":
    """A search that knows the rewrites, unless the kernel's own parameters give many choices."""
    own = {*space.names} - {*NEUTRAL, *WORK_GROUP}
    choices = math.prod(len(space.parameters[name]) for name in own)
    if not problem.spec.rewriting or choices > _FEW_CHOICES:
        return None
    from tunesmith.rewrites.moves import Moves
    from tunesmith.rewrites.search import RewriteSearch

    return RewriteSearch(Moves(problem, space, size))


def _is_rewritten(problem: Problem, parameters: Mapping[str, Value]) -> bool:
    return bool(problem.spec.rewriting) and reach_of(parameters) != Reach.ANY_LAUNCH
