"""Kernel Tuner's side: check and time each configuration. It imports nothing of ours.

The answer is the first configuration's output at the tuned size. The task comes as JSON. For each
configuration that passes, a line gives its index and its milliseconds.
"""

import json
import sys
import warnings
from typing import Any

import kernel_tuner
import numpy as np
import pyopencl as cl


def kernel_for(task: dict[str, Any], configuration: dict[str, Any]) -> tuple[object, ...]:
    random = np.random.default_rng(0)
    arguments = [
        random.uniform(-1, 1, each["count"]).astype(np.float32)
        if "count" in each
        else np.dtype(each["type"]).type(each["value"])
        for each in configuration["arguments"]
    ]
    return task["kernel"], task["code"], tuple(task["global"]), arguments


def main(task: dict[str, Any]) -> None:
    platform = next(n for n, each in enumerate(cl.get_platforms()) if each.name == task["platform"])
    where = {"lang": "OpenCL", "platform": platform, "quiet": True}
    group = dict(zip(("block_size_x", "block_size_y"), task["local"], strict=False))
    first = task["configurations"][0]
    outputs = kernel_tuner.run_kernel(
        *kernel_for(task, first), first["parameters"] | group, **where
    )
    pairs = zip(outputs, first["arguments"], strict=True)
    answer = [output if argument.get("written") else None for output, argument in pairs]
    # One at a time, since a wrong output ends its whole search.
    for index, each in enumerate(task["configurations"]):
        space = {name: [value] for name, value in (each["parameters"] | group).items()}
        try:
            [result], _ = kernel_tuner.tune_kernel(
                *kernel_for(task, each), space, answer=answer, **where
            )
        except RuntimeError:
            continue
        if isinstance(result["time"], float | np.floating):
            print("\naccepted", index, result["time"])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(json.load(sys.stdin))
