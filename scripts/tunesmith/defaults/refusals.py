"""The rows of `refusals`: where the baseline is wrong, nothing may be launched."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping

from tunesmith.defaults.evidence import Row
from tunesmith.devices.identity import Identity

_ANY_DEVICE = {"level": "global", **dict.fromkeys(Identity._fields, "")}


def refusal_rows(
    defaults: sqlite3.Connection, wrong: Iterable[Row], identities: Mapping[str, Identity]
) -> list[Row]:
    """`defaults` must hold `best` already, which shows where a baseline was found right."""
    tuned = defaults.execute("SELECT version, device, size FROM best")
    right: dict[str, set[tuple[Identity, str]]] = {}
    for version, device, size in tuned:
        right.setdefault(version, set()).add((identities[device], size))
    rows: dict[str, Row] = {}
    for row in wrong:
        about = {"kernel": row["kernel"], "version": row["version"], "reason": row["detail"]}
        for where in _refused(
            identities[row["device"]], row["size"], right.get(row["version"], set())
        ):
            rows.setdefault(repr([row["version"], where]), about | where)
    return [*rows.values()]


def _refused(identity: Identity, size: str, right: set[tuple[Identity, str]]) -> Iterator[Row]:
    device = {"level": "device", **identity._asdict()}
    yield {"size": size, **device}
    if all(identity != other for other, _ in right):
        yield {"size": None, **device}
    if all(size != other for _, other in right):
        yield {"size": size, **_ANY_DEVICE}
