"""The commands about what a run left in `results/`."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from tunesmith.errors import TunesmithError
from tunesmith.snakemake_glue.locations import JOURNALS, RESULTS_FOLDER

_Results = Annotated[Path, typer.Option(help="The folder of results.")]


def show(
    kernel: Annotated[str | None, typer.Argument(help="Absent: sum up all kernels.")] = None,
    results: _Results = RESULTS_FOLDER,
) -> None:
    """Print a kernel's winners, with build options to copy."""
    from tunesmith.cli.winners import describe_winners
    from tunesmith.snakemake_glue.closing import summary
    from tunesmith.storage.databases import read_database
    from tunesmith.storage.results import RESULTS

    defaults = _defaults_in(results)
    if kernel is None:
        print(summary(defaults, sorted(results.glob("corpus/*.db"))).strip())
        return
    with read_database(defaults, RESULTS) as database:
        print("\n\n".join(describe_winners(database, kernel, results)))


def trace(
    kernel: Annotated[str, typer.Argument(help="Its key in the headers.")],
    entry: Annotated[int | None, typer.Argument(help="Choice::entry. Absent: list all.")] = None,
    source: Annotated[bool, typer.Option("--source", help="Print the kernel's text.")] = False,
    results: _Results = RESULTS_FOLDER,
) -> None:
    """Show the trials behind an entry of the headers."""
    from tunesmith.headers.trace import trace

    _defaults_in(results)
    print(trace(results, kernel, entry, source), end="")


def forget(
    device: Annotated[str, typer.Argument(help="A label, as under results/journal/.")],
    kernel: Annotated[str, typer.Argument(help="The kernel's name.")],
) -> None:
    """Delete one kernel's measurements, so that they are redone."""
    from tunesmith.storage import withheld
    from tunesmith.tuning.assignments import mark_changed

    journals = {(path.parent.name, path.name): path for path in JOURNALS.glob("*/*/")}
    if (device, kernel) not in journals:
        raise TunesmithError(f"{JOURNALS} has no folder {device}/{kernel}")
    mark_changed(JOURNALS / device)
    shutil.rmtree(journals[device, kernel])
    if device == withheld.FOLDER:
        print(f"The next run gives {kernel} its withheld entries back.")
    else:
        print(f"The next run measures {kernel} on {device} afresh.")


def _defaults_in(results: Path) -> Path:
    if not (results / "defaults.db").is_file():
        raise TunesmithError(f"{results} has no defaults.db yet; run `tunesmith --cores all` first")
    return results / "defaults.db"
