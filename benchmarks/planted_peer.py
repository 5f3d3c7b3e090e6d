"""Kernel Tuner's side: does a configuration pass its `answer`? It imports nothing of ours.

The answer is the sound configuration's output at the tuned size. The task comes as JSON, and
the last line printed lists the values of FAULT which passed.
"""

import json
import sys
import warnings
from typing import Any

import kernel_tuner
import numpy as np
import pyopencl as cl


def accepted(task: dict[str, Any]) -> list[int]:
    random = np.random.default_rng(0)
    arguments = [
        random.uniform(-1, 1, each["count"]).astype(np.float32)
        if "count" in each
        else np.dtype(each["type"]).type(each["value"])
        for each in task["arguments"]
    ]
    platform = next(n for n, each in enumerate(cl.get_platforms()) if each.name == task["platform"])
    kernel = (task["kernel"], task["code"], tuple(task["global"]), arguments)
    values = task["parameters"] | dict(
        zip(("block_size_x", "block_size_y"), task["local"], strict=False)
    )
    where = {"lang": "OpenCL", "platform": platform, "quiet": True}
    outputs = kernel_tuner.run_kernel(*kernel, values | {"FAULT": 0}, **where)
    answer = [
        each if a.get("written") else None
        for each, a in zip(outputs, task["arguments"], strict=True)
    ]
    passed = []
    for fault in (0, 1):
        space = {name: [value] for name, value in (values | {"FAULT": fault}).items()}
        try:
            [result], _ = kernel_tuner.tune_kernel(
                *kernel, space, answer=answer, iterations=1, **where
            )
        except RuntimeError:  # its way to say that an output is wrong
            continue
        if isinstance(result["time"], float | np.floating):
            passed.append(fault)
    return passed


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print("accepted", json.dumps(accepted(json.load(sys.stdin))))
