"""The tables of a tuning database. `defaults.db` has the same, and fills `defaults` too.

`size` and `parameters` are canonical JSON objects. `version` tells one kernel from another and
from its own earlier texts: times are comparable only within one `version` and `size`.
"""

import sqlite3
from typing import TYPE_CHECKING, Literal

from tunesmith.storage.databases import Format

if TYPE_CHECKING:
    from sqlite_utils import Database

Status = Literal[
    "ok", "wrong", "out_of_bounds", "compile_error", "launch_error", "crash", "timeout"
]
MISCOMPUTED: tuple[Status, ...] = ("wrong", "out_of_bounds")
# Narrowest first. A level's group is named by that many leading fields of an `Identity`.
LEVELS = {"device": 4, "architecture": 3, "vendor": 2, "type": 1, "global": 0}

_IDENTITY = {"type": str, "vendor": str, "architecture": str, "name": str}
_CASE = {"device": str, "kernel": str, "version": str, "size": str}


def _create_tables(database: "Database") -> None:
    # `device` is a label, unique in the file. `description` is a Device as JSON.
    database.table("devices").create(
        {
            "device": str,
            **_IDENTITY,
            "driver": str,
            "description": str,
            "details": str,  # JSON: the device in a foreign file's own words, for exports
        },
        pk="device",
    )
    # `problem` is a Problem as JSON; NULL where a foreign file gave results without a kernel.
    database.table("kernels").create(
        {
            "version": str,
            "kernel": str,
            "variant": str,
            "origin": str,
            "problem": str,
            "local": int,  # in defaults.db: 1 if it is in the sources as they are now, else 0
            "details": str,  # JSON: what else a foreign file says about the kernel
        },
        pk="version",
    )
    database.table("trials").create(
        {
            **_CASE,
            "parameters": str,
            "status": str,
            "time_ms": float,  # the median of `runs` launches; NULL unless the status is ok
            "spread_ms": float,  # the standard error of that median; NULL after a single run
            "runs": int,
            "local_memory": int,  # bytes, of the launch that needs most
            "detail": str,  # why it failed, or the build log
            "sequence": int,  # its place in the search, from 1
            "seed": int,
            "tunesmith": str,
        }
    )
    database.table("best").create(
        {
            **_CASE,
            "parameters": str,
            "time_ms": float,
            "spread_ms": float,
            "baseline": str,  # the baseline's parameters
            "baseline_ms": float,
            "baseline_spread_ms": float,
            "gflops": float,
            "gbps": float,
        }
    )
    # What was not tuned, and why. `kernel_id` is the corpus's id; `size` is NULL for all sizes.
    database.table("skipped").create({**_CASE, "kernel_id": str, "verdict": str, "reason": str})
    # Configurations that somebody chose without giving a time.
    database.table("choices").create({**_CASE, "parameters": str})
    # A shortlist per group, from rank 1. Identity fields that the level does not use are empty.
    database.table("defaults").create(
        {
            "kernel": str,
            "version": str,
            "size": str,
            "level": str,
            **_IDENTITY,
            "rank": int,
            "parameters": str,
            "local_memory": int,  # the most that any device reported for it
        }
    )


RESULTS = Format("results", int.from_bytes(b"TSrs"), (_create_tables,))


def withheld_winners(defaults: sqlite3.Connection) -> set[tuple[str, str, str]]:
    """Version, size and device of each winner left out since it miscomputes at another size."""
    rows = defaults.execute(
        f"""SELECT version, size, device FROM best JOIN devices USING (device)
           WHERE (version, device, parameters) IN (
               SELECT version, device, parameters FROM trials
               WHERE status IN {MISCOMPUTED}
           ) AND (version, size, name, parameters) NOT IN (
               SELECT version, size, name, parameters FROM defaults
           )"""
    )
    return {(version, size, device) for version, size, device in rows}
