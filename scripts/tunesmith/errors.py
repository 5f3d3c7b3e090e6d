"""Mistakes that a user can mend. They are shown as a message, never as a traceback."""

from pathlib import Path

ONLY_LINUX = "tunesmith runs only on Linux (on Windows, under WSL)."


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


class SpecError(TunesmithError):
    """A spec or a setting that was passed from Python is not valid."""


class ArgumentError(TunesmithError):
    """A kernel argument or a function that was passed from Python is missing or does not fit."""


class CompileError(TunesmithError):
    """The kernel does not compile. The message holds the compiler's own words."""


class KernelError(TunesmithError):
    """The kernel compiles, but fails or cannot be tuned. `status` names how, such as `crash`."""

    def __init__(self, status: str, reason: str) -> None:
        super().__init__(status, reason)
        self.status, self.reason = status, reason

    def __str__(self) -> str:
        return f"{self.status}: {self.reason}"
