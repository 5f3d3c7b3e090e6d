"""The `tunesmith` command: a few commands of its own, and otherwise the packaged workflow."""

import os
import sys

from tunesmith.errors import TunesmithError
from tunesmith.snakemake_glue.locations import snakefile

__all__ = ["COMMANDS", "main", "snakefile"]

# Each command's module and function. Only the one that is asked for is imported.
COMMANDS = {
    "init": "starter:init",
    "record": "programs:record",
    "run": "programs:run",
    "devices": "devices:devices",
    "show": "results:show",
    "trace": "results:trace",
    "forget": "results:forget",
    "with": "devices:run_with_drivers",
    "cldnn": "cldnn:cldnn",
}
_OWN_OPTIONS = ("-h", "--help", "--version", "--install-completion", "--show-completion")


def main() -> None:
    if sys.platform != "linux":
        sys.exit("tunesmith runs only on Linux (on Windows, under WSL).")
    arguments = sys.argv[1:]
    is_completing = "_TUNESMITH_COMPLETE" in os.environ
    if arguments[:2] == ["run", "--"] and arguments[2:]:  # Typer's import would delay the program
        from tunesmith.cli.executing import run_tuned

        try:
            run_tuned(arguments[2:])
        except (TunesmithError, OSError) as error:
            sys.exit(f"error: {error}")
    elif is_completing or not arguments or _is_ours(arguments[0]):
        from tunesmith.cli.application import run_command

        run_command(arguments)
    else:
        from tunesmith.cli.workflow import run_workflow

        try:
            run_workflow(arguments)
        except KeyboardInterrupt:  # before Snakemake's scheduler handles it
            sys.exit(130)


def _is_ours(word: str) -> bool:
    """Any bare word counts, so that a misspelt command is not taken for a target."""
    return word in _OWN_OPTIONS or (word.isalpha() and word != "all")  # other rules have a `_`
