"""The tables of a tuning database. `defaults.db` has the same, and also fills
`defaults` and `refusals`.

`size` and `parameters` are canonical JSON objects. `version` tells one kernel from another and
from its own earlier texts: times are comparable only within one `version` and `size`.
"""

import sqlite3
from typing import TYPE_CHECKING

from tunesmith.devices.identity import Device
from tunesmith.outcomes import FAULTS
from tunesmith.storage.databases import Format

if TYPE_CHECKING:
    from sqlite_utils import Database

# Narrowest first. A level's group is named by that many leading fields of an `Identity`.
LEVELS = {"device": 4, "architecture": 3, "vendor": 2, "type": 1, "global": 0}
NO_SIZE = "0"  # what a barred configuration serves
# Those with a column `device`. The table that the others refer to comes last.
DEVICE_TABLES = ("trials", "best", "choices", "skipped", "checks", "evidence", "savings", "devices")

_IDENTITY = dict.fromkeys(("type", "vendor", "architecture", "name"), str)
_CASE = dict.fromkeys(("device", "kernel", "version", "size"), str)


def _create_tables(database: "Database") -> None:
    database.table("devices").create(
        {
            "device": str,  # a label
            **_IDENTITY,
            "driver": str,
            "description": str,  # a Device as JSON
            "details": str,  # JSON: the device in a foreign file's own words, for exports
        },
        pk="device",
    )
    database.table("kernels").create(
        {
            **dict.fromkeys(("version", "kernel", "variant", "origin"), str),
            "problem": str,  # a Problem as JSON; NULL where a foreign file gave only results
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
            **dict.fromkeys(("baseline_ms", "baseline_spread_ms", "gflops", "gbps"), float),
        }
    )
    # What was not tuned, and why. `size` is NULL for all sizes, and `kernel_id` is the corpus's.
    database.table("skipped").create({**_CASE, "kernel_id": str, "verdict": str, "reason": str})
    # Configurations that somebody chose without giving a time.
    database.table("choices").create({**_CASE, "parameters": str})
    # A shortlist for each group of devices, from rank 1.
    database.table("defaults").create(
        {
            **dict.fromkeys(("kernel", "version", "size", "level"), str),
            **_IDENTITY,  # empty where the level does not use them
            "rank": int,
            "parameters": str,
            "local_memory": int,  # the most that any device reported for it
        }
    )


def _add_checks(database: "Database") -> None:
    # Untimed runs, mostly at sizes that were not tuned. `method` is a `journal.Method`.
    database.table("checks").create(
        {**_CASE, "parameters": str, "method": str, "status": str, "detail": str}
    )
    # What the checks of one configuration come to.
    database.table("evidence").create(
        {
            **dict.fromkeys(("device", "kernel", "version", "parameters"), str),
            "serves": str,  # NULL for every size, or an expression over the size names
            "failing_size": str,  # NULL if it failed nowhere
            "reason": str,  # why it does not serve every size
            "suggestion": str,  # a constraint for the spec, if a rule was confirmed
            "simulated": int,
            "simulation": str,  # why it was not simulated, or what the simulation left out
            "finding": str,  # of the baseline's, which bars nothing
            "constraints": str,  # JSON: the spec's at the time; no size beyond them was checked
        }
    )
    database.table("trials").add_column("in_final", int)
    database.table("defaults").add_column("serves", str)
    # Where the baseline is wrong. `size` is NULL for all sizes, and `level` is device or global.
    database.table("refusals").create(
        {**dict.fromkeys(("kernel", "version", "size", "level"), str), **_IDENTITY, "reason": str}
    )


def _add_views(database: "Database") -> None:
    """For users' own queries."""
    database.create_view(
        "speedups",
        """SELECT best.kernel, variant, size, device, name AS device_name, baseline_ms, time_ms,
                  baseline_ms / time_ms AS speedup, parameters
           FROM best JOIN kernels USING (version) JOIN devices USING (device)""",
        replace=True,
    )
    database.create_view(
        "failures",
        """SELECT kernel, size, device, parameters, status, detail
           FROM trials WHERE status != 'ok'""",
        replace=True,
    )


def _add_method_of_evidence(database: "Database") -> None:
    """NULL in older files, whose checks took rewrites and work-group sizes on trust."""
    database.table("evidence").add_column("method", int)


def _add_costs(database: "Database") -> None:
    # Of one launch. NULL unless energy was the objective, and then only finalists have it.
    database.table("trials").add_column("energy_mj", float)
    best = database.table("best")
    best.add_column("energy_mj", float)
    best.add_column("baseline_energy_mj", float)
    best.add_column("caches", str)  # an `outcomes.CacheState`
    # Where other work disturbed the final: `undecided` if a gain was withheld, else `estimated`.
    best.add_column("disturbed", str)


def _add_withheld(database: "Database") -> None:
    """What `tunesmith compare` has kept out of `defaults`. `cause` is differs or loses."""
    columns = ("kernel", "version", "parameters", "cause", "program", "detail")
    database.table("withheld").create(dict.fromkeys(columns, str))


def _add_savings(database: "Database") -> None:
    # What the library of `tunesmith run` saves on the host. The columns are a `journal.Saving`'s.
    database.table("savings").create(
        {
            **dict.fromkeys(("device", "version", "saving", "settings"), str),
            **dict.fromkeys(("plain_ms", "time_ms"), float),
            **dict.fromkeys(("reported_platform", "reported_name"), str),
        }
    )


_MIGRATIONS = (
    _create_tables,
    _add_checks,
    _add_views,
    _add_method_of_evidence,
    _add_costs,
    _add_withheld,
    _add_savings,
)
RESULTS = Format("results", int.from_bytes(b"TSrs"), _MIGRATIONS)


def device_row(label: str, device: Device) -> dict[str, object]:
    described = {"driver": device.driver, "description": device.model_dump_json()}
    return {"device": label, **device.identity._asdict(), **described}


def withheld_winners(defaults: sqlite3.Connection) -> set[tuple[str, str, str]]:
    """Version, size and device of each winner left out since it is at fault, or lost, somewhere."""
    rows = defaults.execute(
        f"""SELECT version, size, device FROM best JOIN devices USING (device)
           WHERE (version, parameters) IN (
               SELECT version, parameters FROM trials WHERE status IN {FAULTS}
               UNION SELECT version, parameters FROM evidence WHERE serves NOTNULL
               UNION SELECT version, parameters FROM withheld
           ) AND (version, size, name, parameters) NOT IN (
               SELECT version, size, name, parameters FROM defaults
           )"""
    )
    return {(version, size, device) for version, size, device in rows}
