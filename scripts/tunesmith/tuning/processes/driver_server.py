"""The fork server whose workers load OpenCL drivers. This module imports little."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tunesmith.opencl.drivers import driver_environment, pin_pocl_threads
from tunesmith.workers.fork_server import ForkServer
from tunesmith.workers.pool import WorkerPool
from tunesmith.workers.worker import Worker

if TYPE_CHECKING:
    from tunesmith.devices.slots import Slot
    from tunesmith.tuning.running.services import Measurer, ProgramBuilder

_MOST_COMPILERS = 32
_MANY_CORES = 8  # from here on, one is left for the processes that measure on a GPU
_CONTEXT_BYTES = 1 << 30  # of a GPU's memory for each worker: its context, and room to spare

# Compilers make millions of small allocations. Keeping freed memory at hand, in huge pages, takes a
# tenth off a build. Only a process that starts with these reads them, and only on glibc.
_ALLOCATOR = {
    "tcache_count": 2000,
    "mmap_threshold": 1 << 25,
    "top_pad": 1 << 26,
    "trim_threshold": 1 << 28,
    "hugetlb": 1,
}


def start_driver_server(also_preload: Sequence[str] = ()) -> ForkServer:
    """Returns at once. The server imports what its workers need, and loads no driver itself."""
    environment = driver_environment()
    if "OCL_ICD_VENDORS" not in os.environ:  # each worker looks again: one may be fetched by then
        environment.pop("OCL_ICD_VENDORS", None)
    tunables = (f"glibc.malloc.{name}={value}" for name, value in _ALLOCATOR.items())
    environment.setdefault("GLIBC_TUNABLES", ":".join(tunables))
    preload = ["tunesmith.opencl.platforms", "tunesmith.tuning.running.services", *also_preload]
    return ForkServer.start(preload, environment, _set_up_drivers)


def _set_up_drivers(scratch: Path) -> None:
    """In a new worker. All share their caches, so the measurer finds what the others compiled."""
    os.environ.update(driver_environment())
    os.environ["POCL_CACHE_DIR"] = str(scratch / "pocl")
    os.environ["CUDA_CACHE_PATH"] = str(scratch / "nvidia")
    os.environ.pop("CUDA_CACHE_DISABLE", None)
    os.environ.pop("POCL_KERNEL_CACHE", None)


def open_ahead(server: ForkServer, slot: "Slot", cores: int) -> None:
    """Have the server open a device's workers now, for a job that will soon ask for them."""
    from tunesmith.opencl.claims import is_free

    if not is_free(slot):  # opening it would disturb the run that is measuring on it
        return
    measurer_for(server, slot).reserve()
    for worker in compilers_for(server, slot, cores).workers:
        worker.reserve()


def measurer_for(server: ForkServer, slot: "Slot") -> "Worker[Measurer]":
    return Worker(server, _open_measurer, slot)


def compilers_for(server: ForkServer, slot: "Slot", cores: int) -> "WorkerPool[ProgramBuilder]":
    limits = slot.device.limits
    assert limits
    if slot.device.type != "cpu":
        cores = min(cores - (cores >= _MANY_CORES), limits.global_memory // _CONTEXT_BYTES)
    return WorkerPool(server, max(1, min(cores, _MOST_COMPILERS)), _open_compiler, slot)


def _open_measurer(slot: "Slot") -> "Measurer":
    from tunesmith.tuning.running.services import Measurer

    pin_pocl_threads()  # not in compilers, which would all compile on the first core
    return Measurer(slot)


def _open_compiler(slot: "Slot") -> "ProgramBuilder":
    from tunesmith.tuning.running.services import ProgramBuilder

    return ProgramBuilder(slot)
