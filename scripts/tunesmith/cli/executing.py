"""Become the user's program. Start-up counts towards its time, so this imports little."""

import os
import shutil
import signal
import sys
from pathlib import Path
from typing import NoReturn

from tunesmith.interposer.environment import with_interposer
from tunesmith.interposer.tuned_library import LIBRARY, fault_of_library
from tunesmith.opencl.drivers import program_environment
from tunesmith.snakemake_glue.locations import RESULTS_FOLDER

IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)  # a program would inherit that


def check_program(name: str) -> None:
    if shutil.which(name):
        return
    if not Path(name).is_file():
        sys.exit(f"error: there is no program `{name}`")
    if os.access(name, os.X_OK):
        sys.exit(f"error: `{name}` is not on the PATH; write ./{name}")
    sys.exit(f"error: `{name}` is not executable; for a script, put its interpreter before it")


def become(program: list[str], environment: dict[str, str]) -> NoReturn:
    for number in IGNORED_BY_PYTHON:
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvpe(program[0], program, environment)
    except OSError as error:
        sys.exit(f"error: cannot run `{program[0]}`: {error.strerror}")


def run_tuned(
    program: list[str], results: Path = RESULTS_FOLDER, *, statistics: bool = False
) -> NoReturn:
    check_program(program[0])
    environment = program_environment() | ({"TUNESMITH_STATISTICS": "1"} if statistics else {})
    if fault := fault_of_library(results):
        remedy = "`tunesmith --cores all` builds it from a recording"
        words = f"warning: {results / LIBRARY} {fault}, so nothing is tuned; {remedy}"
        print(words, file=sys.stderr)
    else:
        environment = with_interposer(environment, results / LIBRARY)
    become(program, environment)
