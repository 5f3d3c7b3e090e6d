"""The command that proves a tuned program against the plain one."""

import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from tunesmith.cli.devices import Program, own_or_lent_environment
from tunesmith.cli.executing import check_program
from tunesmith.cli.programs import checked_name
from tunesmith.errors import TunesmithError
from tunesmith.interposer.tuned_library import LIBRARY, fault_of_library
from tunesmith.snakemake_glue.locations import RESULTS_FOLDER

_COPYING_SECONDS = 10  # the files of a copied folder have their times in any order


def compare(
    program: Program,
    runs: Annotated[int, typer.Option(min=1, help="How many timed runs of each kind.")] = 5,
    name: Annotated[str, typer.Option(help="As for `record`. [default: the program's]")] = "",
    results: Annotated[Path, typer.Option(help="The workflow's results.")] = RESULTS_FOLDER,
    as_json: Annotated[bool, typer.Option("--json", help="Print the findings as JSON.")] = False,
) -> None:
    """Run a program plain and tuned in turns. Exit with 1 if tuning changed its results."""
    from tunesmith.comparing import comparison
    from tunesmith.comparing.runs import ProgramRuns
    from tunesmith.comparing.text import comparison_text

    check_program(program[0])
    name = checked_name(name, program)
    _check_results(results)
    with tempfile.TemporaryDirectory(prefix="tunesmith-") as scratch:
        runner = ProgramRuns(program, own_or_lent_environment(), results, Path(scratch))
        found = comparison.compare(runner, name, results, runs, partial(print, file=sys.stderr))
    print(found.model_dump_json(indent=2) if as_json else f"\n{comparison_text(found)}")
    raise typer.Exit(int(found.results.verdict == "changed"))


def _check_results(results: Path) -> None:
    """The library numbers its entries as the defaults did when it was built."""
    library, defaults = results / LIBRARY, results / "defaults.db"
    remedy = "run `tunesmith --cores all` after recording the program"
    if fault := fault_of_library(results):
        raise TunesmithError(f"{library} {fault}; {remedy}")
    if not defaults.is_file():
        raise TunesmithError(f"{defaults} is missing; {remedy}")
    if defaults.stat().st_mtime > library.stat().st_mtime + _COPYING_SECONDS:
        raise TunesmithError(f"{library} is older than {defaults}; run `tunesmith --cores all`")
