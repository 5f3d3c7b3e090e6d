"""Become the user's program. Start-up counts towards its time, so this imports little."""

# pathlib takes milliseconds to import.
# ruff: noqa: PTH100, PTH113, PTH118

import os
import signal
import sys

from tunesmith.interposer.environment import with_interposer
from tunesmith.interposer.tuned_library import (
    LIBRARY,
    WITHHELD,
    WITHHELD_VARIABLE,
    fault_of_library,
)
from tunesmith.opencl.lending import lent_variables

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)  # a program would inherit that


def check_program(name: str) -> None:
    import shutil

    if shutil.which(name):
        return
    if not os.path.isfile(name):
        sys.exit(f"error: there is no program `{name}`")
    if os.access(name, os.X_OK):
        sys.exit(f"error: `{name}` is not on the PATH; write ./{name}")
    sys.exit(f"error: `{name}` is not executable; for a script, put its interpreter before it")


def become(program: list[str], environment: dict[str, str]) -> "NoReturn":
    for number in IGNORED_BY_PYTHON:
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvpe(program[0], program, environment)
    except (OSError, ValueError) as error:  # the latter for an empty name
        check_program(program[0])
        sys.exit(f"error: cannot run `{program[0]}`: {getattr(error, 'strerror', error)}")


def run_tuned(
    program: list[str], results: str | os.PathLike[str] = "results", *, statistics: bool = False
) -> "NoReturn":
    environment = os.environ | lent_variables()
    if statistics:
        environment["TUNESMITH_STATISTICS"] = "1"
    library = os.path.join(results, LIBRARY)
    if fault := fault_of_library(results):
        check_program(program[0])
        remedy = "`tunesmith --cores all` builds it from a recording"
        print(f"warning: {library} {fault}, so nothing is tuned; {remedy}", file=sys.stderr)
    else:
        environment = with_interposer(environment, library)
        environment[WITHHELD_VARIABLE] = os.path.abspath(os.path.join(results, WITHHELD))
    become(program, environment)


def run_if_plainly_asked(arguments: list[str]) -> None:
    """Reads the usual spellings of `run`'s options, since importing Typer takes long."""
    if "--" not in arguments[:-1]:
        return
    end = arguments.index("--")
    options = [each for each in arguments[:end] if each != "--statistics"]
    if not options or (len(options) == 2 and options[0] == "--results"):
        try:
            run_tuned(arguments[end + 1 :], *options[1:], statistics=len(options) < end)
        except Exception:  # the full command meets it again, and words it
            return
