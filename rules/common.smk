"""Settings and names that every stage shares."""

from pathlib import Path

from tunesmith.devices.asking import start_listing
from tunesmith.launching import uses_cluster

if not uses_cluster(workflow):
    start_listing()

from tunesmith.config import CONFIG_FILE, LABEL_PATTERN, load_config
from tunesmith.digests import code_digest
from tunesmith.jobs import Command, as_json, hand_over
from tunesmith.logs import log_to

WORKFLOW = Path(str(workflow.current_basedir)).parent
ENVIRONMENT = str(WORKFLOW / "envs" / "tunesmith.yaml")
IN_CONDA = any(method.name == "CONDA" for method in workflow.deployment_settings.deployment_method)

with log_to(None):
    SETTINGS = load_config(config, Path((workflow.configfiles or [CONFIG_FILE])[-1]))

CORPORA = expand("results/corpus/{source}.db", source=SETTINGS.sources)


def command(script):
    return Command(WORKFLOW / "scripts" / f"{script}.py", IN_CONDA)


wildcard_constraints:
    source=LABEL_PATTERN,
    device=LABEL_PATTERN,
