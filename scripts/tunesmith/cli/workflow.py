"""`tunesmith --cores N`: run the packaged workflow on the current folder."""

import argparse
import gc
import io
import os
import signal
import sys
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any, NoReturn

from tunesmith.logs import log_to
from tunesmith.opencl.asking import start_listing
from tunesmith.snakemake_glue.locations import snakefile, workflow_folder
from tunesmith.snakemake_glue.servers import BRIEF_VARIABLE, start_step_server


def run_workflow(arguments: list[str]) -> NoReturn:
    sys.argv[1:] = ["--snakefile", snakefile(), *_with_packaged_profiles(arguments)]
    if not any(word.startswith(("--profile", "--executor")) for word in arguments):
        start_listing()  # with those, the devices may be elsewhere
    if not {"-n", "--dry-run"} & {*arguments}:
        start_step_server()
    # Snakemake's imports make no garbage, and searching them for some takes a fifth of a start.
    gc.disable()
    from snakemake.cli import args_to_api
    from snakemake.exceptions import print_exception

    gc.freeze()
    gc.set_threshold(100_000)  # nor does a plan, whose jobs all stay
    gc.enable()
    # As after `| head`: Snakemake's scheduler waits forever once it cannot report a job's end.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        parser, asked = _parse()
        _check_config_files(asked.configfile or ())
        if _wants_brevity(asked):
            _make_brief(asked)
        if asked.executor in (None, "local"):
            asked.max_jobs_per_timespan = None  # the limiter's last timer would delay the exit
        sys.exit(0 if args_to_api(asked, parser) else 1)
    except Exception as error:
        print_exception(error)
        sys.exit(1)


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
