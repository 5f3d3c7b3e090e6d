"""Every trial, as one T4 file for each device, kernel version and size."""

from pathlib import Path

from tunesmith.formats.export_folders import Folder
from tunesmith.formats.stored_results import stored_batches, stored_kernels
from tunesmith.formats.t4.results import t4_text
from tunesmith.storage.databases import read_database
from tunesmith.storage.results import RESULTS


def export_t4(defaults: Path, target: Path) -> None:
    """Write `<device>/<kernel>_<size>.json`."""
    folder = Folder(target)
    with read_database(defaults, RESULTS) as connection:
        for label, batch in stored_batches(connection, stored_kernels(connection)):
            kernel, size = batch.kernel, (f"{name}{value}" for name, value in batch.size.items())
            words = " ".join([kernel.name, kernel.variant, *size])
            name = folder.name_for(words, [kernel.version, batch.size])
            folder.write(folder.name_for(label), f"{name}.json", text=t4_text(batch))
