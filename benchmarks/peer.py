"""Kernel Tuner's side: a script such as its users write, which imports nothing of ours.

It has Kernel Tuner's defaults: each configuration runs seven times, and no output is checked.
`cold_runs.run_peer` writes its task, and reads the results that it prints.
"""

import json
import random
import sys
import warnings
from datetime import datetime
from pathlib import Path
from typing import Any

import kernel_tuner
import numpy as np
import pyopencl as cl


def main(task: dict[str, Any]) -> None:
    random.seed(task["seed"])
    np.random.seed(task["seed"])
    arguments = [
        np.random.rand(each["count"]).astype(np.float32)
        if "count" in each
        else np.dtype(each["type"]).type(each["value"])
        for each in task["arguments"]
    ]
    listed = task.get("configurations")

    def parameters_of(point: dict[str, int]) -> dict[str, int]:
        chosen = listed[point["listed"]] if listed else point
        return {name: int(chosen[name]) for name in task["parameters"]}

    def source(point: dict[str, int]) -> str:
        defines = parameters_of(point).items() if listed else ()
        return "".join([*(f"#define {name} {value}\n" for name, value in defines), task["code"]])

    def geometry(_size: object, _divisors: object, point: dict[str, int], _names: object) -> Any:
        grid, group = (eval(task[key], parameters_of(point)) for key in ("global", "local"))
        groups = tuple(extent // step for extent, step in zip(grid, group, strict=True))
        return (*group, 1, 1)[:3], (*groups, 1, 1)[:3]

    # It can take a work-group size only from a parameter, and a spec's are expressions.
    kernel_tuner.util.setup_block_and_grid = geometry
    platform, device = next(
        (p, d)
        for p, each in enumerate(cl.get_platforms())
        for d, found in enumerate(each.get_devices())
        if task["match"].lower() in f"{each.name}: {found.name}".lower()
    )
    search: dict[str, Any] = {"tune_params": {"listed": list(range(len(listed or ())))}}
    if not listed:
        limit = cl.get_platforms()[platform].get_devices()[device].local_mem_size
        fits = [f"{task['local_memory']} <= {limit}"] if task["local_memory"] else []
        # A second comparison keeps its parser from rewriting one with a call, on which it fails.
        restrictions = [f"{r} or 0 == 1" if "," in r else r for r in task["restrictions"] + fits]
        search = {
            "tune_params": task["parameters"],
            "restrictions": restrictions,
            "strategy": task["strategy"],
            "strategy_options": {"max_fevals": task["evaluations"]},
        }
    results, _ = kernel_tuner.tune_kernel(
        task["kernel"], source, 1, arguments, lang="OpenCL", platform=platform, device=device,
        quiet=True, **search,
    )  # fmt: skip
    trials = [
        {
            "parameters": parameters_of(result),
            "time_ms": float(result["time"])
            if isinstance(result.get("time"), float | np.floating)
            else None,
            "seconds": (result.get("compile_time", 0) + result.get("benchmark_time", 0)) / 1000,
            "moment": datetime.fromisoformat(result["timestamp"]).timestamp(),
        }
        for result in results
    ]
    print(json.dumps(trials))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(json.loads(Path(sys.argv[1]).read_text()))
