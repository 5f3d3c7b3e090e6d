"""What the exports read from `defaults.db`."""

import json
import math
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any, NamedTuple

from tunesmith.devices.identity import Device
from tunesmith.expressions import Expression
from tunesmith.formats.export_folders import Folder
from tunesmith.formats.records import Batch, ForeignKernel, ForeignTrial
from tunesmith.outcomes import MISCOMPUTED
from tunesmith.specs.problem import Problem
from tunesmith.specs.rewriting import is_ours, reach_of
from tunesmith.storage.results import LEVELS

_NOT_OF_THE_WINNER = ("device", "kernel", "version", "size")


class StoredKernel(NamedTuple):
    described: ForeignKernel
    problem: Problem | None
    local: bool
    parameter_names: tuple[str, ...]

    def __str__(self) -> str:
        kernel = self.described
        return f"{' '.join(filter(None, [kernel.name, kernel.variant]))} ({kernel.version[:8]})"


class StoredDevice(NamedTuple):
    device: Device
    details: dict[str, str] | None


class Leader(NamedTuple):
    """The first entry of a shortlist that a foreign table can hold."""

    version: str
    size: dict[str, int]
    group: tuple[str, ...]  # the leading fields of an Identity
    parameters: dict[str, Any]
    time_ms: float  # of the device's winner; infinite for a group of devices


def stored_kernels(connection: sqlite3.Connection) -> dict[str, StoredKernel]:
    query = "SELECT version, min(parameters) FROM defaults GROUP BY version"
    examples = {version: json.loads(text) for version, text in connection.execute(query)}
    kernels = {}
    for row in connection.execute("SELECT * FROM kernels"):
        version, details = row["version"], json.loads(row["details"] or "{}")
        described = ForeignKernel(row["kernel"], row["variant"] or "", details, version)
        problem = Problem.model_validate_json(row["problem"]) if row["problem"] else None
        names = problem.spec.parameters if problem else examples.get(version, ())
        kernels[version] = StoredKernel(described, problem, bool(row["local"]), tuple(names))
    return kernels


def stored_devices(connection: sqlite3.Connection) -> dict[str, StoredDevice]:
    return {
        row["device"]: StoredDevice(
            Device.model_validate_json(row["description"]), json.loads(row["details"] or "null")
        )
        for row in connection.execute("SELECT * FROM devices ORDER BY device")
    }


def leaders(
    connection: sqlite3.Connection,
    kernels: Mapping[str, StoredKernel],
    folder: Folder,
    for_one_size: bool = False,
) -> Iterator[Leader]:
    """Of the kernel as it was written, and right at every size, or else at the leader's own."""
    refusals = defaultdict(list)
    for row in connection.execute("SELECT * FROM refusals"):
        refusals[row["version"]].append((row["size"], _group(row)))
    winners = """SELECT version, size, type, vendor, architecture, name, time_ms
                 FROM best JOIN devices USING (device) ORDER BY time_ms DESC"""
    times = {tuple(row[:-1]): row[-1] for row in connection.execute(winners)}
    rows = connection.execute("SELECT * FROM defaults ORDER BY rowid")
    for (version, size, group), shortlist in groupby(
        rows, lambda r: (r["version"], r["size"], _group(r))
    ):
        is_refused = any(
            (not for_one_size or where in (None, size)) and devices in ((), group)
            for where, devices in refusals[version]
        )
        values = json.loads(size)
        fitting = (row for row in shortlist if _suits(row, values if for_one_size else None))
        if first := None if is_refused else next(fitting, None):
            parameters = json.loads(first["parameters"])
            plain = {name: parameters[name] for name in parameters if not is_ours(name)}
            yield Leader(
                version, values, group, plain, times.get((version, size, *group), math.inf)
            )
        else:
            where = "/".join(filter(None, group)) or "all devices"
            folder.note(f"{kernels[version]} is left out for {where}: no entry suits every size")


def restricted_configurations(connection: sqlite3.Connection) -> set[tuple[str, str]]:
    """Version and parameters of each that is not known to be right at every size."""
    rows = connection.execute(
        f"""SELECT version, parameters FROM evidence WHERE serves NOTNULL
            UNION SELECT version, parameters FROM trials WHERE status IN {MISCOMPUTED}"""
    )
    return {(version, parameters) for version, parameters in rows}


def _group(row: sqlite3.Row) -> tuple[str, ...]:
    return (row["type"], row["vendor"], row["architecture"], row["name"])[: LEVELS[row["level"]]]


def _suits(row: sqlite3.Row, size: Mapping[str, int] | None) -> bool:
    serves = row["serves"]
    is_right = serves is None or (size is not None and Expression(serves).holds(size))
    return bool(is_right) and not reach_of(json.loads(row["parameters"]))


def stored_batches(
    connection: sqlite3.Connection, kernels: dict[str, StoredKernel]
) -> Iterator[tuple[str, Batch]]:
    """Each with its device's label. The trials are stored in this order."""
    devices = stored_devices(connection)
    winners = {_case(row): row for row in connection.execute("SELECT * FROM best")}
    columns = ", ".join(["device", "version", "size", *ForeignTrial._fields])
    rows = connection.execute(f"SELECT {columns} FROM trials ORDER BY rowid")
    for case, of_case in groupby(rows, _case):
        label, version, size = case
        trials = [ForeignTrial(json.loads(row[3]), *row[4:]) for row in of_case]
        device, details = devices[label]
        best = _winner(winners[case]) if case in winners else None
        kernel = kernels[version].described
        yield label, Batch(device, kernel, json.loads(size), trials, None, best, details)


def _case(row: sqlite3.Row) -> tuple[str, str, str]:
    return row["device"], row["version"], row["size"]


def _winner(row: sqlite3.Row) -> dict[str, Any]:
    best = {name: value for name, value in dict(row).items() if name not in _NOT_OF_THE_WINNER}
    return best | {name: json.loads(best[name] or "null") for name in ("parameters", "baseline")}
