"""Exclusive use of a piece of hardware, across all runs on this machine."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from tunesmith.devices.slots import Slot
from tunesmith.logs import logger


@contextmanager
def claim(slots: Sequence[Slot]) -> Iterator[Slot]:
    """The first free slot. The operating system drops the lock however its holder dies."""
    for attempt in count():
        for slot in slots:
            if lock := _try_to_lock(slot):
                try:
                    yield slot
                finally:
                    lock.release()
                return
        if attempt == 0:
            logger.warning("waiting for %s: another run is measuring on it", slots[0].device.name)
        time.sleep(0.1)


def is_free(slot: Slot) -> bool:
    if lock := _try_to_lock(slot):
        lock.release()
    return bool(lock)


def _try_to_lock(slot: Slot) -> FileLock | None:
    # Not TMPDIR, which differs between users and jobs that share a device.
    folder = Path(os.environ.get("TUNESMITH_LOCK_DIR", "/tmp"))
    lock = FileLock(folder / f"tunesmith-{slot.hardware}.lock", mode=0o666)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return None
    return lock
