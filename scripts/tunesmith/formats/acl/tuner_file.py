"""The Arm Compute Library's tuner file: a work-group size for each id, and no times."""

import csv
import re
from collections.abc import Iterator, Mapping

from tunesmith.errors import InputError
from tunesmith.formats.records import Batch, ForeignKernel, Origin
from tunesmith.settings.imports import Import
from tunesmith.specs.rewriting import WORK_GROUP

AXES = WORK_GROUP  # a row's numbers take the names of our own parameters
BATCH_MODIFIER = "WBSM"

_LINES_TO_RECOGNISE = 8
_HEADER = re.compile(r'["\s]*lws([\s;,]+wbsm)?["\s;,]*', re.IGNORECASE)
# Spreadsheets change the separator and add quotes.
_ROW = re.compile(r'"?\s*[A-Za-z_][^;,\t]*([;,\t])(["\s]*-?\d[\d.eE+]*[" ]*(\1|$)){3}')
# Not 1.000, which may be a thousand.
_NUMBER = re.compile(r"[-+]?([0-9]{1,9}(\.00?)?|[0-9](\.[0-9]{1,15})?[eE]\+?0?[0-8])")
_NOT_IN_AN_ID = re.compile('[;"\N{REPLACEMENT CHARACTER}]')


def split_id(identifier: str) -> tuple[str, dict[str, int]]:
    """The kernel and global size, if tunesmith wrote the id. The library's own ids are opaque."""
    match = re.fullmatch(r"(.+)_([0-9]{1,18})_([0-9]{1,18})_([0-9]{1,18})", identifier)
    if not match:
        return identifier, {}
    return match[1], dict(zip("xyz", map(int, match.groups()[1:]), strict=True))


def join_id(kernel: str, size: Mapping[str, int]) -> str:
    return "_".join([kernel, *(str(size.get(axis, 1)) for axis in "xyz")])


def is_id(text: str) -> bool:
    """The library's file has no way of quoting."""
    return text.isprintable() and not _NOT_IN_AN_ID.search(text)


def separator_of(name: str, head: str) -> str | None:
    """None unless a file that starts with `head` is a tuner file."""
    lines = [line for line in head.splitlines() if line.strip(' ;,\t"')][:_LINES_TO_RECOGNISE]
    row = next(filter(None, map(_ROW.match, lines)), None)
    if any(map(_HEADER.fullmatch, lines)):
        return row[1] if row else ";"
    if name.lower().endswith(".csv") and lines and ";" in lines[0]:
        return row[1] if row else ";"
    # Other tables have commas too, and more columns.
    fits = row and (row[1] == ";" or all(line.count(row[1]) <= 4 for line in lines))
    return row[1] if row and fits else None


def read_choices(file: str, text: str, separator: str, entry: Import) -> Iterator[Batch]:
    choices: dict[str, dict[str, int]] = {}
    names: tuple[str, ...] = AXES
    for number, line in enumerate(text.splitlines(), 1):
        try:
            fields = [field.strip() for field in next(csv.reader([line], delimiter=separator), [])]
        except csv.Error as error:
            raise InputError(file, str(error), number) from None
        if header := _HEADER.fullmatch(line):
            names = (*AXES, BATCH_MODIFIER) if header[1] else AXES
        elif any(fields) and (choices or not _is_title(fields)):
            choices.setdefault(fields[0], _choice(fields, names, file, number))
    if not choices and not _HEADER.fullmatch(text):
        raise InputError(file, "has no row of the form `id;x;y;z`", 1)
    device = Origin(file, choices, entry).device()
    for identifier, choice in choices.items():
        yield Batch(device, ForeignKernel(identifier, "", {"format": "acl"}), {}, choice=choice)


def _is_title(fields: list[str]) -> bool:
    return not any(re.fullmatch(r"[-+\d.]+", field) for field in fields[1:])


def _choice(fields: list[str], names: tuple[str, ...], file: str, line: int) -> dict[str, int]:
    if len(fields) <= len(names) or not fields[0]:
        raise InputError(file, f"a row needs an id and {len(names)} numbers", line)
    if not is_id(fields[0]):
        raise InputError(file, f"the id {fields[0]!r:.60} is not plain UTF-8 text", line)
    for name, value in zip(names, fields[1:], strict=False):
        if not _NUMBER.fullmatch(value) or float(value) % 1 or (name in AXES and float(value) < 0):
            cause = "work-group size" if name in AXES else "batch size modifier"
            raise InputError(file, f"`{value[:40]}` is no {cause}", line)
    return {name: int(float(value)) for name, value in zip(names, fields[1:], strict=False)}


def tuner_text(choices: Mapping[str, Mapping[str, int]]) -> str:
    """Without a header where possible, since only that form loads in every release."""
    rows = sorted(choices.items())
    modified = any(BATCH_MODIFIER in choice for _, choice in rows)
    names = (*AXES, BATCH_MODIFIER) if modified else AXES
    lines = [";".join([key, *(str(choice.get(n, 0)) for n in names)]) for key, choice in rows]
    # The library takes a first line that contains either word for the header.
    if modified or re.search("lws|wbsm", lines[0]):
        lines.insert(0, "lws wbsm" if modified else "lws")
    return "\n".join(lines) + "\n"
