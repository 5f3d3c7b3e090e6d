"""Kernels and other tuners' files of any size, drawn at random."""

import itertools
import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_KERNEL = """\
#include "common.h"
static float shape_{name}(float v) {{ return {body}; }}
kernel void {name}(int n, global const float* x, global float* y) {{
    for (int i = get_global_id(0) * ITEMS, end = min(i + ITEMS, n); i < end; i++)
        y[i] = shape_{name}(SQUARE(x[i]));
}}
"""
_SPEC = """\
kernel: {name}
parameters: {{ITEMS: [1, 4], GROUP: [16, 64]}}
sizes: [{{n: 65536}}]
global: round_up(ceil_div(n, ITEMS), GROUP)
local: GROUP
arguments: {{x: {{count: n}}, y: {{count: n}}}}
"""
PROGRAM = """\
import sys, numpy as np, pyopencl as cl
count, match = int(sys.argv[1]), sys.argv[2].lower()
devices = (device for platform in cl.get_platforms() for device in platform.get_devices())
context = cl.Context([next(d for d in devices if match in (d.platform.name + d.name).lower())])
queue, ones = cl.CommandQueue(context), np.ones(1 << 16, np.float32)
x, y = (cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=ones) for _ in "xy")
text = "kernel void k%d(global float* x, global float* y, int n) { int i = get_global_id(0);"
text += " for (int j = 0; j < n; j++) y[i] += x[j] * %d; }"
program = cl.Program(context, "".join(text % (n, n + 2) for n in range(count))).build()
for kernel in program.all_kernels():
    for _ in range(100):
        kernel(queue, ones.shape, None, x, y, np.int32(16))
cl.enqueue_copy(queue, ones, y)
"""
REPLACEMENT = """\
kernel void k0(global float* x, global float* y, int n) {
    float sum = y[get_global_id(0)];
    for (int j = 0; j < n; j++) sum += x[j] * 2;
    y[get_global_id(0)] = sum;
}
"""
SCRIPT = """\
import sys, numpy as np, tunesmith
code = "kernel void k(global float* x, int n) { int i = get_global_id(0) * W;"
code += " for (int end = min(i + W, n); i < end; i++) x[i] *= 2; }"
spec = {"kernel": "k", "parameters": {"W": [1, 4, 16], "G": [16, 64]}, "local": "G"}
spec["global"] = "round_up(ceil_div(n, W), G)"
x = np.ones(int(sys.argv[1]), np.float32)
tunesmith.tune(code, spec, arguments={"x": x, "n": x.size}, device=sys.argv[2], journal="results")
"""
_VALUES = {"VW": [1, 2, 4, 8], "WGS": [*range(16, 1024, 16)], "WPT": [*range(1, 9)]}
TRIALS_PER_FILE = 1000


def write_kernels(folder: Path, count: int, with_specs: bool) -> None:
    folder.mkdir(parents=True)
    common = "#define SQUARE(v) ((v) * (v))\n#ifndef ITEMS\n#define ITEMS 1\n#endif\n"
    (folder / "common.h").write_text(common)
    for name in (f"{folder.name}_{number}" for number in range(count)):
        rng = random.Random(name)
        terms = (f"{rng.choice(['sqrt', 'fabs', ''])}(v + {rng.random():.4f}f)" for _ in range(8))
        (folder / f"{name}.cl").write_text(_KERNEL.format(name=name, body=" + ".join(terms)))
        if with_specs:
            (folder / f"{name}.tune.yaml").write_text(_SPEC.format(name=name))


def _trials(device: str) -> Iterator[tuple[dict[str, int], float]]:
    rng = random.Random(device)
    for row in rng.sample([*itertools.product(*_VALUES.values())], TRIALS_PER_FILE):
        yield dict(zip(_VALUES, row, strict=True)), round(rng.lognormvariate(0, 0.5), 3)


def _clblast(device: str) -> dict[str, Any]:
    results = [
        {"kernel": "XaxpyFastest", "time": time, "parameters": parameters | {"PRECISION": 32}}
        for parameters, time in _trials(device)
    ]
    described = {"type": "GPU", "vendor": "AMD", "architecture": "", "name": device}
    return {"kernel_family": "xaxpy", "precision": "32", "arg_n": "4096", "results": results} | {
        f"clblast_device_{key}": value for key, value in described.items()
    }


def _kernel_tuner(device: str) -> dict[str, Any]:
    rows = {",".join(map(str, p.values())): p | {"time": time} for p, time in _trials(device)}
    head = {"device_name": device, "kernel_name": "scale", "problem_size": 4096}
    return head | {"tune_params_keys": [*_VALUES], "tune_params": _VALUES, "cache": rows}


def _t4(device: str) -> dict[str, Any]:
    results = [
        {"configuration": parameters, "times": {}, "invalidity": "correct", "correctness": 1}
        | {"measurements": [{"name": "time", "value": time, "unit": "ms"}]}
        for parameters, time in _trials(device)
    ]
    return {"schema_version": "1.0.0", "results": results}


def write_foreign_files(folder: Path, devices: int) -> dict[str, list[object]]:
    """For each format, a file for each device, and the `imports` that name them."""
    imports: dict[str, list[object]] = {}
    for kind, make in {"CLBlast": _clblast, "Kernel Tuner": _kernel_tuner, "T4": _t4}.items():
        for device in (f"{kind} device {number}" for number in range(devices)):
            path = folder / f"{device}.json"
            path.write_text(json.dumps(make(device), indent=1))
            named = {"device": device, "kernel": "shift"} if kind == "T4" else {}
            imports.setdefault(kind, []).append({"path": str(path), **named})
    for device in (f"Mali-G{number}" for number in range(devices)):
        rng, path = random.Random(device), folder / f"{device}.csv"
        path.write_text("".join(f"layer_{i};{rng.choice([2, 4, 8])};4;1\n" for i in range(100)))
        imports.setdefault("ACL", []).append({"path": str(path), "device": device})
    return imports
