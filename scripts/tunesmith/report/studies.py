"""The data behind the charts and maps, which the browser draws when a case is opened."""

import sqlite3
from collections.abc import Hashable, Sequence
from itertools import islice
from typing import Any

import numpy as np

from tunesmith.report.contents import CaseKey, ReportedResults
from tunesmith.report.effects import VariedParameters
from tunesmith.report.losses import Loss, Losses, tallies
from tunesmith.report.trials import CaseTrials, trials_of
from tunesmith.storage.results import LEVELS, withheld_winners

MOST_CASES = 2500
MOST_MAPPED = 24  # devices in the map over all cases
_SERIES, _SERIES_PER_CASE = 6000, (2, 10)  # a series is one device in one case
_DOTS, _DOTS_PER_SERIES = 120_000, (10, 400)

GROUP_LEVELS = [level for level in reversed(LEVELS) if level != "device"]
_GROUP_FIELDS = ("type", "vendor", "architecture")


class Studies:
    def __init__(self, contents: ReportedResults) -> None:
        self._contents = contents
        self.keys = {key: number for number, key in enumerate(islice(contents.best, MOST_CASES))}
        self.ruled_out = {
            (CaseKey(version, size), device)
            for version, size, device in withheld_winners(contents.connection)
        }
        self._width = int(np.clip(_SERIES // max(1, len(self.keys)), *_SERIES_PER_CASE))
        series = sum(min(len(contents.best[key]), self._width) for key in self.keys)
        self._dots = int(np.clip(_DOTS // max(1, series), *_DOTS_PER_SERIES))
        timed = {label for key in self.keys for label in contents.best[key]}
        self._timed = [label for label in contents.devices if label in timed]
        self._mapped = self._timed[:MOST_MAPPED]
        self._defaults = _first_choices(contents.connection)
        self._losses: list[tuple[Hashable, int, Loss]] = []  # in the maps over all cases
        self._cases: dict[CaseKey, dict[str, Any]] = {}
        for case in trials_of(contents, list(self.keys)):
            self._study(case)

    def data(self) -> dict[str, Any]:
        """Devices are given by their places in `devices`."""
        places, columns = self._contents.places, range(1 + len(GROUP_LEVELS))
        cells = {cell: _rounded(each) for cell, each in tallies(self._losses).items()}
        return {
            "devices": list(places),
            "cases": [self._cases[key] for key in self.keys],
            "mapped": [places[label] for label in self._mapped],
            "transfers": [[cells.get((on, of)) for of in self._mapped] for on in self._mapped],
            "guesses": sum(self._contents.basis(key.version) == "guess" for key in self.keys),
            "timed": [places[label] for label in self._timed],
            "fallbacks": [[cells.get((on, column)) for column in columns] for on in self._timed],
        }

    def _study(self, case: CaseTrials) -> None:
        contents, key = self._contents, case.key
        losses, fallbacks = {}, {}
        for label, row in contents.best[key].items():
            tried = case.by_device.get(label)
            if not tried or row["parameters"] not in tried.slowdowns:
                self.ruled_out.add((key, label))
            if tried and tried.slowdowns:
                losses[label] = here = Losses(tried, row["parameters"])
                fields = [contents.devices[label][name] for name in _GROUP_FIELDS]
                groups = (fields[: LEVELS[level]] for level in GROUP_LEVELS)
                defaults = (self._defaults.get((*key, *group)) for group in groups)
                baseline = row["baseline"] or contents.kernels[key.version].baseline
                fallbacks[label] = [baseline, *defaults]
        if contents.basis(key.version) != "guess":
            self._tally(self.keys[key], losses, fallbacks)

        shown = list(losses)[: self._width]
        parameters = VariedParameters(case.configurations, case.values)
        named: dict[str | None, int] = {}  # each configuration's text is stored once
        series = []
        for label in shown:
            here, tried = losses[label], case.by_device[label]
            effects = parameters.effects(tried, here.winner)
            series.append(
                {
                    "device": contents.places[label],
                    "winner": named.setdefault(here.winner, len(named)),
                    "search": _progress(tried.search, self._dots) if tried.search else None,
                    "effects": [_rounded(each) for each in effects.found],
                    "fit": _rounded([effects.fit])[0],
                    "transfers": _rounded([here.of(losses[of].winner) for of in shown]),
                    "fallbacks": _rounded([*map(here.of, fallbacks[label])]),
                    "offered": [named.setdefault(each, len(named)) for each in fallbacks[label]],
                }
            )
        self._cases[key] = {
            "title": contents.title(key),
            "address": key.address,
            "configurations": [contents.in_words(key.version, each) for each in named],
            "series": series,
            "devices": len(losses),
        }

    def _tally(
        self, case: int, losses: dict[str, Losses], fallbacks: dict[str, list[str | None]]
    ) -> None:
        mapped = [label for label in self._mapped if label in losses]
        for on, here in losses.items():
            offered = [*enumerate(fallbacks[on])]
            winners = [(of, losses[of].winner) for of in mapped if on in mapped]
            self._losses += (((on, of), case, here.of(each)) for of, each in (*offered, *winners))


def _first_choices(connection: sqlite3.Connection) -> dict[tuple[str, ...], str]:
    """By version, size and the fields that name a group."""
    rows = connection.execute(
        f"""SELECT level, parameters, version, size, {", ".join(_GROUP_FIELDS)} FROM defaults
           WHERE rank = 1 AND level != 'device'"""
    )
    return {tuple(key[: 2 + LEVELS[level]]): parameters for level, parameters, *key in rows}


def _progress(search: Sequence[tuple[int, float | None]], most: int) -> list[list[int]]:
    """Places, and speeds in thousandths of the fastest. Thinning keeps every step forward."""
    places, times = np.array(search, float).T
    speeds = np.nan_to_num(np.nanmin(times, initial=np.inf) / times)
    shares = np.ceil(1000 * speeds).astype(int)  # only a failure is zero
    kept = np.diff(np.maximum.accumulate(shares), prepend=-1) > 0
    kept[:: -(-len(shares) // most)] = kept[-1] = True
    return [places[kept].astype(int).tolist(), shares[kept].tolist()]


def _rounded(values: Sequence[object]) -> list[object]:
    return [round(each, 3) if isinstance(each, float) else each for each in values]
