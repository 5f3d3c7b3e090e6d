"""Exclusive use of a piece of hardware, across all runs on this machine."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from tunesmith.devices.slots import Slot
from tunesmith.digests import digest
from tunesmith.logs import logger


@contextmanager
def claim(slots: Sequence[Slot]) -> Iterator[tuple[Slot, Path]]:
    """The first free slot, with an empty local folder for its driver's caches.

    The operating system drops the lock when its holder dies, however that happens.
    """
    slot, lock = _wait_for_one(slots)
    prefix = f"tunesmith-{digest(lock.lock_file)[:8]}-"
    try:
        for left_by_a_killed_run in Path(tempfile.gettempdir()).glob(f"{prefix}*"):
            shutil.rmtree(left_by_a_killed_run, ignore_errors=True)
        with tempfile.TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True) as scratch:
            yield slot, Path(scratch)
    finally:
        lock.release()


def _wait_for_one(slots: Sequence[Slot]) -> tuple[Slot, FileLock]:
    # Not TMPDIR, which differs between users and jobs that share a device.
    folder = Path(os.environ.get("TUNESMITH_LOCK_DIR", "/tmp"))
    locks = [FileLock(folder / f"tunesmith-{slot.hardware}.lock", mode=0o666) for slot in slots]
    for attempt in count():
        for slot, lock in zip(slots, locks, strict=True):
            try:
                lock.acquire(blocking=False)
            except Timeout:
                continue
            return slot, lock
        if attempt == 0:
            logger.warning("waiting for %s: another run is measuring on it", slots[0].device.name)
        time.sleep(0.1)
    raise AssertionError
