"""The tables of a tuning database. `defaults.db` has the same, and fills the last two as well.

`size` and `parameters` are canonical JSON objects. `version` tells one kernel from another and
from its own earlier texts: times are comparable only within one `version` and `size`.
"""

import sqlite3

from tunesmith.outcomes import FAULTS
from tunesmith.storage.databases import Format

# Narrowest first. A level's group is named by that many leading fields of an `Identity`.
LEVELS = {"device": 4, "architecture": 3, "vendor": 2, "type": 1, "global": 0}
NO_SIZE = "0"  # what a barred configuration serves
# Those with a column `device`. The table that the others refer to comes last.
DEVICE_TABLES = ("trials", "best", "choices", "skipped", "checks", "evidence", "devices")

_IDENTITY = "type TEXT, vendor TEXT, architecture TEXT, name TEXT"
_CASE = "device TEXT, kernel TEXT, version TEXT, size TEXT"

_VERSION_1 = f"""
CREATE TABLE devices (
    device TEXT PRIMARY KEY,  -- a label
    {_IDENTITY}, driver TEXT,
    description TEXT,  -- a Device as JSON
    details TEXT  -- JSON: the device in a foreign file's own words, for exports
);
CREATE TABLE kernels (
    version TEXT PRIMARY KEY, kernel TEXT, variant TEXT, origin TEXT,
    problem TEXT,  -- a Problem as JSON; NULL where a foreign file gave results without a kernel
    local INTEGER,  -- in defaults.db: 1 if it is in the sources as they are now, else 0
    details TEXT  -- JSON: what else a foreign file says about the kernel
);
CREATE TABLE trials (
    {_CASE}, parameters TEXT, status TEXT,
    time_ms REAL,  -- the median of `runs` launches; NULL unless the status is ok
    spread_ms REAL,  -- the standard error of that median; NULL after a single run
    runs INTEGER,
    local_memory INTEGER,  -- bytes, of the launch that needs most
    detail TEXT,  -- why it failed, or the build log
    sequence INTEGER,  -- its place in the search, from 1
    seed INTEGER, tunesmith TEXT
);
CREATE TABLE best (
    {_CASE}, parameters TEXT, time_ms REAL, spread_ms REAL,
    baseline TEXT,  -- the baseline's parameters
    baseline_ms REAL, baseline_spread_ms REAL, gflops REAL, gbps REAL
);
CREATE TABLE skipped (  -- what was not tuned, and why; `size` is NULL for all sizes
    {_CASE},
    kernel_id TEXT,  -- the corpus's id
    verdict TEXT, reason TEXT
);
CREATE TABLE choices (  -- configurations that somebody chose without giving a time
    {_CASE}, parameters TEXT
);
CREATE TABLE defaults (  -- a shortlist for each group of devices, from rank 1
    kernel TEXT, version TEXT, size TEXT, level TEXT,
    {_IDENTITY},  -- empty where the level does not use them
    rank INTEGER, parameters TEXT,
    local_memory INTEGER  -- the most that any device reported for it
);
"""

# `serves` is NULL for every size, or else an expression over the size names that must hold.
_VERSION_2 = f"""
CREATE TABLE checks (  -- untimed runs, mostly at sizes that were not tuned
    {_CASE}, parameters TEXT,
    method TEXT,  -- see `journal.Method`
    status TEXT, detail TEXT
);
CREATE TABLE evidence (  -- what the checks of one configuration come to
    device TEXT, kernel TEXT, version TEXT, parameters TEXT,
    serves TEXT,
    failing_size TEXT,  -- NULL if it failed nowhere
    reason TEXT,  -- why it does not serve every size
    suggestion TEXT,  -- a constraint for the spec, if a rule was confirmed
    simulated INTEGER,
    simulation TEXT,  -- why it was not simulated, or what the simulation left out
    finding TEXT,  -- of the baseline's, which bars nothing
    constraints TEXT  -- JSON: the spec's at the time, since no size beyond them was checked
);
ALTER TABLE trials ADD COLUMN in_final INTEGER;
ALTER TABLE defaults ADD COLUMN serves TEXT;
CREATE TABLE refusals (  -- where the baseline is wrong; `size` is NULL for all sizes
    kernel TEXT, version TEXT, size TEXT,
    level TEXT,  -- device or global
    {_IDENTITY}, reason TEXT
);
"""

RESULTS = Format("results", int.from_bytes(b"TSrs"), (_VERSION_1, _VERSION_2))


def withheld_winners(defaults: sqlite3.Connection) -> set[tuple[str, str, str]]:
    """Version, size and device of each winner left out since it is at fault somewhere."""
    rows = defaults.execute(
        f"""SELECT version, size, device FROM best JOIN devices USING (device)
           WHERE (version, parameters) IN (
               SELECT version, parameters FROM trials WHERE status IN {FAULTS}
               UNION SELECT version, parameters FROM evidence WHERE serves NOTNULL
           ) AND (version, size, name, parameters) NOT IN (
               SELECT version, size, name, parameters FROM defaults
           )"""
    )
    return {(version, size, device) for version, size, device in rows}
