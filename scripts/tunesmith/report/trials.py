"""The trials of one case at a time, which bounds the memory needed."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from tunesmith.defaults.kernels import KernelVersion
from tunesmith.defaults.parameter_tables import ParameterTable
from tunesmith.report.contents import CaseKey, ReportedResults


class Tried(NamedTuple):
    """What one device tried."""

    slowdowns: dict[str, float]  # logarithms, fastest first, of what passed and the spec allows
    times: dict[str, float]  # of all that passed
    failed: set[str]
    search: list[tuple[int, float | None]]  # places and times in order; None is a failure


class CaseTrials(NamedTuple):
    key: CaseKey
    configurations: list[str]  # all that the spec allows and some device tried
    values: ParameterTable
    by_device: dict[str, Tried]


def trials_of(contents: ReportedResults, keys: Sequence[CaseKey]) -> Iterator[CaseTrials]:
    for (version, size), of_case in groupby(_rows(contents.connection, keys), itemgetter(0, 1)):
        kernel, rows = contents.kernels[version], [row[2:] for row in of_case]
        configurations, values = kernel.allowed_table(size, {row[1] for row in rows})
        listed = set(configurations)
        by_device = {
            device: _tried(kernel, [*own], listed) for device, own in groupby(rows, itemgetter(0))
        }
        yield CaseTrials(CaseKey(version, size), configurations, values, by_device)


def _rows(connection: sqlite3.Connection, keys: Sequence[CaseKey]) -> sqlite3.Cursor:
    cursor = connection.cursor()
    cursor.row_factory = None
    return cursor.execute(
        """SELECT version, size, device, parameters, iif(status = 'ok', time_ms, NULL), sequence
           FROM trials WHERE version || size IN (SELECT value FROM json_each(?))
           ORDER BY version, size, device""",
        [json.dumps([*map("".join, keys)])],
    )


def _tried(kernel: KernelVersion, rows: list[Any], allowed: set[str]) -> Tried:
    passed = sorted((time, each) for _, each, time, _ in rows if time and each in allowed)
    logs = kernel.logarithms(np.array([time for time, _ in passed]))
    return Tried(
        dict(zip((each for _, each in passed), (logs - logs[:1]).tolist(), strict=True)),
        {each: time for _, each, time, _ in rows if time},
        {each for _, each, time, _ in rows if not time},
        sorted(((place, time) for *_, time, place in rows if place is not None), key=itemgetter(0)),
    )
