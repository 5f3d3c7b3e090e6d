"""Open a device's workers before its job starts: a GPU's contexts take seconds, one by one."""

from collections.abc import Collection

from tunesmith.snakemake_glue.fleet import Fleet
from tunesmith.snakemake_glue.head_start import driver_server, has_spare_cores, share_driver_server
from tunesmith.tuning.processes.driver_server import open_ahead


def open_planned_devices(fleet: Fleet, planned: Collection[str]) -> None:
    """`planned` has the labels of those with a job to run. Two labels may name one device."""
    wanted = {
        slot.hardware: (slot, fleet.compilers(label, fleet.threads(label)))
        for label, assignment in fleet.assignments.items()
        if label in planned
        for slot in assignment.found[: fleet.settings[label].shards]
    }
    for slot, cores in wanted.values():
        share_driver_server()
        if slot.device.type != "cpu" or has_spare_cores():
            open_ahead(driver_server(), slot, cores)
