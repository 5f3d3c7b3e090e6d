"""What Snakemake's command line asks for. This module imports in no time."""

import io
import sys
from contextlib import chdir, redirect_stderr
from functools import cache
from typing import Any


def uses_cluster(workflow: Any) -> bool:
    """Whether this process submits to a cluster, or is a job there."""
    has_jobs = workflow.resource_settings.nodes is not None  # which every remote executor needs
    return bool(workflow.remote_exec or (has_jobs and _names_remote_executor(workflow.rundir)))


@cache
def _names_remote_executor(first_folder: str) -> bool:
    """A workflow is told its executor only after its rules are read, so ask Snakemake's parser."""
    from snakemake.cli import parse_args
    from snakemake_interface_executor_plugins import registry  # type: ignore[import-untyped]

    with chdir(first_folder), redirect_stderr(io.StringIO()):
        try:
            executor = parse_args(sys.argv[1:])[1].executor or "local"
        except SystemExit:  # Snakemake is used as a library
            return False
    return not registry.ExecutorPluginRegistry().get_plugin(executor).common_settings.local_exec


def deployment_methods(workflow: Any) -> set[str]:
    """As given to `--sdm`."""
    return {method.name.lower() for method in workflow.deployment_settings.deployment_method}


def runs_jobs_itself(workflow: Any) -> bool:
    """Whether local jobs will start, in the same Python environment as Snakemake."""
    is_dry = workflow.output_settings.dryrun
    return bool(workflow.is_main_process and not is_dry and not deployment_methods(workflow))
