"""The rows of `refusals`: where the baseline is wrong, nothing may be launched."""

from collections.abc import Iterable, Iterator, Mapping

import pandas as pd

from tunesmith.defaults.evidence import Row
from tunesmith.devices.identity import Identity

_ANY_DEVICE = {"level": "global", **dict.fromkeys(Identity._fields, "")}


def refusal_rows(
    best: pd.DataFrame, wrong: Iterable[Row], identities: Mapping[str, Identity]
) -> list[Row]:
    """`best` shows where a baseline was found right."""
    right: dict[str, set[tuple[Identity, str]]] = {}
    for version, device, size in best[["version", "device", "size"]].to_numpy():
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
