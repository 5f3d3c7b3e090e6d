"""The `tunesmith` command: a few commands of its own, and otherwise the packaged workflow."""

import os
import sys

__all__ = ["COMMANDS", "main", "snakefile"]

# Each command's module and function. Only the one that is asked for is imported.
COMMANDS = {
    "init": "starter:init",
    "record": "programs:record",
    "compare": "comparing:compare",
    "run": "programs:run",
    "brief": "replacements:brief",
    "try": "replacements:try_file",
    "devices": "devices:devices",
    "show": "results:show",
    "trace": "results:trace",
    "forget": "results:forget",
    "with": "devices:run_with_drivers",
    "cldnn": "cldnn:cldnn",
}
_OWN_OPTIONS = ("-h", "--help", "--version", "--install-completion", "--show-completion")


def snakefile() -> str:
    """For another workflow's `module` statement."""
    from tunesmith.snakemake_glue import locations

    return locations.snakefile()


def main() -> None:
    if sys.platform != "linux":
        sys.exit("tunesmith runs only on Linux (on Windows, under WSL).")
    arguments = sys.argv[1:]
    is_completing = "_TUNESMITH_COMPLETE" in os.environ
    if arguments[:1] == ["run"]:
        from tunesmith.cli.executing import run_if_plainly_asked

        run_if_plainly_asked(arguments[1:])
    if is_completing or not arguments or _is_ours(arguments[0]):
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
