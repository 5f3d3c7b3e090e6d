"""The commands about what a run left in `results/`."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from tunesmith.errors import TunesmithError


def trace(
    kernel: Annotated[str, typer.Argument(help="Its key in the headers.")],
    entry: Annotated[int | None, typer.Argument(help="Choice::entry. Absent: list all.")] = None,
    source: Annotated[bool, typer.Option("--source", help="Print the kernel's text.")] = False,
    results: Annotated[Path, typer.Option(help="The folder of results.")] = Path("results"),
) -> None:
    """Show the trials behind an entry of the headers."""
    from tunesmith.headers.trace import trace

    print(trace(results, kernel, entry, source), end="")


def forget(
    device: Annotated[str, typer.Argument(help="A label, as under results/journal/.")],
    kernel: Annotated[str, typer.Argument(help="The kernel's name.")],
) -> None:
    """Delete one kernel's measurements, so that they are redone."""
    from tunesmith.tuning.assignments import JOURNALS, note_forgetting

    journals = {(path.parent.name, path.name): path for path in JOURNALS.glob("*/*/")}
    if (device, kernel) not in journals:
        raise TunesmithError(f"{JOURNALS} has no folder {device}/{kernel}")
    note_forgetting(device)
    shutil.rmtree(journals[device, kernel])
    print(f"The next run measures {kernel} on {device} afresh.")
