"""Find the first configuration of a hard space, or the constraints that leave it none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tunesmith.expressions import Expression
from tunesmith.specs.enumeration import PATIENCE, Parameters, walk


@dataclass(frozen=True)
class Conflict:
    constraints: Sequence[Expression]
    proven: bool

    def __str__(self) -> str:
        named = " and ".join(f"`{constraint}`" for constraint in self.constraints)
        several = len(self.constraints) > 1
        if not self.proven:
            return (
                f"gave up looking for a configuration that satisfies {named}; "
                "list fewer values, or use constraints over fewer parameters each"
            )
        return (
            f"no configuration satisfies {named}{' together' if several else ''}; "
            f"loosen or remove {'one of them' if several else 'it'}, or allow other values"
        )


def first_or_conflict(
    parameters: Parameters, constraints: Sequence[Expression], constants: Mapping[str, int]
) -> tuple[int, ...] | Conflict:
    first = {name: values[0] for name, values in parameters.items()}
    for group in _independent_groups(parameters, constraints):
        found = _any_solution(parameters, group, constants)
        if isinstance(found, Conflict):
            return _minimal(found, parameters, constants) if found.proven else found
        first |= _earliest(found, parameters, group, constants)
    return tuple(first.values())


def _independent_groups(
    parameters: Parameters, constraints: Sequence[Expression]
) -> list[list[Expression]]:
    groups: list[set[str]] = []
    for constraint in constraints:
        names = parameters.keys() & constraint.names
        linked = names.union(*(group for group in groups if group & names))
        groups = [group for group in groups if not group & names] + [linked]
    fixed = [c for c in constraints if c.names.isdisjoint(parameters)]
    return [fixed, *([c for c in constraints if c.names & group] for group in groups if group)]


def _any_solution(
    parameters: Parameters, constraints: Sequence[Expression], constants: Mapping[str, int]
) -> dict[str, int] | Conflict:
    """Values for just the parameters that these constraints name."""
    used = {n: v for n, v in parameters.items() if any(n in c.names for c in constraints)}
    for dead_ends, rows in enumerate(walk(used, constraints, constants)):
        if len(rows):
            return dict(zip(used, rows[0].tolist(), strict=True))
        if dead_ends == PATIENCE:
            return Conflict(constraints, proven=False)
    return Conflict(constraints, proven=True)


def _earliest(
    solution: dict[str, int],
    parameters: Parameters,
    constraints: Sequence[Expression],
    constants: Mapping[str, int],
) -> dict[str, int]:
    """Moves each parameter in turn to its earliest value that can be completed."""
    narrowed = dict(parameters)
    for name in list(solution):
        while earlier := parameters[name][: parameters[name].index(solution[name])]:
            found = _any_solution(narrowed | {name: earlier}, constraints, constants)
            if isinstance(found, Conflict):
                break
            solution = found
        narrowed[name] = (solution[name],)
    return solution


def _minimal(conflict: Conflict, parameters: Parameters, constants: Mapping[str, int]) -> Conflict:
    """Drops each constraint without which the space is still empty."""
    for constraint in conflict.constraints:
        rest = [other for other in conflict.constraints if other != constraint]
        for group in _independent_groups(parameters, rest):
            found = _any_solution(parameters, group, constants)
            if isinstance(found, Conflict) and found.proven:
                conflict = Conflict(list(dict.fromkeys(group)), proven=True)
                break
    return conflict
