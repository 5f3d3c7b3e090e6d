"""The commands for the author of a replacement: `brief` and `try`."""

from pathlib import Path
from typing import Annotated

import typer

from tunesmith import api

_Source = Annotated[
    Path | None, typer.Option(help="A recording, or a folder with specs. [default: the config's]")
]
_Device = Annotated[str | None, typer.Option(help="Part of its name. [default: a GPU, or any]")]


def try_file(
    file: Annotated[Path, typer.Argument(help="A .cl file, or a spec alone.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the verdict as JSON.")] = False,
    source: _Source = None,
    device: _Device = None,
) -> None:
    """Check and time a replacement. Exits with 1 if it is rejected."""
    verdict = api.try_replacement(file, source=source, device=device)
    print(verdict.model_dump_json(indent=2) if as_json else verdict)
    raise typer.Exit(not verdict.accepted)


def brief(
    kernel: Annotated[str, typer.Argument(help="The kernel's name.")],
    source: _Source = None,
    device: _Device = None,
) -> None:
    """Print what the author of a replacement needs to know of a kernel."""
    print(api.brief(kernel, source=source, device=device))
