"""Rewrites of a kernel's text that keep its results, offered to the search as parameters.

`offer` adds the parameters, and `text_of` gives each configuration's program. libclang is loaded
only when a kernel is really read.
"""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

from tunesmith.expressions import Value
from tunesmith.rewrites.wording import describe, file_stem
from tunesmith.specs.problem import Problem
from tunesmith.specs.rewriting import NEUTRAL, WORK_GROUP, Assumptions, Reach, reach_of
from tunesmith.specs.space import Space

if TYPE_CHECKING:
    from tunesmith.rewrites.search import RewriteSearch

__all__ = ["assumptions", "describe", "file_stem", "offer", "search_for", "text_of"]

_FEW_CHOICES = 32


def offer(problem: Problem, is_indifferent: bool = False) -> Problem:
    """With a parameter for each rewrite whose precondition the kernel meets.

    `is_indifferent` says that its result cannot depend on the size of its work-groups.
    """
    from tunesmith.rewrites.space import with_rewrites

    return with_rewrites(problem, is_indifferent)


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
