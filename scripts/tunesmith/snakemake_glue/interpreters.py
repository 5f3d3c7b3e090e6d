"""The Python that runs each step: a fork of the step server, a new one, or conda's."""

import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from tunesmith.digests import digest
from tunesmith.opencl.drivers import driver_environment
from tunesmith.snakemake_glue import step_client
from tunesmith.snakemake_glue.internals import deployment_methods, runs_jobs_itself
from tunesmith.snakemake_glue.locations import LIBRARY, STATE


def interpreter_for(workflow: Any) -> list[str]:
    """The words that come before a script's path."""
    if runs_jobs_itself(workflow):
        return [sys.executable, "-IS", step_client.__file__]
    if "conda" not in deployment_methods(workflow):
        return [sys.executable]
    # Jobs must run the library that planned them, on the drivers that it saw.
    variables = [f"PYTHONPATH={_library_alone()}"]
    if vendors := driver_environment().get("OCL_ICD_VENDORS"):
        variables.append(f"OCL_ICD_VENDORS={vendors}")
    return ["env", *variables, "python"]


def _library_alone() -> Path:
    """A folder with nothing else in it: our neighbours in site-packages would hide conda's."""
    simulator = find_spec("tunesmith_oclgrind")
    packages = [LIBRARY, *map(Path, (simulator and simulator.submodule_search_locations) or ())]
    folder = STATE / "libraries" / digest([*map(str, packages)])
    folder.mkdir(parents=True, exist_ok=True)
    for package in packages:
        with suppress(FileExistsError):
            (folder / package.name).symlink_to(package)
    return folder.resolve()
