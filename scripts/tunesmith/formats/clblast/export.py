"""CLBlast's `database.json`, and its seven files for each kernel family."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from tunesmith.digests import canonical_json
from tunesmith.formats.clblast.filing import family_and_precision
from tunesmith.formats.clblast.headers import header_files
from tunesmith.formats.clblast.names import fields_of
from tunesmith.formats.clblast.results import section_of
from tunesmith.formats.clblast.tables import Tables
from tunesmith.formats.export_folders import Folder
from tunesmith.formats.records import Batch
from tunesmith.formats.stored_results import (
    StoredKernel,
    leaders,
    stored_batches,
    stored_devices,
    stored_kernels,
)
from tunesmith.storage.databases import read_database
from tunesmith.storage.results import RESULTS


def export_clblast(defaults: Path, target: Path) -> None:
    """Write `database.json`, and `database/kernels/<family>/` as it lies under CLBlast's `src`."""
    folder = Folder(target)
    with read_database(defaults, RESULTS) as connection:
        kernels, devices = stored_kernels(connection), stored_devices(connection)
        for family, names, rows in Tables(kernels, devices.values(), leaders(connection), folder):
            for name, text in header_files(family, names, rows).items():
                folder.write("database", "kernels", family, name, text=text)
        sections = _sections(stored_batches(connection, kernels), kernels, folder)
    folder.write("database.json", text='{"sections": [\n' + ",\n".join(sections) + "\n]}\n")
    folder.write_notes()


def _sections(
    batches: Iterable[tuple[str, Batch]], kernels: Mapping[str, StoredKernel], folder: Folder
) -> list[str]:
    """Of two versions that a section cannot tell apart, the one in the sources is kept."""
    sections: dict[str, tuple[StoredKernel, str]] = {}
    for label, batch in batches:
        kernel = kernels[batch.kernel.version]
        names = batch.trials[0].parameters.keys()
        if not all(
            trial.parameters.keys() == names
            and all(type(v) is int for v in trial.parameters.values())
            for trial in batch.trials
        ):
            folder.note(f"{kernel} is left out of database.json, which takes only integers")
        elif batch.best:  # CLBlast's scripts would crown a failure where nothing passed
            device = batch.device_details or fields_of(batch.device)
            section = section_of(batch, *family_and_precision(kernel), device)
            key = canonical_json(section | {"results": None})
            entries = [(kernel, json.dumps(section, sort_keys=True))]
            if key in sections:
                entries = sorted([sections[key], *entries], key=lambda entry: not entry[0].local)
                used, other = (each for each, _ in entries)
                folder.note(
                    f"database.json, {label}: {used} clashes with {other}; the first is used"
                )
            sections[key] = entries[0]
    return [sections[key][1] for key in sorted(sections)]
