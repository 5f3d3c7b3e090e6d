"""Kernel Tuner's side: does a replacement pass its `answer`? It imports nothing of ours.

The arguments are the recorded ones, and the answer is the original's output on them. Tasks come as
lines of JSON, and each gets a line that says `accepted` or `rejected`.
"""

import json
import signal
import sys
import warnings
from typing import Any

import kernel_tuner
import numpy as np
import pyopencl as cl
from replacement_subjects import SUBJECTS, context_on, launch

_SECONDS = 60


def is_accepted(task: dict[str, Any], platform: str) -> bool:
    subject = SUBJECTS[task["kernel"]]
    arguments, code = [each for each in subject.arguments if type(each) is not int], task["code"]
    if task["local_count"]:  # it passes no `__local` argument
        declaration = f") {{ __local int part[{task['local_count']}];"
        code = code.replace(", __local int* part) {", declaration)
    answer: list[Any] = [None] * len(arguments)
    answer[subject.output] = launch(context_on(platform), task["kernel"])
    space = {name: [value] for name, value in task["parameters"].items()}
    number = [each.name for each in cl.get_platforms()].index(platform)
    try:
        [result], _ = kernel_tuner.tune_kernel(
            *(task["kernel"], code, task["global"], arguments),
            space | {"block_size_x": [task["local"]]},
            **{"answer": answer, "iterations": 1, "quiet": True},
            **{"lang": "OpenCL", "platform": number},
        )
    except RuntimeError:  # its way to say that an output is wrong
        return False
    return isinstance(result["time"], float | np.floating)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for line in sys.stdin:
        signal.alarm(_SECONDS)
        verdict = "accepted" if is_accepted(json.loads(line), sys.argv[1]) else "rejected"
        print(f"\nverdict {verdict}", flush=True)
