"""The workflow's step: measure the savings that a device's journal lacks, and export them all."""

import json
import subprocess
import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

from tunesmith.devices.slots import Slot
from tunesmith.interposer.environment import with_interposer
from tunesmith.interposer.savings import SAVINGS_VARIABLE
from tunesmith.logs import logger
from tunesmith.opencl.claims import claim
from tunesmith.opencl.drivers import driver_environment
from tunesmith.storage.databases import write_database
from tunesmith.storage.journal import Journal, Saving
from tunesmith.storage.results import RESULTS, device_row
from tunesmith.tuning.assignments import Assignment

METHOD = "savings-1"  # another number has every device measured again
_FOLDER = "@savings"  # no kernel has such a name
_NAMES = ("builds", "transfers", "buffers")  # the last leaves a second queue behind
_EVERY_HOOK = "builds=1,buffers=1,threads=1,uploads=1"
_PROBE_SECONDS = 300


def measure_savings(library: Path, target: Path, hardware: Path) -> None:
    """`library` is that of `tunesmith run`, without tuned kernels."""
    assignment = Assignment.model_validate_json(hardware.read_bytes())
    device = assignment.device()
    with closing(Journal(assignment.journal / _FOLDER, METHOD, device)) as journal:
        if _missing(journal) and not assignment.is_elsewhere:
            with claim(assignment.slots()) as slot:
                _measure_missing(journal, slot, library)
        rows = [asdict(each) for each in _measured(journal).values()]
    with write_database(target, RESULTS) as database:
        database.table("devices").insert(device_row(assignment.label, device))
        key = {"device": assignment.label, "version": METHOD}
        database.table("savings").insert_all(key | row for row in rows)


def _measured(journal: Journal) -> dict[str, Saving]:
    return {each.saving: each for each in journal.records() if isinstance(each, Saving)}


def _missing(journal: Journal) -> list[str]:
    measured = _measured(journal)
    return [name for name in _NAMES if name not in measured]


def _measure_missing(journal: Journal, slot: Slot, library: Path) -> None:
    """One that fails stays off, and is not recorded, since its cause may pass."""
    names = _missing(journal)
    while names:
        savings, complaint = _probe(library, slot, names)
        for each in savings:
            journal.append(each)
            outcome = each.settings or "off"
            logger.info(
                "%s: %.2f ms, from %.2f: %s", each.saving, each.time_ms, each.plain_ms, outcome
            )
        if failed := names[len(savings) :]:
            logger.warning(
                "the saving of %s stays off on %s, where measuring it failed: %s",
                *(failed[0], slot.device.name, complaint),
            )
        names = failed[1:]


def _probe(library: Path, slot: Slot, names: Sequence[str]) -> tuple[list[Saving], str]:
    """The results up to the first failure, and its cause."""
    module = "tunesmith.tuning.savings.probe"
    command = [sys.executable, "-m", module, library.absolute(), slot.model_dump_json(), *names]
    with TemporaryDirectory() as cache:
        own = {SAVINGS_VARIABLE: _EVERY_HOOK, "XDG_CACHE_HOME": cache, "OPENBLAS_NUM_THREADS": "1"}
        environment = with_interposer(driver_environment(), library) | own
        try:
            done = subprocess.run(
                [*map(str, command)], env=environment, capture_output=True, timeout=_PROBE_SECONDS
            )
        except subprocess.TimeoutExpired as late:
            printed, complaint = late.stdout or b"", f"it took more than {_PROBE_SECONDS} s"
        else:
            last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            printed, complaint = done.stdout, last_words or f"it ended with {done.returncode}"
    return [Saving(**json.loads(line)) for line in printed.splitlines()], complaint
