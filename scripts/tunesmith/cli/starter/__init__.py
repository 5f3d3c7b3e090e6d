"""`tunesmith init`: write a first config, or a first spec. No file is ever overwritten."""

from pathlib import Path
from typing import Annotated

import typer


def init(
    path: Annotated[
        Path | None, typer.Argument(help="Your kernels: a folder, file, glob or archive.")
    ] = None,
    kernel: Annotated[
        str | None, typer.Option(metavar="NAME", help="Write a starter spec for this kernel.")
    ] = None,
    file: Annotated[
        str | None, typer.Option(help="The end of the kernel's path, if several have its name.")
    ] = None,
) -> None:
    """Write a config for a tree of kernels, or a starter spec."""
    from tunesmith.cli.starter.command import write_starter

    if file and not kernel:
        raise typer.BadParameter("--file goes with --kernel")
    write_starter(path, kernel, file)
