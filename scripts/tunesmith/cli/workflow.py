"""`tunesmith --cores N`: run the packaged workflow on the current folder."""

import argparse
import atexit
import gc
import os
import signal
import sys
import threading
from pathlib import Path
from typing import NoReturn

from tunesmith.digests import code_digest
from tunesmith.logs import log_to
from tunesmith.opencl.asking import start_listing
from tunesmith.snakemake_glue.head_start import driver_server, has_spare_cores, start_step_server
from tunesmith.snakemake_glue.internals import load_snakemake, run_snakemake
from tunesmith.snakemake_glue.locations import snakefile, workflow_folder


def run_workflow(arguments: list[str]) -> NoReturn:
    succeeded = threading.Event()
    atexit.register(_skip_teardown, succeeded)
    sys.argv[1:] = ["--snakefile", snakefile(), *_with_packaged_profiles(arguments)]
    # Snakemake's imports make no garbage, and searching them for some takes a fifth of a start.
    gc.disable()
    _start_early(arguments)
    load_snakemake()
    gc.freeze()
    gc.set_threshold(100_000)  # nor does a plan, whose jobs all stay
    gc.enable()
    # As after `| head`: Snakemake's scheduler waits forever once it cannot report a job's end.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    if run_snakemake(_amend):
        succeeded.set()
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
    _, others = parser.parse_known_args(arguments)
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


def _with_packaged_profiles(arguments: list[str]) -> list[str]:
    """`--profile profiles/slurm` means ours unless the current folder has one of that name."""
    words = [*arguments]
    for index, word in enumerate(words[:-1], 1):
        packaged = workflow_folder() / words[index]
        if word == "--profile" and not Path(words[index]).exists() and packaged.exists():
            words[index] = str(packaged)
    return words


def _amend(asked: argparse.Namespace) -> None:
    _check_config_files(asked.configfile or [])
    asked.logger = asked.logger or ["tunesmith"]  # also under a profile of the user's own
    if asked.executor in (None, "local"):
        asked.max_jobs_per_timespan = None  # the limiter's last timer would delay the exit


def _check_config_files(files: list[Path]) -> None:
    """Before Snakemake reads them, whose errors name no line."""
    with log_to(None):
        for file in files:
            from tunesmith.documents import read_yaml

            read_yaml(Path(file))
