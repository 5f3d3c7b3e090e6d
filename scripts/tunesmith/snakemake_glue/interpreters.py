"""The Python that runs each step: Snakemake's own or, with `--sdm conda`, the environment's."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from tunesmith.digests import digest
from tunesmith.opencl.drivers import driver_environment

_LIBRARY = Path(__file__).resolve().parent.parent
_LINKS = Path(".snakemake/tunesmith/libraries")


def interpreter_for(workflow: Any) -> list[str]:
    """The words that come before a script's path."""
    if all(method.name != "CONDA" for method in workflow.deployment_settings.deployment_method):
        return [sys.executable]
    # Jobs must run the library that planned them, on the drivers that it saw.
    variables = [f"PYTHONPATH={_library_alone()}"]
    if vendors := driver_environment().get("OCL_ICD_VENDORS"):
        variables.append(f"OCL_ICD_VENDORS={vendors}")
    return ["env", *variables, "python"]


def _library_alone() -> Path:
    """A folder with nothing else in it: our neighbours in site-packages would hide conda's."""
    folder = _LINKS / digest(str(_LIBRARY))
    folder.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        (folder / _LIBRARY.name).symlink_to(_LIBRARY)
    return folder.resolve()
