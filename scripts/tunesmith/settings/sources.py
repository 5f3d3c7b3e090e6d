"""An entry under `sources:`."""

from pathlib import Path
from typing import Annotated

from tunesmith.documents import Model
from tunesmith.specs.spec import Defines, Listed


class Source(Model):
    path: Path
    include: Annotated[tuple[Path, ...], Listed] = ()
    defines: Defines = {}
    specs: Annotated[tuple[Path, ...], Listed] = ()  # files or folders outside the source
    tune: bool = True
