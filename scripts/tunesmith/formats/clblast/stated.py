"""The tables of the imported headers, put together again from `defaults.db`."""

import json
import sqlite3
from collections.abc import Mapping

from pydantic import Field, NonNegativeInt, TypeAdapter, ValidationError

from tunesmith.errors import TunesmithError
from tunesmith.formats.clblast.header_reader import FORMAT
from tunesmith.formats.clblast.header_writer import DEFAULT, Table
from tunesmith.formats.clblast.names import Spelling, spelling_of
from tunesmith.formats.export_folders import Folder
from tunesmith.formats.json_files import Lenient
from tunesmith.formats.stored_results import StoredDevice, StoredKernel

Tables = dict[str, dict[str, Table]]  # by family and precision


class _Facts(Lenient):
    """They may have come in somebody's database, and will be written as C++."""

    family: str = Field(pattern=r"^[a-z][a-z0-9_]{0,99}$")
    parameters: tuple[str, ...]
    defaults: list[tuple[str, str, str, list[NonNegativeInt]]]


def stated_tables(
    connection: sqlite3.Connection,
    kernels: Mapping[str, StoredKernel],
    devices: Mapping[str, StoredDevice],
    folder: Folder,
) -> tuple[Tables, set[str]]:
    """Also gives the labels of the devices that come from them."""
    tables: Tables = {}
    labels, numbers = set(), TypeAdapter(list[NonNegativeInt])
    choices = [*connection.execute("SELECT version, device, parameters FROM choices")]
    by_version: dict[str, Table] = {}
    try:
        for version, kernel in kernels.items():
            if kernel.described.details.get("format") == FORMAT:
                by_version[version] = _add_table(tables, kernel)
        for version, label, text in (row for row in choices if row[0] in by_version):
            table, spelling = by_version[version], spelling_of(devices[label].details or {})
            row = numbers.validate_python([*map(json.loads(text).get, table.names)])
            if table.rows.setdefault(spelling, row) != row:
                folder.note(f"{kernels[version]} has two rows for {spelling.name}; one is used")
            labels.add(label)
    except ValidationError:
        raise TunesmithError(f"imports: the rows of {kernels[version]} are damaged") from None
    return tables, labels


def _add_table(tables: Tables, kernel: StoredKernel) -> Table:
    facts, precision = _Facts.model_validate(kernel.described.details), kernel.described.variant
    of_family = tables.setdefault(facts.family, {})
    if precision in of_family:
        raise TunesmithError(
            f"imports: there are two versions of CLBlast's header {facts.family}_{precision}.hpp; "
            "import those of one checkout"
        )
    of_family[precision] = table = Table(facts.parameters, {})
    for kind, vendor, architecture, row in facts.defaults:
        table.rows[Spelling(kind, vendor, architecture, DEFAULT)] = row
    return table
