"""Keep out of the defaults what `tunesmith compare` has withheld."""

import json
from collections.abc import Iterable, Iterator, Sequence

from tunesmith.defaults.evidence import Row
from tunesmith.devices.identity import Identity
from tunesmith.storage.withheld import Withheld


def without_withheld(defaults: Iterable[Row], withheld: Sequence[Withheld]) -> Iterator[Row]:
    """A shortlist ends with the baseline, so every launch still has an entry."""
    for row in defaults:
        own = (each for each in withheld if each.version == row["version"])
        group = tuple(row[field] for field in Identity._fields)
        if not any(each.covers(row["parameters"], json.loads(row["size"]), group) for each in own):
            yield row


def withheld_rows(withheld: Iterable[Withheld]) -> list[Row]:
    return [each.model_dump(exclude={"format", "code", "size", "group"}) for each in withheld]
