"""The data behind the charts and maps, which the browser draws for one case at a time."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from tunesmith.defaults.cases import Case, Floats, cases_of, evidence_of
from tunesmith.devices.identity import Identity
from tunesmith.report.contents import CaseKey, Contents
from tunesmith.report.effects import Parameters
from tunesmith.report.losses import Losses, Tally
from tunesmith.report.wording import assignments
from tunesmith.storage.results import LEVELS

MOST_CASES = 2500
MOST_MAPPED = 24  # devices in the map over all cases
_SERIES, _SERIES_PER_CASE = 6000, (2, 10)  # a series is one device in one case
_DOTS, _DOTS_PER_SERIES = 120_000, (10, 400)
_TRIALS_AT_ONCE = 100_000

GROUP_LEVELS = [level for level in reversed(LEVELS) if level != "device"]
_COLUMNS = ["version", "size", "device", "parameters", "status", "time_ms", "sequence"]

_Searches = dict[tuple[str, ...], tuple[Floats, Floats]]


class Studies:
    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self.keys = {key: number for number, key in enumerate(islice(contents.best, MOST_CASES))}
        self.ruled_out: set[tuple[CaseKey, str]] = set()
        self._width = int(np.clip(_SERIES // max(1, len(self.keys)), *_SERIES_PER_CASE))
        series = sum(min(len(contents.best[key]), self._width) for key in self.keys)
        self._dots = int(np.clip(_DOTS // max(1, series), *_DOTS_PER_SERIES))
        # Named by label, so that two drivers of one device stay apart, as in the other tables.
        self._identities = {
            label: Identity(row["type"], row["vendor"], row["architecture"], label)
            for label, row in contents.devices.items()
        }
        timed = {label for key in self.keys for label in contents.best[key]}
        self._timed = [label for label in contents.devices if label in timed]
        self._mapped = self._timed[:MOST_MAPPED]
        self._defaults = _first_choices(contents.connection)
        self._transfers: dict[tuple[str, str], Tally] = defaultdict(Tally)
        self._fallbacks: dict[tuple[str, int], Tally] = defaultdict(Tally)
        self._cases: dict[CaseKey, dict[str, Any]] = {}
        for trials in _batches(contents.connection, list(self.keys)):
            searches = _searches(trials)
            evidence = evidence_of(trials.assign(local_memory=np.nan))
            for case in cases_of(evidence, contents.kernels, self._identities):
                self._study(case, searches)

    def data(self) -> dict[str, Any]:
        """Devices are given by their places in `devices`."""
        places, columns = self._contents.places, range(1 + len(GROUP_LEVELS))
        return {
            "devices": list(places),
            "cases": [self._cases[key] for key in self.keys],
            "mapped": [places[label] for label in self._mapped],
            "transfers": [
                [_rounded(self._transfers[on, of].summary()) for of in self._mapped]
                for on in self._mapped
            ],
            "timed": [places[label] for label in self._timed],
            "fallbacks": [
                [_rounded(self._fallbacks[on, column].summary()) for column in columns]
                for on in self._timed
            ],
        }

    def _study(self, case: Case, searches: _Searches) -> None:
        contents, key = self._contents, CaseKey(case.kernel.version, case.size)
        best = contents.best[key]
        numbers = {each: number for number, each in enumerate(case.configurations)}
        losses, fallbacks = {}, {}
        for label, row in best.items():
            identity = self._identities[label]
            here = Losses(case, numbers, identity, row["parameters"])
            if here.winner != row["parameters"]:
                self.ruled_out.add((key, label))
            if here.winner is not None:
                groups = (identity[: LEVELS[level]] for level in GROUP_LEVELS)
                defaults = (self._defaults.get((*key, *group)) for group in groups)
                losses[label] = here
                fallbacks[label] = [row["baseline"] or case.kernel.baseline, *defaults]
                for column, configuration in enumerate(fallbacks[label]):
                    self._fallbacks[label, column].add(here.of(configuration))
        mapped = [label for label in self._mapped if label in losses]
        for on in mapped:
            for of in mapped:
                self._transfers[on, of].add(losses[on].of(losses[of].winner))

        shown = list(losses)[: self._width]
        parameters = Parameters(case.values)
        named: dict[str | None, int] = {}  # each configuration's text is stored once
        series = []
        for label in shown:
            here, timings = losses[label], case.timings[self._identities[label]]
            effects = parameters.effects(timings)
            search = searches.get((*key, label))
            series.append(
                {
                    "device": contents.places[label],
                    "winner": named.setdefault(here.winner, len(named)),
                    "search": search and _progress(*search, self._dots),
                    "effects": effects and _rounded(effects.factors),
                    "fit": effects and _rounded([effects.fit])[0],
                    "transfers": _rounded([here.of(losses[of].winner) for of in shown]),
                    "fallbacks": _rounded([*map(here.of, fallbacks[label])]),
                    "offered": [named.setdefault(each, len(named)) for each in fallbacks[label]],
                }
            )
        self._cases[key] = {
            "title": f"{contents.titles[key.version]} {assignments(key.size)}".strip(),
            "parameters": parameters.names,
            "configurations": [*map(assignments, named)],
            "series": series,
            "devices": len(losses),
        }


def _first_choices(connection: sqlite3.Connection) -> dict[tuple[str, ...], str]:
    """By version, size and the fields that name a group."""
    rows = connection.execute(
        """SELECT level, parameters, version, size, type, vendor, architecture FROM defaults
           WHERE rank = 1 AND level != 'device'"""
    )
    return {tuple(key[: 2 + LEVELS[level]]): parameters for level, parameters, *key in rows}


def _batches(connection: sqlite3.Connection, keys: Sequence[CaseKey]) -> Iterator[pd.DataFrame]:
    """Whole cases, a few at a time, which bounds the memory needed."""
    cursor = connection.cursor()
    cursor.row_factory = None
    cursor.execute(
        f"""SELECT {", ".join(_COLUMNS)} FROM trials
            WHERE version || size IN (SELECT value FROM json_each(?)) ORDER BY version, size""",
        [json.dumps([*map("".join, keys)])],
    )
    rows: list[tuple[object, ...]] = []
    for _, of_case in groupby(cursor, itemgetter(0, 1)):
        if len(rows) >= _TRIALS_AT_ONCE:
            yield pd.DataFrame(rows, columns=_COLUMNS, dtype=object)
            rows = []
        rows += of_case
    if rows:
        yield pd.DataFrame(rows, columns=_COLUMNS, dtype=object)


def _searches(trials: pd.DataFrame) -> _Searches:
    """The places in the search and the times, by version, size and device. Failures have NaN."""
    ordered = trials[trials["sequence"].notna()]
    places, times = (ordered[name].to_numpy(float) for name in ("sequence", "time_ms"))
    groups: dict[Any, Any] = ordered.groupby(["version", "size", "device"]).indices
    return {key: (places[rows], times[rows]) for key, rows in groups.items()}


def _progress(places: Floats, times: Floats, most: int) -> list[list[int]]:
    """Places, and speeds in thousandths of the fastest. Thinning keeps every step forward."""
    order = places.argsort(kind="stable")
    speeds = np.nan_to_num(np.nanmin(times, initial=np.inf) / times[order])
    shares = np.ceil(1000 * speeds).astype(int)  # only a failure is zero
    kept = np.diff(np.maximum.accumulate(shares), prepend=-1) > 0
    kept[:: -(-len(shares) // most)] = kept[-1] = True
    return [places[order][kept].astype(int).tolist(), shares[kept].tolist()]


def _rounded(values: Sequence[object]) -> list[object]:
    return [round(each, 3) if isinstance(each, float) else each for each in values]
