"""Where this run's jobs go. The Snakefile asks before its slow imports."""

from typing import Any


def uses_cluster(workflow: Any) -> bool:
    """Whether this process submits to a cluster, or is a job there.

    Snakemake names its executor only after the rules are read. By then it has insisted on
    `--jobs` and filled in the default resources for a cluster, and for nothing else.
    """
    given = workflow.resource_settings
    return workflow.remote_exec or None not in (given.nodes, given.default_resources)
