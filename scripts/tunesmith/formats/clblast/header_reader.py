"""Read CLBlast's `src/database/kernels` headers. They give a choice for each device, and no times.

A device's row becomes a stated choice. The default rows belong to no device, so they are kept
with the kernel, for the export.
"""

import codecs
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from tunesmith.devices.identity import Device
from tunesmith.errors import InputError
from tunesmith.formats.clblast.families import PRECISIONS
from tunesmith.formats.clblast.header_writer import (
    DEFAULT,
    MAX_PARAMETERS,
    NAME_BYTES,
    TYPE_CONSTANTS,
)
from tunesmith.formats.clblast.names import Spelling, device_of, snake_case
from tunesmith.formats.clblast.preprocessing import live_text
from tunesmith.formats.records import Batch, ForeignKernel

FORMAT = "clblast_header"

_ENTRY = re.compile(r"\bDatabaseEntry\s+\w+\s*=\s*(?=\{)")
_COMPANION = re.compile(r'extern\s+const\s+DatabaseEntry|#\s*include\s+"database/kernels/')
_PART_OF_AN_ENTRY = re.compile(
    r'\bDatabaseEntry\s+\w+\s*=|\b(?:Params\b|kDevice|Precision::)|(?:^|\{)\s*[0-9"]'
)
# The names of the two array types say nothing. A row's numbers are one token.
_TOKEN = re.compile(
    r'(?:[\s,]|(?:Name|Params)(?=\s*\{))*+("(?:[^"\\\n]|\\.)*+"|[0-9][0-9,\s]*+|[\w:]+|\S|\Z)'
)
_NUMBERS = re.compile(r"(?:(?:0|[1-9][0-9]{0,17})\s*+(?:,\s*+|\Z))*+")
_DEPTH = 12
_CONSTANTS = {f"kDeviceType{constant}": kind for kind, constant in TYPE_CONSTANTS.items()}

_Value: TypeAlias = "str | list[_Item]"


class _Item(NamedTuple):
    value: _Value  # a token, or what lies between two braces
    offset: int


def is_header(text: str) -> bool:
    """Also the two files of each family that only declare and include the others."""
    return bool(_ENTRY.search(text) or _COMPANION.search(text))


def read_header(name: str, text: str) -> Iterator[Batch | ForeignKernel]:
    if not _ENTRY.search(text):
        return
    bare = live_text(name, text, _PART_OF_AN_ENTRY)
    for entry in _ENTRY.finditer(bare):
        yield from _HeaderReader(name, bare).entry(entry.end())


@lru_cache(maxsize=4096)
def _device(spelling: Spelling) -> tuple[Device, dict[str, str]]:
    words = {f"clblast_device_{field}": each for field, each in spelling._asdict().items()}
    return device_of(words), words


class _HeaderReader:
    def __init__(self, file: str, text: str) -> None:
        self._file, self._text = file, text

    def entry(self, start: int) -> Iterator[Batch | ForeignKernel]:
        what = "an entry: a family, a precision, parameter names and vendors"
        family, precision, names, vendors = self._list(self._braces(start), what, 4)
        word = str(precision.value).rpartition("::k")[2]
        if word == "Any":  # the fallback for Apple's CPU driver, which is not a tuning result
            return
        digits = next((key for key, each in PRECISIONS.items() if each == word), None)
        if digits is None:
            raise self._fault(precision, "expected a precision, such as `Precision::kSingle`")
        parameters = [self._string(each) for each in self._list(names, "parameter names")]
        if not 0 < len({*parameters}) == len(parameters) <= MAX_PARAMETERS:
            raise self._fault(names, f"expected 1 to {MAX_PARAMETERS} different parameter names")
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]{0,60}", stem := self._string(family)):
            raise self._fault(family, "expected a family's name, such as `Xgemm`")
        rows: dict[Spelling, list[int]] = {}
        for spelling, values in self._rows(vendors, len(parameters)):
            rows.setdefault(spelling, values)  # CLBlast reads the first
        defaults = [[*key[:3], row] for key, row in sorted(rows.items()) if key.name == DEFAULT]
        facts = {"family": snake_case(stem), "parameters": parameters, "defaults": defaults}
        yield (kernel := ForeignKernel(stem, digits, {"format": FORMAT, **facts}))
        for key, values in rows.items():
            if key.name != DEFAULT:
                device, words = _device(key)
                choice = dict(zip(parameters, values, strict=True))
                yield Batch(device, kernel, {}, choice=choice, device_details=words)

    def _rows(self, vendors: _Item, width: int) -> Iterator[tuple[Spelling, list[int]]]:
        for each in self._list(vendors, "vendors"):
            kind, vendor, architectures = self._list(each, "a type, a vendor, architectures", 3)
            if str(kind.value).rpartition("::")[2] not in _CONSTANTS:
                raise self._fault(kind, f"expected one of {', '.join(_CONSTANTS)}")
            group = _CONSTANTS[str(kind.value).rpartition("::")[2]], self._string(vendor)
            for pair in self._list(architectures, "architectures"):
                architecture, devices = self._list(pair, "an architecture and its devices", 2)
                for row in self._list(devices, "devices"):
                    name, values = self._list(row, "a device's name and its values", 2)
                    spelling = Spelling(*group, self._string(architecture), self._name(name))
                    yield spelling, self._numbers(values, width)

    def _name(self, item: _Item) -> str:
        if str(item.value).endswith("kDeviceNameDefault"):
            return DEFAULT
        text = item if isinstance(item.value, str) else self._list(item, "a device's name", 1)[0]
        name = self._string(text).rstrip()
        if not 0 < len(name.encode()) <= NAME_BYTES:
            raise self._fault(item, f"a device's name has 1 to {NAME_BYTES} bytes")
        return name

    def _numbers(self, item: _Item, width: int) -> list[int]:
        """As in C++, those that are left out are 0."""
        text = "?".join(str(each.value) for each in self._list(item, "a row's values"))
        if not _NUMBERS.fullmatch(text):
            raise self._fault(item, "expected whole numbers from zero up, parted by commas")
        return [*map(int, text.replace(",", " ").split()[:width]), *[0] * width][:width]

    def _string(self, item: _Item) -> str:
        if not (isinstance(item.value, str) and re.fullmatch(r'".*"', item.value)):
            raise self._fault(item, "expected a text in quotes")
        try:
            data = codecs.decode(item.value[1:-1].encode(), "unicode_escape").encode("latin-1")
        except UnicodeError:
            raise self._fault(item, "this text has an escape that cannot be read") from None
        return data.decode(errors="ignore")  # a name may be cut within a character

    def _list(self, item: _Item, what: str, length: int | None = None) -> list[_Item]:
        if isinstance(item.value, str) or length not in (None, len(item.value)):
            raise self._fault(item, f"expected, in braces as CLBlast 1.1 and later have it, {what}")
        return item.value

    def _braces(self, start: int) -> _Item:
        nesting: list[list[_Item]] = [[]]
        for found in _TOKEN.finditer(self._text, start):
            item = _Item([] if found[1] == "{" else found[1], found.start(1))
            if item.value in ("", ";") or len(nesting) > _DEPTH:
                break
            if item.value != "}":
                nesting[-1].append(item)
            if isinstance(item.value, list):
                nesting.append(item.value)
            elif item.value == "}" and nesting.pop() is nesting[0][0].value:
                return nesting[0][0]
        raise self._fault(item, "the braces of the entry do not match up to here")

    def _fault(self, item: _Item, cause: str) -> InputError:
        return InputError(self._file, cause, self._text.count("\n", 0, item.offset) + 1)
