"""The comments that tell a header's reader where its numbers came from."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from tunesmith.headers.catalog import CatalogKernel
from tunesmith.headers.choosing import spell
from tunesmith.storage.databases import read_database
from tunesmith.storage.results import RESULTS


def pairs(values: dict[str, object] | dict[str, int]) -> str:
    return " ".join(f"{name}={spell(value)}" for name, value in values.items())


class Provenance:
    """It holds no times or counts, so that a longer search alone changes no header."""

    def __init__(self, defaults: Path) -> None:
        self._searches: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        with read_database(defaults, RESULTS) as connection:
            self.devices = [
                f"{row['device']}: {row['vendor']} {row['name']} ({row['architecture']}), "
                f"driver {row['driver'] or 'unknown'}"
                for row in connection.execute("SELECT * FROM devices ORDER BY device")
            ]
            for version, seed, tunesmith, device in sorted(
                connection.execute("SELECT DISTINCT version, seed, tunesmith, device FROM trials"),
                key=lambda row: [*map(str, row)],
            ):
                by = f"tunesmith {tunesmith}, seed {seed}" if tunesmith else "another tuner"
                self._searches[version][by].append(device)

    def of(self, kernel: CatalogKernel) -> Iterator[str]:
        for by, devices in self._searches[kernel.version].items():
            yield f"measured by {by}, on {', '.join(devices)}"
        names = kernel.plan.parameters
        if kernel.version:
            yield f"first choices of ({' '.join(names)}):"
        sizes = [pairs(size) or "any size" for size in kernel.sizes]
        for group, shortlists in kernel.shortlists.items():
            who = " ".join(filter(None, group))
            for size, entry, (first, *_) in shortlists:
                spelt = " ".join([spell(value) or "-" for value in kernel.rows[first].values])
                yield f"  entry {entry}, {who}, {sizes[size]}: {spelt}"
