"""The tables of `corpus/<source>.db`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from tunesmith.specs.kernel import Kernel
from tunesmith.storage.databases import Format, read_database

if TYPE_CHECKING:
    from sqlite_utils import Database


def _create_tables(database: "Database") -> None:
    labels = {"benchmark": str, "oracle": int}
    database.table("kernels").create(
        {
            "id": str,
            "name": str,  # empty where a whole file was refused
            **dict.fromkeys(("variant", "origin", "code", "status", "reason"), str),
            **dict.fromkeys(("missing", "signatures", "symbols", "spec", "features"), str),  # JSON
            **labels,
        },
        pk="id",
    )
    database.table("origins").create(
        {"kernel_id": str, "origin": str, "line": int, **labels},
        pk=("kernel_id", "origin", "line"),
        foreign_keys=[("kernel_id", "kernels", "id")],
    )
    database.table("files").create({"origin": str, "digest": str, "lines": int}, pk="origin")


def _add_proposals(database: "Database") -> None:
    """What a proposer printed in each round, and the verdict."""
    candidate = {"kernel": str, "round": int, "answer": str, "file": str}
    verdict = {"accepted": int, "status": str, "reason": str, "gain": float}
    database.table("proposals").create(candidate | verdict)


CORPUS = Format("corpus", int.from_bytes(b"TSco"), (_create_tables, _add_proposals))


def read_kernels(path: Path) -> Iterator[Kernel]:
    """The kernels that compile, in a stable order."""
    query = "SELECT * FROM kernels WHERE status = 'ok' ORDER BY name, variant, origin, id"
    with read_database(path, CORPUS) as connection:
        for row in connection.execute(query):
            plain = {key: row[key] for key in ("id", "name", "variant", "origin", "code")}
            nested = {k: json.loads(row[k] or "null") for k in ("signatures", "symbols", "spec")}
            yield Kernel.model_validate(plain | nested)
