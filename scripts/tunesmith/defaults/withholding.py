"""Keep out of the defaults what `tunesmith compare` has withheld."""

import json
from collections.abc import Iterable, Sequence

from tunesmith.defaults.evidence import Row
from tunesmith.devices.identity import Identity
from tunesmith.storage.withheld import Withheld


def split_withheld(
    defaults: Iterable[Row], withheld: Sequence[Withheld]
) -> tuple[list[Row], list[Row]]:
    """The rows of `defaults` that stay, and those of `withheld`. A shortlist keeps its baseline."""
    kept, left_out = [], {}
    for row in defaults:
        if each := next((it for it in withheld if _covers(it, row)), None):
            facts = each.model_dump(include={"kernel", "version", "cause", "program", "detail"})
            left_out[each.version, row["parameters"]] = facts | {"parameters": row["parameters"]}
        else:
            kept.append(row)
    return kept, [*left_out.values()]


def _covers(withheld: Withheld, row: Row) -> bool:
    if withheld.version != row["version"]:
        return False
    group = tuple(row[field] for field in Identity._fields)
    return withheld.covers(row["parameters"], json.loads(row["size"]), group)
