"""The commands that run a user's program: `record` and `run`."""

import os
import re
import resource
import signal
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from tunesmith.cli.devices import Program, own_or_lent_environment
from tunesmith.cli.executing import IGNORED_BY_PYTHON, check_program, run_tuned
from tunesmith.errors import TunesmithError
from tunesmith.interposer.environment import with_interposer
from tunesmith.snakemake_glue.locations import RECORDINGS, RESULTS_FOLDER

_PASSED_ON = {signal.Signals[f"SIG{it}"] for it in ("INT", "TERM", "HUP", "QUIT", "USR1", "USR2")}


def record(
    program: Program,
    name: Annotated[str, typer.Option(help="Write recordings/NAME. [default: the program's]")] = "",
    add: Annotated[bool, typer.Option("--add", help="Keep the launches recorded before.")] = False,
    max_gib: Annotated[float, typer.Option(min=0, max=1e6, help="The most data to store.")] = 4,
    kernel: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Record only this kernel. It may repeat, and use `*`."),
    ] = None,
    launches: Annotated[
        str, typer.Option(metavar="FIRST-LAST", help="Keep only these launches of each kernel.")
    ] = "",
    rebuild: Annotated[
        bool,
        typer.Option("--rebuild", help="Refuse unknown binaries, so that sources are built again."),
    ] = False,
) -> None:
    """Run a program, and record its kernels and launches for tuning."""
    from tunesmith.interposer.compiling import recorder_library
    from tunesmith.record import folders
    from tunesmith.record.closing import close_recording

    check_program(program[0])
    folder, chosen = RECORDINGS / checked_name(name, program), _launch_range(launches)
    folders.check_target(folder, keep_earlier=add)
    environment = with_interposer(own_or_lent_environment(), recorder_library())
    earlier = [] if add else folders.files_of_runs(folder)  # those of a run beside this one stay
    with folders.draft_beside(folder) as draft:
        environment |= folders.recorder_variables(
            draft, int(max_gib * 2**30), rebuild=rebuild, kernels=kernel or (), launches=chosen
        )
        start = time.perf_counter()
        status = _run_to_its_end(program, environment)
        seconds = time.perf_counter() - start
        try:
            print(
                *close_recording(draft, folder, earlier, status, seconds), sep="\n", file=sys.stderr
            )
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


def checked_name(name: str, program: list[str]) -> str:
    from tunesmith.record.folders import name_for

    if name and name != name_for([f"{name}.suffix"]):
        raise TunesmithError("--name becomes a file name: use letters, digits, `_`, `.`, `+`, `-`")
    return name or name_for(program)


def _launch_range(text: str) -> range | None:
    if not text:
        return None
    if given := re.fullmatch(r"([1-9][0-9]{0,15})(-([1-9][0-9]{0,15})?)?", text):
        last = int(given[3] or sys.maxsize - 1) if given[2] else int(given[1])
        if chosen := range(int(given[1]), last + 1):
            return chosen
    raise TunesmithError("--launches counts from 1, and takes forms such as `7`, `10-20` and `10-`")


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
