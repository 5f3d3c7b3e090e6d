"""The commands as one Typer application, with help and shell completion."""

from collections.abc import Iterable
from pkgutil import resolve_name
from typing import Annotated

import typer

from tunesmith import __version__
from tunesmith.cli import COMMANDS
from tunesmith.logs import log_to

# After the program's name, options are the program's.
_TAKE_A_PROGRAM = ("with", "record", "compare", "run")


def run_command(arguments: list[str]) -> None:
    names = arguments[:1] if arguments and arguments[0] in COMMANDS else COMMANDS
    with log_to(None):
        application(names)(arguments or ["--help"], prog_name="tunesmith")


def application(names: Iterable[str]) -> typer.Typer:
    app = typer.Typer(
        callback=_overview,
        context_settings={"help_option_names": ["-h", "--help"]},
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for name in names:
        settings = {"allow_interspersed_args": name not in _TAKE_A_PROGRAM}
        function = resolve_name(f"tunesmith.cli.{COMMANDS[name]}")
        app.command(name, context_settings=settings)(function)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


def _overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Tune OpenCL kernels, and write headers that give every device a fast configuration.

    \b
    Without a command, tunesmith runs the workflow on ./config.yaml:
      tunesmith --cores all [TARGET ...]   every flag of Snakemake's works here
      tunesmith --cores all --dry-run      say what would run, and why
      tunesmith --cores all --verbose      show every job as it starts and ends
    """
