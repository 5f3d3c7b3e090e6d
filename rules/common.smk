"""Settings and names that every stage shares."""

from pathlib import Path

from tunesmith.opencl.asking import start_listing
from tunesmith.snakemake_glue.internals import cores_of, runs_jobs_itself, uses_cluster
from tunesmith.snakemake_glue.head_start import start_servers

# First, so that these start while the rest is imported.
if not uses_cluster(workflow):
    start_listing()
if runs_jobs_itself(workflow):
    start_servers(devices_are_here=not uses_cluster(workflow))

from tunesmith.logs import log_to
from tunesmith.snakemake_glue.interpreters import interpreter_for
from tunesmith.snakemake_glue.jobs import as_json, hand_over, one_of, settings_of, start_of_records
from tunesmith.snakemake_glue.locations import workflow_folder
from tunesmith.snakemake_glue.provenance import Steps

ENVIRONMENT = str(workflow_folder() / "envs" / "tunesmith.yaml")

with log_to(None):
    SETTINGS = settings_of(workflow, config)
    RECORDS = start_of_records()

CORPORA = expand("results/corpus/{source}.db", source=SETTINGS.sources)

step = Steps(rules, lambda: interpreter_for(workflow))


wildcard_constraints:
    source=one_of(SETTINGS.sources),
