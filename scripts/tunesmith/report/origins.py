"""Which imported file each device and each winner came from."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from tunesmith.defaults.merging import Merge
from tunesmith.defaults.results_files import open_results
from tunesmith.report.contents import CaseKey, ReportedResults
from tunesmith.settings.imports import Aliases
from tunesmith.storage.frames import read_frame

_WINNER = ["device", "version", "size", "time_ms"]
# An imported device's label starts with the stamp of its file.
_FILE = "JOIN files ON stamp = substr(device, 1, instr(device, '/') - 1)"


class Origins(NamedTuple):
    """The files, as their entries under `imports` spell them. Devices go by their labels."""

    devices: dict[str, list[str]]
    winners: dict[tuple[CaseKey, str], list[str]]


def origins_of(
    contents: ReportedResults, tuning: Sequence[Path], imported: Sequence[Path], aliases: Aliases
) -> Origins:
    """`defaults.db` names no file, so the merge that made it is traced from its inputs."""
    if not (imported and contents.devices):
        return Origins({}, {})
    best = read_frame(contents.connection, f"SELECT {', '.join(_WINNER)} FROM best")
    timed = f"""SELECT DISTINCT {", ".join(_WINNER)}, path
                FROM (SELECT {", ".join(_WINNER)} FROM best
                      UNION ALL SELECT {", ".join(_WINNER)} FROM trials
                      WHERE time_ms IN (SELECT value FROM temp.winning)) {_FILE}"""
    devices, times = [], []
    with open_results(tuning, imported) as sources:
        merge = Merge(sources, aliases)
        for source in (each for each in sources if not each.local):
            connection = source.connection
            connection.execute("CREATE TEMP TABLE winning (value REAL)")
            connection.executemany("INSERT INTO winning VALUES (?)", zip(best["time_ms"]))
            labels = merge.labels[source]
            listed = read_frame(connection, f"SELECT device, path FROM devices {_FILE}")
            devices.append(listed.assign(device=listed["device"].map(labels)))
            found = read_frame(connection, timed)
            times.append(merge.adopted(found.assign(device=found["device"].map(labels))))
    by_device = pd.concat(devices).drop_duplicates().sort_values("path").groupby("device")["path"]
    by_winner = best.merge(pd.concat(times)).drop_duplicates().sort_values("path")
    winners: dict[tuple[CaseKey, str], list[str]] = {}
    for device, version, size, _, path in by_winner.to_numpy():
        winners.setdefault((CaseKey(version, size), device), []).append(path)
    return Origins({str(label): paths.tolist() for label, paths in by_device}, winners)
