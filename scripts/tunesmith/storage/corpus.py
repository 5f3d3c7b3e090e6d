"""The tables of `corpus/<source>.db`."""

import json
from collections.abc import Iterator
from pathlib import Path

from tunesmith.specs.kernel import Kernel
from tunesmith.storage.databases import Format, read_database

_TABLES = """
CREATE TABLE kernels (
    id TEXT PRIMARY KEY,
    name TEXT,  -- empty where a whole file was refused
    variant TEXT, origin TEXT, code TEXT, status TEXT, reason TEXT,
    missing TEXT, signatures TEXT, symbols TEXT, spec TEXT, features TEXT,  -- JSON
    benchmark TEXT, oracle INTEGER
);
CREATE TABLE origins (
    kernel_id TEXT REFERENCES kernels (id), origin TEXT, line INTEGER,
    benchmark TEXT, oracle INTEGER,
    PRIMARY KEY (kernel_id, origin, line)
);
CREATE TABLE files (origin TEXT PRIMARY KEY, digest TEXT, lines INTEGER);
"""

CORPUS = Format("corpus", int.from_bytes(b"TSco"), (_TABLES,))


def read_kernels(path: Path) -> Iterator[Kernel]:
    """The kernels that compile, in a stable order."""
    query = "SELECT * FROM kernels WHERE status = 'ok' ORDER BY name, variant, origin, id"
    with read_database(path, CORPUS) as connection:
        for row in connection.execute(query):
            plain = {key: row[key] for key in ("id", "name", "variant", "origin", "code")}
            nested = {k: json.loads(row[k] or "null") for k in ("signatures", "symbols", "spec")}
            yield Kernel.model_validate(plain | nested)
