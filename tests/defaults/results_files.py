"""Build the databases that the defaults stage reads, and query what it writes."""

import json
import sqlite3
from contextlib import closing

from tunesmith.defaults.picking import pick_defaults
from tunesmith.devices.identity import Device
from tunesmith.digests import canonical_json
from tunesmith.settings.imports import Aliases
from tunesmith.specs.problem import Problem
from tunesmith.storage.databases import write_database
from tunesmith.storage.results import RESULTS
from tunesmith.tuning.verification.check_history import METHOD

SIZE = {"n": 64}


def gpu(name, vendor="NVIDIA", architecture="SM8.0", driver="1"):
    return Device(type="gpu", vendor=vendor, architecture=architecture, name=name, driver=driver)


def problem(code="kernel void scale() {}", inferred=False, **spec):
    spec = {"parameters": {"W": [*range(1, 13)]}, "baseline": {"W": 1}, "sizes": [SIZE]} | spec
    fields = {"id": "1", "name": "scale", "origin": "scale.cl", "code": code}
    fields["signatures"] = {"scale": {"parameters": []}}
    return Problem(**fields, inferred=inferred, spec={"kernel": "scale", "global": 1} | spec)


def without_spec(size):
    axes = ("LOCAL_X", "LOCAL_Y", "LOCAL_Z")
    spec = {"parameters": dict.fromkeys(axes, (0, 1)), "baseline": dict.fromkeys(axes, 0)}
    return problem(inferred=True, sizes=[size], **spec)


def tuning_database(
    path,
    device,
    outcomes,
    kernel=None,
    best=None,
    size=SIZE,
    other_sizes=(),
    serves=None,
    method=METHOD,
):
    """`outcomes` maps values of W to a time or a status. The label is the file's name.

    `serves` is the evidence, by value. Without it, all that never failed serve every size.
    """
    kernel = kernel or problem()
    case = {"device": path.stem, "kernel": kernel.name, "version": kernel.version}
    tried = [(at, *each) for at, some in [(size, outcomes), *other_sizes] for each in some.items()]
    if serves is None:
        failing = {key for _, key, outcome in tried if isinstance(outcome, str)}
        serves = {key: None for _, key, _ in tried if key not in failing}
    constraints = canonical_json([*map(str, kernel.spec.constraints)])
    tables = {
        "devices": [
            {"device": path.stem, **device.identity._asdict(), "driver": device.driver}
            | {"description": device.model_dump_json()}
        ],
        "kernels": [
            {"version": kernel.version, "kernel": kernel.name, "variant": kernel.variant}
            | {"problem": kernel.model_dump_json()}
        ],
        "trials": [
            case
            | {"size": canonical_json(at), "parameters": _parameters(kernel, key), "runs": 3}
            | {"status": outcome if isinstance(outcome, str) else "ok", "local_memory": 16}
            | {"time_ms": None if isinstance(outcome, str) else outcome}
            for at, key, outcome in tried
        ],
        "evidence": [
            case
            | {"parameters": _parameters(kernel, key), "serves": sizes, "simulated": 1}
            | {"constraints": constraints, "method": method}
            for key, sizes in serves.items()
        ],
    }
    if best is not None:
        winner = {"size": canonical_json(size), "parameters": _parameters(kernel, best)}
        tables["best"] = [case | winner | {"time_ms": outcomes[best], "baseline_ms": 9.0}]
    with write_database(path, RESULTS) as database:
        for table, rows in tables.items():
            database.table(table).insert_all(rows)
    return path


def _parameters(kernel, key):
    values = key if isinstance(key, tuple) else (key,)
    return canonical_json(dict(zip(kernel.spec.parameters, values, strict=True)))


def merged(folder, tuning, imported=(), **aliases):
    pick_defaults(list(tuning), list(imported), folder / "defaults.db", Aliases(**aliases))
    return folder / "defaults.db"


def query(path, sql, *values):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(sql, values).fetchall()


def shortlist(path, level, size=SIZE, **group):
    """The configurations' values, by rank. A lone value is given bare."""
    where = {"level": level, "size": canonical_json(size)} | group
    condition = " AND ".join(f"{name} = ?" for name in where)
    sql = f"SELECT parameters FROM defaults WHERE {condition} ORDER BY rank"
    rows = [tuple(json.loads(text).values()) for (text,) in query(path, sql, *where.values())]
    return [row[0] if len(row) == 1 else row for row in rows]
