"""Apply a configuration's rewrites in order, and gather what they assume."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from tunesmith.expressions import Value
from tunesmith.rewrites.catalog import REWRITES
from tunesmith.rewrites.original import has_one_text, original_of
from tunesmith.rewrites.printing import program_text
from tunesmith.rewrites.rewrite import Draft, Rewrite
from tunesmith.rewrites.tree import NotRewritable
from tunesmith.rewrites.work_groups import has_work_group_parameters
from tunesmith.specs.problem import Problem
from tunesmith.specs.rewriting import NEUTRAL, WORK_GROUP, Assumptions

_Step = tuple[Rewrite, tuple[tuple[str, int], ...]]  # with the values that its text depends on


class Rewritten(NamedTuple):
    text: str
    assumptions: Assumptions


@dataclass(frozen=True)
class _Start:
    """Equal where the same rewrites give the same text."""

    version: str
    values: tuple[tuple[str, Value], ...]
    problem: Problem = field(compare=False)


def render(problem: Problem, parameters: Mapping[str, Value], size: Mapping[str, int]) -> Rewritten:
    ours = NEUTRAL | dict.fromkeys(WORK_GROUP if has_work_group_parameters(problem) else (), 0)
    chosen = {name: int(parameters.get(name, value)) for name, value in ours.items()}
    own = {name: value for name, value in {**size, **parameters}.items() if name not in ours}
    steps = tuple(
        (each, tuple((name, chosen.get(name, 0)) for name in (*each.parameters, *each.reads)))
        for each in REWRITES
        if each.is_on(chosen)
    )
    try:
        return _rendered(_Start(problem.version, tuple(sorted(own.items())), problem), steps)
    except NotRewritable:
        if not has_one_text(problem):  # then the launch is never changed
            return Rewritten(problem.code, Assumptions())
        raise


@lru_cache(maxsize=512)
def _rendered(start: _Start, steps: tuple[_Step, ...]) -> Rewritten:
    draft = _draft(start, steps)
    for rewrite, chosen in reversed(steps):
        draft = rewrite.finish(draft, dict(chosen))
    return Rewritten(program_text(draft.kernel), draft.assumed)


@lru_cache(maxsize=64)
def _draft(start: _Start, steps: tuple[_Step, ...]) -> Draft:
    """Most configurations start as another one did."""
    if steps:
        rewrite, chosen = steps[-1]
        return rewrite.apply(_draft(start, steps[:-1]), dict(chosen))
    values = dict(start.values)
    size = {name: int(values[name]) for name in start.problem.spec.size_names if name in values}
    original = original_of(start.problem, values, size)
    return Draft(original, values, original.kernel, original.rewriting.grid)
