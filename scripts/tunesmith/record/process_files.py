"""The two files of a process under the interposer: a log, `<id>.jsonl`, and `<id>.counts`.

The log only grows, and a line counts once its newline is written. The counters are mapped into
the process, so both files are up to date however it ends.
"""

import struct
from pathlib import Path
from typing import NamedTuple, TypeVar

from pydantic import TypeAdapter, ValidationError

from tunesmith.errors import InputError

_COUNTERS = struct.Struct("<QQQQ")
_Line = TypeVar("_Line")


class Counters(NamedTuple):
    launches: int
    timed: int  # how many of them
    nanoseconds: int
    quickest: int

    @property
    def device_ms(self) -> float:
        """Launches that were still running when the process ended count as average ones."""
        return self.nanoseconds / 1e6 * self.launches / self.timed if self.timed else 0


class CounterFile:
    def __init__(self, path: Path) -> None:
        self._bytes = path.read_bytes() if path.exists() else b""

    def __getitem__(self, slot: int) -> Counters:
        own = self._bytes[slot * _COUNTERS.size : (slot + 1) * _COUNTERS.size]
        return Counters(*_COUNTERS.unpack(own.ljust(_COUNTERS.size, b"\0")))


def read_lines(path: Path, adapter: TypeAdapter[_Line]) -> list[_Line]:
    lines = []
    for number, text in enumerate(path.read_text("utf-8", "replace").split("\n")[:-1], 1):
        try:
            lines.append(adapter.validate_json(text))
        except ValidationError:
            raise InputError(path, "is damaged; record the program again", number) from None
    return lines
