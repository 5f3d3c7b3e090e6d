"""The file of shortlist winners that the C++ runtime saves after tuning on a user's machine."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

from tunesmith.devices.identity import Device
from tunesmith.errors import InputError
from tunesmith.formats.records import Batch, ForeignKernel, plain_name, timed

_Value = TypeVar("_Value")
_VERSION_COLUMN = "tunesmith_winners"
_DEVICE_COLUMNS = ("type", "vendor", "architecture", "name", "driver", "platform")
_COLUMNS = ("kernel", "version", "size", *_DEVICE_COLUMNS, "parameters", "time_ns", "local_memory")
# The column's name with a separator on either side, since columns may come in any order.
_HEADER = re.compile(
    rf'^[^\n]*?(?:{_VERSION_COLUMN}[" ]*([,;|\t])|([,;|\t])[" ]*{_VERSION_COLUMN})',
    re.IGNORECASE | re.MULTILINE,
)


def is_winners_file(head: str) -> bool:
    return bool(_HEADER.search(head))


def read_winners(file: str, text: str) -> Iterator[Batch]:
    header = _HEADER.search(text)
    assert header
    lines_before = text.count("\n", 0, header.start())
    table = io.StringIO(text[header.start() :], newline="")
    rows = csv.reader(table, delimiter=header[1] or header[2], skipinitialspace=True)
    try:
        names = [name.strip().lower() for name in next(rows)]
        if missing := [name for name in (_VERSION_COLUMN, *_COLUMNS) if name not in names]:
            raise ValueError(f"lacks the column {missing[0]}")
        for row in rows:
            fields = [plain_name(field) for field in row]
            if any(fields) and [field.lower() for field in fields] != names:
                if len(fields) < len(names) or any(fields[len(names) :]):
                    raise ValueError(f"has {len(fields)} fields where the header has {len(names)}")
                yield _batch(dict(zip(names, fields, strict=False)))
    except (ValueError, csv.Error) as error:
        raise InputError(file, str(error), lines_before + rows.line_num) from None


def _batch(row: Mapping[str, str]) -> Batch:
    if _integer(row[_VERSION_COLUMN]) != 1:
        raise ValueError(f"has format version {row[_VERSION_COLUMN]}; upgrade tunesmith")
    if "\N{REPLACEMENT CHARACTER}" in "".join(row[name] for name in _COLUMNS):
        raise ValueError("is not UTF-8 text; save it so")
    if row["type"] not in ("cpu", "gpu", "accelerator", "other"):
        raise ValueError(f"`{row['type'][:40]}` is no type of device")
    if blank := [name for name in ("kernel", "version", "name") if not row[name]]:
        raise ValueError(f"the column {blank[0]} is empty")
    trial = timed(_pairs(row["parameters"], _value), _integer(row["time_ns"]) / 1e6)
    return Batch(
        device=Device.model_validate({name: row[name] for name in _DEVICE_COLUMNS}),
        kernel=ForeignKernel(row["kernel"], "", {}, known_version=row["version"]),
        size=_pairs(row["size"], _integer),
        trials=[trial._replace(local_memory=_integer(row["local_memory"]))],
    )


def _pairs(text: str, read: Callable[[str], _Value]) -> dict[str, _Value]:
    pairs = [pair.partition("=") for pair in text.split()]
    for name in (name for name, sign, _ in pairs if not sign):
        raise ValueError(f"`{name[:40]}` is not of the form NAME=value")
    return {name: read(value) for name, _, value in pairs}


def _value(text: str) -> int | float | str:
    """Spelt as Python does, with a comment for each space."""
    if re.fullmatch(r"-?[0-9]+", text):
        return _integer(text)
    is_real = re.fullmatch(r"-?[0-9]+(\.[0-9]+)?(e[-+][0-9]+)?", text) and str(float(text)) == text
    return float(text) if is_real else text.replace("/**/", " ")


def _integer(text: str) -> int:
    if not re.fullmatch(r"-?[0-9]{1,18}(\.0)?", text):
        raise ValueError(f"`{text[:40]}` is no whole number")
    return int(text.removesuffix(".0"))
