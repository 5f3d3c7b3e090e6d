"""Which parameters matter on one device: from paired trials, or else from an additive fit."""

import json
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Literal, NamedTuple

import numpy as np

from tunesmith.defaults.parameter_tables import Floats, Indices, ParameterTable
from tunesmith.report.trials import Tried
from tunesmith.rewrites.gains import gain_of
from tunesmith.rewrites.wording import rewrites_in
from tunesmith.specs.rewriting import NEUTRAL, PAD, WORK_GROUP

FEWEST_TRIALS = 6
MOST_TRIALS = 2000
MOST_VALUES = 400  # of all parameters together
_MOST_LEADERS = 16  # that are tried as one half of a pair
_SIMILAR = 1.5  # times the best time; a pair that is slower says little of the winner
_SHRINKAGE = 0.5  # as if each value had been seen half a time more, with no effect


class Effect(NamedTuple):
    name: str
    # A rewrite's gain. Of any other parameter, its slowest value against its fastest.
    factor: float | None
    # `winner` and `similar` are pairs of trials, in that configuration or in one like it.
    source: Literal["winner", "similar", "fit", "none"]


class Effects(NamedTuple):
    found: list[Effect]
    fit: float | None  # the share of variance predicted for trials left out; None without a fit


class VariedParameters:
    """A case's parameters that take more than one value. The work-group's sides count as one."""

    def __init__(self, configurations: Sequence[str], values: ParameterTable) -> None:
        self._rows = {each: row for row, each in enumerate(configurations)}
        # A foreign file may hold any JSON value, or none.
        columns = {
            name: column if column.dtype.kind == "i" else np.array([*map(repr, column)])
            for name, column in values.columns.items()
        }
        if columns.keys() >= {*WORK_GROUP}:
            sides = zip(*(columns.pop(name).tolist() for name in WORK_GROUP), strict=True)
            columns["work-group"] = np.array([*map(repr, sides)])
        self._has_rewrites = bool(columns.keys() & NEUTRAL)
        varied = {name: each for name, each in columns.items() if (each != each[:1]).any()}
        self._names = [*varied]
        codes = [np.unique(each, return_inverse=True)[1] for each in varied.values()]
        self._codes = np.array(codes, np.intp).reshape(len(codes), len(configurations)).T

    def effects(self, tried: Tried, winner: str) -> Effects:
        ranked = [winner, *(each for each in tried.slowdowns if each != winner)]
        codes = self._codes[[self._rows[each] for each in ranked]]
        slowdowns = np.array([tried.slowdowns[each] for each in ranked])
        paired = _paired(codes, slowdowns)
        varied = (codes != codes[:1]).any(axis=0)
        wanted = [n for n in np.flatnonzero(varied).tolist() if self._names[n] not in NEUTRAL]
        fit = _fitted(codes, slowdowns) if {*wanted} - paired.keys() else None
        found = [*_gains(tried, winner)] if self._has_rewrites else []
        for number in wanted:
            name = self._names[number]
            if number in paired:
                factor, is_winner = paired[number]
                found.append(Effect(name, factor, "winner" if is_winner else "similar"))
            elif fit:
                found.append(Effect(name, float(fit[0][number]), "fit"))
        return Effects(found, fit[1] if fit else None)


def _gains(tried: Tried, winner: str) -> Iterator[Effect]:
    """The winner's rewrites, with the words and figures of its diff."""
    chosen = json.loads(winner)
    if rewrites := [*rewrites_in(chosen)]:
        trials = [(json.loads(each), time) for each, time in tried.times.items()]
    for names, words in rewrites:
        if gain := gain_of(names, chosen, trials):
            factor = gain.without_ms / gain.with_ms
            yield Effect(words, factor, "winner" if gain.is_in_winner else "similar")
        elif names != (PAD,):
            yield Effect(words, None, "none")


def _paired(codes: Indices, slowdowns: Floats) -> dict[int, tuple[float, bool]]:
    """By parameter: the spread among trials that differ in it alone from the best that has any.

    Also whether that is the first trial, the winner.
    """
    found: dict[int, tuple[float, bool]] = {}
    for leader in compress(range(_MOST_LEADERS), slowdowns <= max(slowdowns[0], np.log(_SIMILAR))):
        differs = codes != codes[leader]
        neighbours = differs & (differs.sum(axis=1, keepdims=True) == 1)
        for number in {*np.flatnonzero(neighbours.any(axis=0)).tolist()} - found.keys():
            spread = np.ptp([slowdowns[leader], *slowdowns[neighbours[:, number]]])
            found[number] = float(np.exp(spread)), leader == 0
        if len(found) == codes.shape[1]:
            break
    return found


def _fitted(codes: Indices, slowdowns: Floats) -> tuple[Floats, float] | None:
    """A search changes many parameters at once, so their effects are fitted together."""
    step = -(-len(codes) // MOST_TRIALS)
    columns, slowdowns = codes[::step].T, slowdowns[::step]
    levels = [np.unique(column) for column in columns]
    widths = [len(each) for each in levels]
    if len(slowdowns) < FEWEST_TRIALS or sum(widths) > MOST_VALUES or not np.ptp(slowdowns):
        return None
    design = np.hstack([c[:, None] == each for c, each in zip(columns, levels, strict=True)])
    centred, observed = design - design.mean(axis=0), slowdowns - slowdowns.mean()
    solver = np.linalg.solve(centred.T @ centred + _SHRINKAGE * np.eye(sum(widths)), centred.T)
    weights = solver @ observed
    leverage = 1 / len(slowdowns) + np.einsum("ij,ji->i", centred, solver)
    misses = (observed - centred @ weights) / (1 - leverage)
    starts = np.cumsum([0, *widths[:-1]])
    ranges = np.maximum.reduceat(weights, starts) - np.minimum.reduceat(weights, starts)
    return np.exp(ranges), max(0, float(1 - misses @ misses / (observed @ observed)))
