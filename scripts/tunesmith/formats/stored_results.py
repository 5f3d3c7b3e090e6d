"""What the exports read from `defaults.db`."""

import json
import sqlite3
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from tunesmith.devices.identity import Device
from tunesmith.formats.records import Batch, ForeignKernel, Trial
from tunesmith.specs.problem import Problem
from tunesmith.storage.results import LEVELS

_NOT_OF_THE_WINNER = ("device", "kernel", "version", "size")


class StoredKernel(NamedTuple):
    described: ForeignKernel
    problem: Problem | None
    local: bool

    def __str__(self) -> str:
        kernel = self.described
        return f"{' '.join(filter(None, [kernel.name, kernel.variant]))} ({kernel.version[:8]})"


class StoredDevice(NamedTuple):
    device: Device
    details: dict[str, str] | None


class Leader(NamedTuple):
    """The first entry of a shortlist."""

    version: str
    size: dict[str, int]
    group: tuple[str, ...]  # the leading fields of an Identity
    parameters: dict[str, Any]


def stored_kernels(connection: sqlite3.Connection) -> dict[str, StoredKernel]:
    return {
        row["version"]: StoredKernel(
            ForeignKernel(
                row["kernel"],
                row["variant"] or "",
                json.loads(row["details"] or "{}"),
                row["version"],
            ),
            Problem.model_validate_json(row["problem"]) if row["problem"] else None,
            bool(row["local"]),
        )
        for row in connection.execute("SELECT * FROM kernels")
    }


def stored_devices(connection: sqlite3.Connection) -> dict[str, StoredDevice]:
    return {
        row["device"]: StoredDevice(
            Device.model_validate_json(row["description"]), json.loads(row["details"] or "null")
        )
        for row in connection.execute("SELECT * FROM devices ORDER BY device")
    }


def leaders(connection: sqlite3.Connection) -> Iterator[Leader]:
    for row in connection.execute("SELECT * FROM defaults WHERE rank = 1 ORDER BY rowid"):
        group = (row["type"], row["vendor"], row["architecture"], row["name"])
        size, parameters = json.loads(row["size"]), json.loads(row["parameters"])
        yield Leader(row["version"], size, group[: LEVELS[row["level"]]], parameters)


def stored_batches(
    connection: sqlite3.Connection, kernels: dict[str, StoredKernel]
) -> Iterator[tuple[str, Batch]]:
    """Each with its device's label. The trials are stored in this order."""
    devices = stored_devices(connection)
    winners = {_case(row): row for row in connection.execute("SELECT * FROM best")}
    rows = connection.execute(
        f"SELECT device, version, size, {', '.join(Trial._fields)} FROM trials ORDER BY rowid"
    )
    for case, of_case in groupby(rows, _case):
        label, version, size = case
        trials = [Trial(json.loads(row[3]), *row[4:]) for row in of_case]
        device, details = devices[label]
        best = _winner(winners[case]) if case in winners else None
        kernel = kernels[version].described
        yield label, Batch(device, kernel, json.loads(size), trials, None, best, details)


def _case(row: sqlite3.Row) -> tuple[str, str, str]:
    return row["device"], row["version"], row["size"]


def _winner(row: sqlite3.Row) -> dict[str, Any]:
    best = {name: value for name, value in dict(row).items() if name not in _NOT_OF_THE_WINNER}
    return best | {name: json.loads(best[name] or "null") for name in ("parameters", "baseline")}
