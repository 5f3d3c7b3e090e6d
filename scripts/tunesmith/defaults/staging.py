"""One device's trials at a time, each once and in order.

This is done in SQLite, since passing every cell through Python would be most of a merge's cost.
"""

import json
import sqlite3
import sys
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np

from tunesmith.defaults.adoption import Adoption
from tunesmith.defaults.cases import Measurements
from tunesmith.defaults.devices import MergedDevice
from tunesmith.storage.databases import attached

_KEY = ("kernel", "version", "size", "parameters")
_OUTCOME = ("status", "time_ms", "spread_ms", "runs", "local_memory", "detail")
_REST = (*_OUTCOME, "sequence", "seed", "tunesmith", "in_final")
_GRAVITY = "wrong out_of_bounds crash launch_error compile_error timeout ok"


def _preference(row: str) -> str:
    """Of two records of one trial, the least is kept. An empty blob sorts after any value."""
    first = f"instr('{_GRAVITY}', {row}.status), {row}.imported, -ifnull({row}.runs, 0)"
    return ", ".join([first, *(f"ifnull({row}.{name}, X'')" for name in _REST)])


def _listed(expression: str, name: str) -> str:
    return f"{expression} IN (SELECT value FROM json_each(:{name}))"


_ADOPTED = (f"iif({_listed('version', 'adopted')}, adopt(version, '{c}', {c}), {c})" for c in _KEY)
_LOAD = f"""
    INSERT INTO staged
    SELECT {", ".join([*_ADOPTED, *_REST])}, :imported FROM source.trials
    WHERE {_listed("device", "labels")} AND (:all OR {_listed("version", "versions")})
    ON CONFLICT DO UPDATE SET {", ".join(f"{c} = excluded.{c}" for c in (*_REST, "imported"))}
    WHERE ({_preference("excluded")}) < ({_preference("staged")})
"""


class Stage:
    def __init__(self, connection: sqlite3.Connection, adoptions: Mapping[str, Adoption]) -> None:
        self._connection, self._adopted, self._label = connection, json.dumps([*adoptions]), ""
        connection.create_function(
            "adopt", 3, lambda version, column, value: adoptions[version].changed(column, value)
        )
        connection.executescript(
            f"""PRAGMA temp_store=MEMORY;
                CREATE TEMP TABLE staged (
                    {", ".join(_KEY + _REST)}, imported, PRIMARY KEY ({", ".join(_KEY)})
                ) WITHOUT ROWID"""
        )

    def load(self, device: MergedDevice, versions: Collection[str] | None = None) -> None:
        """It takes the place of the device before."""
        self._label, connection = device.label, self._connection
        wanted = {"all": versions is None, "versions": json.dumps([*(versions or ())])}
        connection.execute("DELETE FROM staged")
        for source, labels in device.labels_in.items():
            own = {"labels": json.dumps(labels), "imported": not source.local}
            with attached(source.connection, connection):
                connection.execute(_LOAD, {"adopted": self._adopted, **wanted, **own})

    def store(self) -> None:
        """Add the trials to the connection's own `trials`."""
        columns = ", ".join(_KEY + _REST)
        sql = f"INSERT INTO main.trials (device, {columns}) SELECT ?, {columns} FROM staged"
        self._connection.execute(sql, [self._label])

    def has_passed(self, row: Mapping[str, Any]) -> bool:
        key = [row[column] for column in _KEY]
        sql = f"SELECT 1 FROM staged WHERE ({', '.join(_KEY)}) = (?, ?, ?, ?) AND status = 'ok'"
        return bool(self._connection.execute(sql, key).fetchone())

    def fastest(self) -> list[dict[str, Any]]:
        """For each case, a row of `best`."""
        rows = self._connection.execute(
            f"""SELECT ?, {", ".join(_KEY)}, min(time_ms), spread_ms FROM staged
                WHERE status = 'ok' GROUP BY kernel, version, size""",
            [self._label],
        )
        return [dict(zip(("device", *_KEY, "time_ms", "spread_ms"), r, strict=True)) for r in rows]

    def measurements(self) -> Iterator[Measurements]:
        """What ranking needs. Equal texts share their memory."""
        cases = "SELECT kernel, version, size FROM staged GROUP BY kernel, version, size"
        for kernel, version, size in self._connection.execute(cases).fetchall():
            rows = self._connection.execute(
                """SELECT parameters, nullif(status, 'ok'), iif(status = 'ok', time_ms, NULL),
                   local_memory FROM staged WHERE (kernel, version, size) = (?, ?, ?)""",
                [kernel, version, size],
            ).fetchall()
            yield Measurements(
                self._label,
                version,
                size,
                [sys.intern(row[0]) for row in rows],
                {row[0]: row[1] for row in rows if row[1]},
                np.array([row[2] for row in rows], float),
                np.array([row[3] for row in rows], float),
            )
