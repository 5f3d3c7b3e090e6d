"""The commands that run a user's program: `record` and `run`."""

import os
import resource
import signal
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from tunesmith.cli.devices import Program, own_or_lent_environment
from tunesmith.cli.executing import IGNORED_BY_PYTHON, check_program, run_tuned
from tunesmith.errors import TunesmithError
from tunesmith.interposer.environment import with_interposer
from tunesmith.snakemake_glue.locations import RECORDINGS, RESULTS_FOLDER

_NO_LAUNCH = "tunesmith: the program launched no OpenCL kernel, so nothing was recorded"
_PASSED_ON = {signal.Signals[f"SIG{it}"] for it in ("INT", "TERM", "HUP", "QUIT", "USR1", "USR2")}


def record(
    program: Program,
    name: Annotated[str, typer.Option(help="Write recordings/NAME. [default: the program's]")] = "",
    add: Annotated[bool, typer.Option("--add", help="Keep the launches recorded before.")] = False,
    max_gib: Annotated[float, typer.Option(min=0, max=1e6, help="The most data to store.")] = 4,
    rebuild: Annotated[
        bool,
        typer.Option("--rebuild", help="Refuse unknown binaries, so that sources are built again."),
    ] = False,
) -> None:
    """Run a program, and record its kernels and launches for tuning."""
    from tunesmith.interposer.compiling import recorder_library
    from tunesmith.record import folders

    check_program(program[0])
    if name and name != folders.name_for([f"{name}.suffix"]):
        raise TunesmithError("--name becomes a file name: use letters, digits, `_`, `.`, `+`, `-`")
    folder = RECORDINGS / (name or folders.name_for(program))
    environment = own_or_lent_environment()
    library = recorder_library()
    folders.prepare(folder, keep_earlier=add)
    variables = folders.recorder_variables(folder, int(max_gib * 2**30), rebuild=rebuild)
    environment = with_interposer(environment, library) | variables
    earlier_logs = {*folder.glob("processes/*.jsonl")}
    try:
        status = _run_to_its_end(program, environment)
        has_launched = {*folder.glob("processes/*.jsonl")} != earlier_logs
    finally:
        folders.finish(folder)
    try:
        print(_closing_words(folder) if has_launched else _NO_LAUNCH, file=sys.stderr)
    except (TunesmithError, OSError) as error:  # the exit status stays the program's
        print(f"error: {error}", file=sys.stderr)
    _end_as(status)


def run(
    program: Program,
    results: Annotated[Path, typer.Option(help="The workflow's results.")] = RESULTS_FOLDER,
    statistics: Annotated[
        bool, typer.Option("--statistics", help="Say which launches were tuned, and why not.")
    ] = False,
) -> None:
    """Run a program with the tuned forms of its recorded kernels."""
    run_tuned(program, results, statistics=statistics)


def _run_to_its_end(program: list[str], environment: Mapping[str, str]) -> int:
    """Its exit status, or minus the signal that ended it."""
    awaited = _PASSED_ON | {signal.SIGCHLD}
    before = signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
    child = os.posix_spawnp(
        program[0], program, environment, setsigmask=before, setsigdef=IGNORED_BY_PYTHON
    )
    while not (ended := os.waitpid(child, os.WNOHANG))[0]:
        received = signal.sigwaitinfo(awaited)
        # A terminal's signal, which has no sender, has reached the program too.
        if received.si_signo in _PASSED_ON and received.si_pid:
            os.kill(child, received.si_signo)
    return os.waitstatus_to_exitcode(ended[1])


def _end_as(status: int) -> NoReturn:
    if status < 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # the program's core is the one to keep
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {-status})
        signal.raise_signal(-status)
    raise typer.Exit(status)


def _closing_words(folder: Path) -> str:
    from tunesmith.record.folders import remove_unused_data
    from tunesmith.record.recording import read_recording
    from tunesmith.record.starter_config import add_to_config
    from tunesmith.record.summary import summary

    recording = read_recording(folder)
    if not recording.kernels and not recording.unrecorded:
        return "tunesmith: the driver accepted none of the program's launches"
    lines = [
        "",
        summary(recording),
        f"{folder} holds {remove_unused_data(recording) / 1e6:.1f} MB.",
    ]
    if recording.kernels and add_to_config(folder, Path("config.yaml")):
        lines.append("To tune it, run `tunesmith --cores all`.")
    elif recording.kernels:
        entry = f"{folder.name}: {{path: {folder}}}"
        lines.append(f"To tune it, add `{entry}` under `sources:` in config.yaml.")
    return "\n".join(lines)
