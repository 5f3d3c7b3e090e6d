"""Eleven small kernels, with data such as a first run might have. Run it to launch each once.

It imports nothing of ours, so that Kernel Tuner's side can use it too.
"""

import sys
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl

N = 1024
_PROLOGUE = "const int i = get_global_id(0), l = get_local_id(0), g = get_group_id(0);"


class Subject(NamedTuple):
    parameters: str
    body: str
    arguments: list[Any]  # an `int` is so many bytes of local memory
    output: int
    grid: tuple[int, ...] = (N,)
    group: tuple[int, ...] = (64,)


def text_of(name: str, body: str) -> str:
    return f"__kernel void {name}({SUBJECTS[name].parameters}) {{\n{_PROLOGUE}\n{body}\n}}\n"


def _subjects() -> dict[str, Subject]:
    random = np.random.default_rng(0)
    unit, zeros = random.random(N, np.float32), np.zeros(N, np.float32)
    signed, square = random.standard_normal(N, np.float32), unit.reshape(32, 32)
    small = random.integers(0, 100, N, np.uint8)
    x, y = "__global const float* x", "__global float* y"
    return {
        "saxpy": Subject(
            f"{x}, {y}, float a", "y[i] = a * x[i] + y[i];", [unit, zeros, np.float32(2.5)], 1
        ),
        "relu": Subject(f"{x}, {y}", "y[i] = x[i] > 0 ? x[i] : 0;", [signed, zeros], 1),
        "blur": Subject(
            f"{x}, __global const float* w, {y}, int n",
            "y[i] = w[0] * x[max(i - 1, 0)] + w[1] * x[i] + w[2] * x[min(i + 1, n - 1)];",
            [np.pad(unit[8:-8], 8), np.array([0.25, 0.5, 0.25], np.float32), zeros, np.int32(N)],
            2,
        ),
        "argmax": Subject(
            f"{x}, __global int* best",
            "int b = 0; for (int k = 1; k < 16; k++) if (x[16 * i + k] > x[16 * i + b]) b = k;"
            " best[i] = b;",
            [unit, np.zeros(64, np.int32)],
            1,
            (64,),
            (16,),
        ),
        "matmul": Subject(
            "__global const float* a, __global const float* b, __global float* c",
            "float s = 0; for (int k = 0; k < 32; k++)"
            " s += a[i / 32 * 32 + k] * b[32 * k + i % 32]; c[i] = s;",
            [unit / 8, (square + square.T).ravel() / 8, zeros],
            2,
        ),
        "total": Subject(
            "__global const int* x, __global int* sums, __local int* part",
            "part[l] = x[i]; for (int s = 32; s; s /= 2) { barrier(CLK_LOCAL_MEM_FENCE);"
            " if (l < s) part[l] += part[l + s]; } if (!l) sums[g] = part[0];",
            [small.astype(np.int32), np.zeros(16, np.int32), 256],
            1,
        ),
        "count": Subject(
            "__global const uchar* x, __global uint* bins",
            "atomic_inc(bins + x[i]);",
            [small, np.zeros(256, np.uint32)],
            1,
        ),
        "gather": Subject(
            f"__global const int* at, {x}, {y}",
            "y[i] = x[at[i]];",
            [np.arange(N, dtype=np.int32)[::-1].copy(), signed, zeros],
            2,
        ),
        "segments": Subject(
            f"__global const int* start, {x}, {y}",
            "float s = 0; for (int k = start[i]; k < start[i + 1]; k++) s += x[k]; y[i] = s;",
            [np.arange(0, N + 1, 4, dtype=np.int32), unit, zeros[:256]],
            2,
            (256,),
        ),
        "difference": Subject(
            "__global const uchar* a, __global const uchar* b, __global uchar* y",
            "y[i] = a[i] > b[i] ? a[i] - b[i] : b[i] - a[i];",
            [small + 100, small[::-1].copy(), np.zeros(N, np.uint8)],
            2,
        ),
        "median": Subject(
            f"{x}, {y}, int n",
            "float a = x[max(i - 1, 0)], b = x[i], c = x[min(i + 1, n - 1)], t;"
            " if (a > b) t = a, a = b, b = t; if (b > c) b = c; y[i] = a > b ? a : b;",
            [unit, zeros, np.int32(N)],
            1,
        ),
    }


SUBJECTS = _subjects()


def launch(context: cl.Context, name: str) -> Any:
    """The original's output."""
    subject, flags = SUBJECTS[name], cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    given: list[Any] = [
        cl.Buffer(context, flags, hostbuf=each)
        if isinstance(each, np.ndarray)
        else cl.LocalMemory(each)
        if type(each) is int
        else each
        for each in subject.arguments
    ]
    program = cl.Program(context, text_of(name, subject.body)).build()
    queue = cl.CommandQueue(context)
    cl.Kernel(program, name)(queue, subject.grid, subject.group, *given)
    output = np.empty_like(subject.arguments[subject.output])
    cl.enqueue_copy(queue, output, given[subject.output])
    return output


@cache
def context_on(platform: str) -> cl.Context:
    found = next(each for each in cl.get_platforms() if each.name == platform)
    return cl.Context(found.get_devices()[:1])


if __name__ == "__main__":
    for each in SUBJECTS:
        launch(context_on(sys.argv[1]), each)
