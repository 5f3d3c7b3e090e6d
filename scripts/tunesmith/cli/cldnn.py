"""`tunesmith cldnn`, which takes the flags of clDNN's own generator."""

from pathlib import Path
from typing import Annotated

import typer


def cldnn(
    kernels: Annotated[Path, typer.Option("-kernels", help="The folder of .cl files.")],
    folder: Annotated[Path, typer.Option("-out_path", help="The folder to write to.")],
    name: Annotated[str, typer.Option("-out_file_name", help="The name of the file.")],
) -> None:
    """Embed a folder of .cl files as clDNN's generator does."""
    from tunesmith.formats.cldnn import export_cldnn
    from tunesmith.settings.sources import Source

    export_cldnn((Source(path=kernels),), folder / name, confined=False)
