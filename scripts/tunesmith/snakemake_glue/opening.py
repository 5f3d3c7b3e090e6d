"""Open a device's workers before its job starts: a GPU's contexts take seconds, one by one."""

import threading
from collections.abc import Collection
from contextlib import suppress

from tunesmith.devices.slots import Slot
from tunesmith.errors import TunesmithError
from tunesmith.opencl.discovery import fits, listed_slots
from tunesmith.settings.config import Config, load_config
from tunesmith.snakemake_glue.fleet import Fleet
from tunesmith.snakemake_glue.head_start import driver_server, has_spare_cores, share_driver_server
from tunesmith.tuning.processes.driver_server import open_ahead

_opened: set[str] = set()


def open_planned_devices(fleet: Fleet, planned: Collection[str]) -> None:
    for label, assignment in fleet.assignments.items():
        if label in planned and assignment.found:
            share_driver_server()
            for slot in assignment.found[: fleet.settings[label].shards]:
                if slot.device.type != "cpu" or has_spare_cores():
                    _open(slot, fleet.compilers(label, fleet.threads(label)))


def open_the_only_gpu(cores: int) -> None:
    """For a first run, before there is a plan. It returns at once, and leaves errors to the run."""
    with suppress(TunesmithError, OSError):
        config = load_config({})
        if any(source.tune for source in config.sources.values()):
            threading.Thread(target=_open_when_listed, args=[config, cores], daemon=True).start()


def _open_when_listed(config: Config, cores: int) -> None:
    entries = config.devices
    with suppress(TunesmithError, OSError):
        wanted = [
            (slot, min(cores, (entry and entry.cores) or cores))
            for slot in listed_slots()
            for entry in ([None] if entries is None else entries.values())
            if slot.device.type != "cpu" and (not entry or fits(entry.match, slot.device))
        ]
        if len({slot.device.key for slot, _ in wanted}) == 1:
            _open(*wanted[0])


def _open(slot: Slot, cores: int) -> None:
    if slot.hardware not in _opened:
        _opened.add(slot.hardware)
        open_ahead(driver_server(), slot, cores)
