"""CLBlast's `database.json`, and its seven files for each kernel family."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from tunesmith.digests import canonical_json
from tunesmith.errors import TunesmithError
from tunesmith.formats.clblast.families import PARAMETERS
from tunesmith.formats.clblast.filing import Filing, Library, UnreadError
from tunesmith.formats.clblast.header_reader import FORMAT
from tunesmith.formats.clblast.header_writer import header_files
from tunesmith.formats.clblast.names import fields_of
from tunesmith.formats.clblast.results import section_of
from tunesmith.formats.clblast.stated import stated_tables
from tunesmith.formats.clblast.tables import TableBuilder
from tunesmith.formats.export_folders import Folder
from tunesmith.formats.records import Batch
from tunesmith.formats.stored_results import (
    StoredKernel,
    leaders,
    restricted_configurations,
    stored_batches,
    stored_devices,
    stored_kernels,
)
from tunesmith.specs.rewriting import reach_of
from tunesmith.storage.databases import read_database
from tunesmith.storage.results import RESULTS


def export_clblast(defaults: Path, target: Path) -> None:
    """Write `database.json`, and `database/kernels/<family>/` as it lies under CLBlast's `src`."""
    folder = Folder(target)
    with read_database(defaults, RESULTS) as connection:
        kernels, devices = stored_kernels(connection), stored_devices(connection)
        stated, only_stated = stated_tables(connection, kernels, devices, folder)
        names = {
            family: tables[min(tables, key=lambda each: each != "32")].names
            for family, tables in stated.items()
        }
        library = Library({**PARAMETERS, **names}, is_imported=bool(stated))
        filings = _filings(library, kernels, folder)
        builder = TableBuilder(library, stated, folder)
        found = (each for each in leaders(connection, kernels, folder) if each.version in filings)
        builder.add(
            ((each, kernels[each.version], filings[each.version]) for each in found),
            (device for label, device in devices.items() if label not in only_stated),
        )
        for family, tables in builder.tables():
            for name, text in header_files(family, tables).items():
                folder.write("database", "kernels", family, name, text=text)
        batches = _deployable(stored_batches(connection, kernels), connection, filings)
        sections = _sections(batches, kernels, filings, folder)
    folder.write("database.json", text='{"sections": [\n' + ",\n".join(sections) + "\n]}\n")
    folder.write_notes()


def _filings(
    library: Library, kernels: Mapping[str, StoredKernel], folder: Folder
) -> dict[str, Filing]:
    """By version. What a user's own spec asks for is never left out."""
    filings, errors = {}, []
    for version, kernel in kernels.items():
        if kernel.described.details.get("format") in ("acl", FORMAT):
            continue
        try:
            filings[version] = library.filing(kernel)
        except UnreadError as error:
            problem = kernel.problem
            if kernel.local and problem and not (problem.inferred or problem.spec.recorded):
                errors.append(f"exports: clblast: CLBlast would never read {kernel}: {error}")
            else:
                folder.note(f"{kernel} is left out of the headers: {error}")
    if errors:
        raise TunesmithError("\n".join(errors))
    return filings


def _deployable(
    batches: Iterable[tuple[str, Batch]],
    connection: sqlite3.Connection,
    filings: Mapping[str, Filing],
) -> Iterable[tuple[str, Batch]]:
    """CLBlast's scripts crown the fastest row of a section, so each must suit every size."""
    restricted = restricted_configurations(connection)
    for label, batch in batches:
        version = batch.kernel.version
        if version in filings and batch.kernel.details.get("format") != "clblast":
            trials = [
                trial._replace(
                    parameters=filings[version].row(trial.parameters),
                    time_ms=None
                    if (version, canonical_json(trial.parameters)) in restricted
                    else trial.time_ms,
                )
                for trial in batch.trials
                if not reach_of(trial.parameters)
            ]
            batch = replace(batch, trials=trials)
        if any(trial.time_ms for trial in batch.trials):  # or they would crown a failure
            yield label, batch


def _sections(
    batches: Iterable[tuple[str, Batch]],
    kernels: Mapping[str, StoredKernel],
    filings: Mapping[str, Filing],
    folder: Folder,
) -> list[str]:
    """Of two versions that a section cannot tell apart, the one in the sources is kept."""
    sections: dict[str, tuple[StoredKernel, str]] = {}
    for label, batch in batches:
        kernel, names = kernels[batch.kernel.version], batch.trials[0].parameters.keys()
        filing, facts = filings.get(batch.kernel.version), batch.kernel.details
        if facts.get("format") == "clblast":  # as it came
            filing = Filing(str(facts.get("family")), batch.kernel.variant)
        if not all(
            trial.parameters.keys() == names
            and all(type(v) is int for v in trial.parameters.values())
            for trial in batch.trials
        ):
            folder.note(f"{kernel} is left out of database.json, which takes only integers")
        elif filing:
            device = batch.device_details or fields_of(batch.device)
            section = section_of(batch, filing.family, filing.precision, device)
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
