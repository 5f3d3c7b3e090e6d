"""Settings and names that every stage shares."""

from pathlib import Path

from tunesmith.opencl.asking import start_listing
from tunesmith.snakemake_glue.launching import uses_cluster

if not uses_cluster(workflow):
    start_listing()

from tunesmith.settings.config import CONFIG_FILE, load_config
from tunesmith.digests import code_digest
from tunesmith.snakemake_glue.interpreters import interpreter_for
from tunesmith.snakemake_glue.jobs import Command, as_json, hand_over, one_of, start_of_records
from tunesmith.logs import log_to

WORKFLOW = Path(str(workflow.current_basedir)).parent
ENVIRONMENT = str(WORKFLOW / "envs" / "tunesmith.yaml")
INTERPRETER = interpreter_for(workflow)

with log_to(None):
    SETTINGS = load_config(config, Path((workflow.configfiles or [CONFIG_FILE])[-1]))
    RECORDS = start_of_records()

CORPORA = expand("results/corpus/{source}.db", source=SETTINGS.sources)


def command(script):
    return Command(WORKFLOW / "scripts" / f"{script}.py", INTERPRETER)


wildcard_constraints:
    source=one_of(SETTINGS.sources),
