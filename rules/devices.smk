"""The devices that measure."""

from tunesmith.snakemake_glue.fleet import fleet_of
from tunesmith.snakemake_glue.internals import limit_resource

with log_to(None):
    FLEET = fleet_of(SETTINGS, workflow)

for name, limit in FLEET.limits().items():
    limit_resource(workflow, name, limit)

DEVICES = list(FLEET.settings)
HARDWARE = {label: hand_over(each) for label, each in FLEET.assignments.items()}
