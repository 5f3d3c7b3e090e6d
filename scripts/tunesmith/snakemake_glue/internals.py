"""Every use of a part of Snakemake that is not public. pyproject.toml bounds its version.

A Snakefile has no public way to learn how it is run, and `snakemake.api` has no command line.
This module imports in no time.
"""

import io
import re
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping
from contextlib import chdir, redirect_stderr
from functools import cache
from pathlib import Path
from typing import Any


def load_snakemake() -> None:
    import snakemake.cli  # noqa: F401


def run_snakemake(amend: Callable[[Namespace], None]) -> bool:
    """As its own command does, once `amend` has seen the parsed flags. True if it succeeded."""
    from snakemake.cli import args_to_api
    from snakemake.exceptions import print_exception

    try:
        parser, asked = _parsed_command_line(complain=True)
        amend(asked)
        return bool(args_to_api(asked, parser))
    except Exception as error:
        print_exception(error)
        return False


def _parsed_command_line(complain: bool) -> tuple[Any, Namespace]:
    from snakemake.cli import parse_args

    try:
        with redirect_stderr(io.StringIO()) as said:
            parser, asked = parse_args(sys.argv[1:])
    except SystemExit:
        if complain and (lines := said.getvalue().strip().splitlines()):  # not the pages of usage
            print(f"{lines[-1]}; see `tunesmith --help`", file=sys.stderr)
        raise
    return parser, asked


def uses_cluster(workflow: Any) -> bool:
    """Whether this process submits to a cluster, or is a job there."""
    has_jobs = workflow.resource_settings.nodes is not None  # which every remote executor needs
    return bool(workflow.remote_exec or (has_jobs and _names_remote_executor(workflow.rundir)))


@cache
def _names_remote_executor(first_folder: str) -> bool:
    """A workflow is told its executor only after its rules are read, so ask Snakemake's parser."""
    from snakemake_interface_executor_plugins import registry  # type: ignore[import-untyped]

    with chdir(first_folder):
        try:
            executor = _parsed_command_line(complain=False)[1].executor or "local"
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


def cores_of(workflow: Any) -> int:
    """Unlike `workflow.cores`, this also answers where `--cores` was left out."""
    return int(workflow.resource_settings.cores or 1)


def default_resources(workflow: Any) -> Mapping[str, Callable[..., Any]]:
    """The profile's, each as a function of a job's wildcards and context."""

    def function_for(resource: Any) -> Callable[..., Any]:
        return lambda wildcards, **context: resource.evaluate(wildcards, **context).value

    given = workflow.resource_settings.default_resources
    return {name: function_for(resource) for name, resource in given.items()} if given else {}


def limit_resource(workflow: Any, name: str, limit: int) -> None:
    """As `--resources` does."""
    workflow.register_resource(name, limit)


def config_sources(workflow: Any, config: Mapping[str, Any]) -> tuple[Any, Any] | None:
    """What `--configfile` and `--config` gave. None if an enclosing workflow gave `config`."""
    given = workflow.config_settings
    return (given.configfiles, given.config) if config == given.overwrite_config else None


def last_config_file(workflow: Any) -> Path | None:
    return Path(workflow.configfiles[-1]) if workflow.configfiles else None


def planned_devices(workflow: Any) -> set[str]:
    """The labels of those with a job to run. Snakemake must have its plan."""
    return {job.wildcards.get("device") for job in workflow.dag.needrun_jobs()}


def output_patterns(rules: Any, name: str) -> list[re.Pattern[str]]:
    """None for a rule that an enclosing workflow has left out."""
    from snakemake.io import regex_from_filepattern

    outputs = getattr(rules, name).output if rules.has(name) else ()
    return [re.compile(regex_from_filepattern(file)) for file in outputs]


def input_files(rule: Any, wildcards: Any) -> Iterator[str]:
    """But for those marked `ancient`."""
    for item in rule.input:
        if callable(item):
            files = item(wildcards)
            yield from [files] if isinstance(files, str) else files
        elif not item.is_ancient:
            yield str(item).format(**wildcards)
