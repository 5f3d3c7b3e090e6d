"""Twins are configurations with the same code, grids and arguments. One is launched for all."""

from collections.abc import Hashable, Mapping
from dataclasses import replace

from tunesmith.digests import canonical_json
from tunesmith.expressions import Expression
from tunesmith.outcomes import Outcome
from tunesmith.specs.bindings import bindings_of, extents_of, offset_of
from tunesmith.specs.problem import Problem
from tunesmith.specs.replacement import REPLACEMENT
from tunesmith.storage.journal import Trial
from tunesmith.tuning.building.programs import Candidate

_SAME_CODE = "not launched: it has the same code and launch as "


class Twins:
    """Both methods raise ExpressionError where a grid has no value."""

    def __init__(self, problem: Problem, size: Mapping[str, int]) -> None:
        self._launches, self._size = problem.launches, size
        named = {*problem.input_parameters, REPLACEMENT}  # each is checked on its own terms
        for binding in (b for launch in problem.launches for b in bindings_of(problem, launch)):
            argument = binding.argument
            for given in (argument.count, argument.value, *(argument.shape or ())):
                named |= given.names if isinstance(given, Expression) else set()
            named |= {argument.type or ""}
        self._in_arguments = sorted(named & problem.spec.parameters.keys())
        self._outcomes: dict[Hashable, Outcome] = {}

    def outcome_of(self, candidate: Candidate) -> Outcome | None:
        """If a twin of it has been launched."""
        return self._outcomes.get(self._key(candidate))

    def add(self, candidate: Candidate, outcome: Outcome) -> None:
        if outcome.status == "ok":
            outcome = replace(outcome, detail=_SAME_CODE + canonical_json(candidate.parameters))
        self._outcomes[self._key(candidate)] = outcome

    def _key(self, candidate: Candidate) -> Hashable:
        values = {**self._size, **candidate.parameters}
        grids = tuple((extents_of(e, values), offset_of(e, values)) for e in self._launches)
        return candidate.code, grids, tuple(values[name] for name in self._in_arguments)


def original_of(trial: Trial) -> str:
    """The configuration that was launched for this trial."""
    is_twin = trial.detail.startswith(_SAME_CODE)
    return trial.detail.removeprefix(_SAME_CODE) if is_twin else trial.parameters
