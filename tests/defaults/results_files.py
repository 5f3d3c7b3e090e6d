"""Build the databases that the defaults stage reads, and query what it writes."""

import json
import sqlite3
from contextlib import closing

from tunesmith.defaults.picking import pick_defaults
from tunesmith.devices.identity import Device
from tunesmith.digests import canonical_json
from tunesmith.settings.imports import Aliases
from tunesmith.specs.problem import Problem
from tunesmith.storage.databases import create_database
from tunesmith.storage.results import RESULTS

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


def tuning_database(path, device, outcomes, kernel=None, best=None, size=SIZE, other_sizes=()):
    """`outcomes` maps values of W to a time or a status. The label is the file's name."""
    kernel = kernel or problem()
    case = {"device": path.stem, "kernel": kernel.name, "version": kernel.version}
    with create_database(path, RESULTS) as database:
        database["devices"].insert(
            {"device": path.stem, **device.identity._asdict(), "driver": device.driver}
            | {"description": device.model_dump_json()}
        )
        database["kernels"].insert(
            {"version": kernel.version, "kernel": kernel.name, "variant": kernel.variant}
            | {"problem": kernel.model_dump_json()}
        )
        database["trials"].insert_all(
            case
            | {"size": canonical_json(at), "parameters": _parameters(kernel, key), "runs": 3}
            | {"status": outcome if isinstance(outcome, str) else "ok", "local_memory": 16}
            | {"time_ms": None if isinstance(outcome, str) else outcome}
            for at, results in [(size, outcomes), *other_sizes]
            for key, outcome in results.items()
        )
        if best is not None:
            database["best"].insert(
                case
                | {"size": canonical_json(size), "parameters": _parameters(kernel, best)}
                | {"time_ms": outcomes[best], "baseline_ms": 9.0}
            )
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
