"""Time a cached launch of the generated Python module, beside the same launch in plain PyOpenCL.

tunesmith with python benchmarks/python_launch.py [MATCH]
"""

import argparse
import runpy
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyopencl as cl
import pyopencl.array
from synthetic_fleet import write_fleet
from tabulate import tabulate

from tunesmith.headers.writing import write_headers
from tunesmith.settings.imports import Aliases

BATCH, ROUNDS = 50, 200


def microseconds(queue: cl.CommandQueue, launch: Callable[[], object]) -> float:
    """The queue is held while a batch is enqueued, so that running kernels disturb no time."""
    gate = cl.UserEvent(queue.context)
    cl.enqueue_barrier(queue, wait_for=[gate])
    start = time.perf_counter()
    for _ in range(BATCH):
        launch()
    taken = time.perf_counter() - start
    gate.set_status(cl.command_execution_status.COMPLETE)
    queue.finish()
    return taken / BATCH * 1e6


def compare(module: dict[str, Any], queue: cl.CommandQueue) -> Iterator[tuple[str, float, float]]:
    """The plain launch is PyOpenCL's fastest: one kernel object that knows its scalars' types."""
    size = dict.fromkeys("mnk", 8)
    arrays = {name: cl.array.to_device(queue, np.zeros(64, np.float32)) for name in "abc"}
    buffers: dict[str, Any] = {name: array.data for name, array in arrays.items()}
    choice = module["lookup"]("gemm", queue.device, size)
    program = cl.Program(queue.context, module["source"]("gemm")).build(choice.options)
    kernel, (_, outer, inner) = cl.Kernel(program, "gemm"), choice.launches[0]
    kernel.set_scalar_arg_dtypes([np.dtype(np.int32)] * 3 + [None] * 3)
    launch, (a, b, c) = module["launch"], buffers.values()
    contenders: dict[str, Callable[[], object]] = {
        "PyOpenCL": lambda: kernel(queue, outer, inner, 8, 8, 8, a, b, c),
        "launch, with buffers": lambda: launch(queue, "gemm", size, buffers),
        "launch, with arrays": lambda: launch(queue, "gemm", size, arrays),
    }
    for each in contenders.values():
        each()
    rounds = [[microseconds(queue, each) for each in contenders.values()] for _ in range(ROUNDS)]
    for index, name in enumerate(contenders):
        added = statistics.median(times[index] - times[0] for times in rounds)
        yield name, statistics.median(times[index] for times in rounds), added


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("match", nargs="?", default="", help="a part of the platform's name")
    match = parser.parse_args().match.lower()
    platform = next(each for each in cl.get_platforms() if match in each.name.lower())
    context = cl.Context(platform.get_devices()[:1])
    queue = cl.CommandQueue(context)
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write_fleet(folder / "defaults.db", 1, 1)
        write_headers(folder / "defaults.db", [], folder, "tuned", Aliases())
        module = runpy.run_path(str(folder / "python" / "tuned.py"))
        print(queue.device.name)
        print(tabulate(compare(module, queue), ["", "µs", "added (target: 10)"], floatfmt=".1f"))


if __name__ == "__main__":
    main()
