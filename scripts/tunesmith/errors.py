"""Mistakes that a user can mend. They are shown as a message, never as a traceback."""

from pathlib import Path


class TunesmithError(Exception):
    """The message says what is wrong and what to do about it."""


class InputError(TunesmithError):
    """A fault at a known place in one of the user's files."""

    def __init__(self, file: Path | str, cause: str, line: int | None = None) -> None:
        super().__init__(file, cause, line)
        self.file, self.cause, self.line = file, cause, line

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return f"{place}: {self.cause}"


class DeviceError(TunesmithError):
    """The device itself does not work, so no kernel or configuration is to blame."""
