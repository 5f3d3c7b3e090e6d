"""Join the shards' databases. This needs no device, so it runs where Snakemake does."""

from pathlib import Path

from tunesmith.errors import DeviceError
from tunesmith.storage.databases import read_database, write_database
from tunesmith.storage.results import DEVICE_TABLES, RESULTS

_Row = tuple[object, ...]


def gather_shards(shards: list[Path], target: Path) -> None:
    """Each shard has its own kernels and sizes. All of them list what nobody can tune."""
    tables: dict[str, dict[_Row, None]] = {name: {} for name in ("kernels", *DEVICE_TABLES)}
    drivers: dict[str, None] = {}
    for shard in shards:
        with read_database(shard, RESULTS) as database:
            for name, rows in tables.items():
                rows |= dict.fromkeys(map(tuple, database.execute(f"SELECT * FROM {name}")))
            described = database.execute("SELECT name || ' with driver ' || driver FROM devices")
            drivers[described.fetchone()[0]] = None
    if len(drivers) > 1:
        raise DeviceError(
            f"the shards did not run on identical devices: {'; '.join(drivers)}. Narrow the "
            f"device's `resources` to nodes that are alike, delete {shards[0].parent} and run again"
        )
    # Identical boards may still report slightly different amounts of memory.
    tables["devices"] = dict.fromkeys(list(tables["devices"])[:1])
    with write_database(target, RESULTS) as gathered:
        for name, rows in tables.items():
            table = gathered.table(name)
            table.insert_all([[*table.columns_dict], *rows])
