"""`tunesmith --cores N`: run the packaged workflow on the current folder."""

import argparse
import atexit
import gc
import io
import os
import signal
import sys
import threading
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any, NoReturn

from tunesmith.digests import code_digest
from tunesmith.logs import BRIEF_VARIABLE, log_to
from tunesmith.opencl.asking import start_listing
from tunesmith.snakemake_glue.head_start import driver_server, has_spare_cores, start_step_server
from tunesmith.snakemake_glue.locations import JOURNALS, snakefile, workflow_folder


def run_workflow(arguments: list[str]) -> NoReturn:
    succeeded = threading.Event()
    atexit.register(_skip_teardown, succeeded)
    sys.argv[1:] = ["--snakefile", snakefile(), *_with_packaged_profiles(arguments)]
    # Snakemake's imports make no garbage, and searching them for some takes a fifth of a start.
    gc.disable()
    _start_early(arguments)
    from snakemake.cli import args_to_api
    from snakemake.exceptions import print_exception

    gc.freeze()
    gc.set_threshold(100_000)  # nor does a plan, whose jobs all stay
    gc.enable()
    # As after `| head`: Snakemake's scheduler waits forever once it cannot report a job's end.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        parser, asked = _parse()
        _check_config_files(asked.configfile or [])
        if _wants_brevity(asked):
            _make_brief(asked)
        if asked.executor in (None, "local"):
            asked.max_jobs_per_timespan = None  # the limiter's last timer would delay the exit
        if args_to_api(asked, parser):
            succeeded.set()
    except Exception as error:
        print_exception(error)
    sys.exit(0 if succeeded.is_set() else 1)


def _skip_teardown(succeeded: threading.Event) -> None:
    """The last exit handler. Freeing all of Snakemake's modules would take as long as a step."""
    if succeeded.is_set():
        sys.stdout.flush()
        os._exit(0)


def _start_early(arguments: list[str]) -> None:
    """Other flags may change the folder, the settings or the executor. The Snakefile then starts
    what they call for."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--cores", "-c", nargs="?")
    parser.add_argument("--config", nargs="*")
    parser.add_argument("--configfile", nargs="*")
    parser.add_argument("targets", nargs="*")
    asked, others = parser.parse_known_args(arguments)
    if any(word.startswith("-") for word in others) or "SNAKEMAKE_PROFILE" in os.environ:
        return
    start_listing()
    start_step_server()
    threading.Thread(target=code_digest, daemon=True).start()  # mostly waiting for files
    if not has_spare_cores():
        return
    driver_server()
    # Snakemake sets this anew for each job. Here, NumPy would start a thread a core for nothing.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    if not (asked.config or asked.configfile or asked.targets or others or JOURNALS.exists()):
        from tunesmith.snakemake_glue.opening import open_the_only_gpu

        every_core = len(os.sched_getaffinity(0))
        open_the_only_gpu(int(asked.cores) if str(asked.cores).isdecimal() else every_core)


def _with_packaged_profiles(arguments: list[str]) -> list[str]:
    """`--profile profiles/slurm` means ours unless the current folder has one of that name."""
    words = [*arguments]
    for index, word in enumerate(words[:-1], 1):
        packaged = workflow_folder() / words[index]
        if word == "--profile" and not Path(words[index]).exists() and packaged.exists():
            words[index] = str(packaged)
    return words


def _parse() -> tuple[Any, argparse.Namespace]:
    """What the parser says is of interest only if it fails."""
    from snakemake.cli import parse_args

    try:
        with redirect_stderr(io.StringIO()) as said:
            parser, asked = parse_args(sys.argv[1:])
    except SystemExit:
        complaints = said.getvalue().strip().splitlines()[-1:]
        for complaint in complaints:  # without the pages of usage before it
            print(f"{complaint}; see `tunesmith --help`", file=sys.stderr)
        raise
    return parser, asked


def _check_config_files(files: list[Path]) -> None:
    """Before Snakemake reads them, whose errors name no line."""
    with log_to(None):
        for file in files:
            from tunesmith.documents import read_yaml

            read_yaml(Path(file))


def _wants_brevity(asked: argparse.Namespace) -> bool:
    details = (asked.verbose, asked.dryrun, asked.printshellcmds, asked.debug_dag)
    own_choices = (asked.logger, asked.quiet is not None, asked.no_hooks)
    return not any(details) and not any(own_choices)


def _make_brief(asked: argparse.Namespace) -> None:
    from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry

    from tunesmith.cli import terminal

    LoggerPluginRegistry().register_plugin("tunesmith", terminal)
    asked.logger = ["tunesmith"]
    os.environ[BRIEF_VARIABLE] = "1"
