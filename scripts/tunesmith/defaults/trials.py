"""Merge all files' trials, and find each device's winners.

SQLite copies the rows and pandas decides: passing every cell through Python would take twice as
long.
"""

import json
import sqlite3
from collections.abc import Collection

import pandas as pd

from tunesmith.defaults.merging import Merge
from tunesmith.devices.identity import Identity
from tunesmith.storage.databases import attached
from tunesmith.storage.frames import read_large_table, rows_of

ByCase = dict[tuple[str, str], dict[Identity, list[str]]]  # by version and size

CASE = ["device", "version", "size"]
_TRIAL = [*CASE, "parameters"]
_GRAVEST_FIRST = "wrong out_of_bounds crash launch_error compile_error timeout ok"


def merge_trials(
    merge: Merge, connection: sqlite3.Connection, versions: Collection[str]
) -> pd.DataFrame:
    """The trials of `versions`, each once. The index gives their rows in the table `staged`."""
    local = _stage(merge, connection, versions)
    numbers = ["runs", "time_ms", "spread_ms", "local_memory"]
    trials = read_large_table(connection, "staged", [*_TRIAL, "status"], numbers)
    trials.index += 1
    # Sorted by all that they hold, or the order of the files would settle a tie.
    repeated = trials.loc[_by_content(connection, trials.index[_keys(trials).duplicated(False)])]
    preferred_first = repeated.assign(
        gravity=repeated["status"].astype(object).map(_GRAVEST_FIRST.find),
        imported=repeated.index > local,
        runs=-repeated["runs"].fillna(0),
    ).sort_values(["gravity", "imported", "runs", "time_ms", "spread_ms"])
    surplus = preferred_first.index[preferred_first.duplicated(_TRIAL)]
    return trials.drop(columns="runs")[~trials.index.isin(surplus)]


def store_trials(trials: pd.DataFrame, connection: sqlite3.Connection) -> None:
    """Copy them, whole and in a fixed order, from `staged` to `trials`."""
    copy = (
        "INSERT INTO trials SELECT staged.* FROM json_each(?) JOIN staged ON staged.rowid = value"
    )
    for _, own in trials[_TRIAL].groupby("device"):
        connection.execute(copy, [json.dumps(own.sort_values(_TRIAL[1:]).index.tolist())])


def winners_of(merge: Merge, trials: pd.DataFrame) -> pd.DataFrame:
    """The rows of `best`, in the order of preference.

    That is a winner which tuning confirmed here, then one confirmed elsewhere, then the fastest
    trial.
    """
    passed = trials.loc[trials["status"] == "ok", [*_TRIAL, "time_ms", "spread_ms"]]
    stated = merge.table("best")
    confirmed = stated[_keys(stated).isin(_keys(passed))]
    fastest = passed[passed["time_ms"] == passed.groupby(CASE)["time_ms"].transform("min")]
    fastest = fastest.sort_values(_TRIAL).astype(object)
    fastest["kernel"] = [merge.kernels[version].kernel for version in fastest["version"]]
    winners = pd.concat(
        [confirmed.assign(tier=confirmed.index.astype(int)), fastest.assign(tier=2)]
    )
    return winners.sort_values(["tier", "time_ms"]).drop_duplicates(CASE).drop(columns="tier")


def by_case(rows: pd.DataFrame, merge: Merge) -> ByCase:
    """The configurations in those rows, in their order."""
    grouped: ByCase = {}
    for row in rows_of(rows):
        of_case = grouped.setdefault((row["version"], row["size"]), {})
        of_case.setdefault(merge.identities[row["device"]], []).append(row["parameters"])
    return grouped


def _keys(rows: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(rows[_TRIAL])


def _by_content(connection: sqlite3.Connection, rows: pd.Index) -> list[int]:
    query = f"""SELECT rowid FROM staged WHERE rowid IN (SELECT value FROM json_each(?))
                ORDER BY {", ".join(_columns(connection))}"""
    return [row for (row,) in connection.execute(query, [json.dumps(rows.tolist())])]


def _stage(merge: Merge, target: sqlite3.Connection, versions: Collection[str]) -> int:
    """Under the merged labels and versions. Returns how many are local: they come first."""
    adoptions = merge.adoptions
    target.create_function("adopt", 3, lambda old, *cell: adoptions[old].changed(*cell))
    target.execute("CREATE TEMP TABLE staged AS SELECT * FROM trials LIMIT 0")
    target.execute("PRAGMA temp.cache_size=-32000")  # KiB: a device's rows are read in any order
    target.execute("CREATE TEMP TABLE labels (device TEXT PRIMARY KEY, label TEXT)")
    is_among = "version IN (SELECT value FROM json_each(:{}))".format
    cells = {"device": "label"} | {
        name: f"iif({is_among('adopted')}, adopt(version, '{name}', {name}), {name})"
        for name in ("kernel", "version", "size", "parameters")
        if adoptions
    }
    copy = f"""INSERT INTO staged SELECT {", ".join(cells.get(n, n) for n in _columns(target))}
               FROM source.trials CROSS JOIN labels USING (device) WHERE {is_among("wanted")}"""
    lists = {"adopted": json.dumps([*adoptions]), "wanted": json.dumps([*adoptions, *versions])}
    local = 0
    for source in merge.sources:
        target.executemany("REPLACE INTO labels VALUES (?, ?)", merge.labels[source].items())
        with attached(source.connection, target):
            local += target.execute(copy, lists).rowcount * source.local
    return local


def _columns(connection: sqlite3.Connection) -> list[str]:
    return [row[1] for row in connection.execute("PRAGMA table_info(staged)")]
