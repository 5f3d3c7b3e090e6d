"""Arguments of every type, and inputs that differ by size or by parameter."""

import os

import numpy as np
import pytest
from running.measuring import problem_of

from tunesmith.outcomes import Unfit

FUNCTIONS = """
import numpy as np
from pathlib import Path

def padded(n, count, rng):
    rows = np.zeros((n, count // n))
    rows[:, :5] = rng.random((n, 5))
    return rows
def arranged(n, SIDEWAYS, rng):
    pairs = rng.random((n, 2))
    return pairs.T if SIDEWAYS else pairs
def swapped(x, n, SIDEWAYS): return x.reshape(2, n)[::-1] if SIDEWAYS else x.reshape(n, 2)[:, ::-1]
def first_doubled(x, n): return 2 * x[:n]
def scaled(x): return x * float(Path(__file__).with_name("txt.rotcaf"[::-1]).read_text())
"""
DOUBLING = """
kernel void k(global const float* x, global float* y, int n, int mode) {
    if (get_global_id(0) < n - mode) y[get_global_id(0)] = 2 * x[get_global_id(0)];
}"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "f.py").write_text(FUNCTIONS)
    return tmp_path


def statuses(device, problem, name):
    """For each value of `name`, with MODE 1 and then 0: a wrong one is the first of its layout."""
    device.prepare(problem)
    values = problem.spec.parameters[name]
    return [
        [device.measure(problem, MODE=m, **{name: v}).status for m in (1, 0, 1)] for v in values
    ]


def test_each_padding_gets_its_own_input(device, folder):
    code = """
    kernel void k(global const float* x, global float* y, int pitch, int mode) {
        float sum = 0;
        for (int j = mode; j < pitch; j++) sum += x[get_global_id(0) * pitch + j];
        y[get_global_id(0)] = sum;
    }"""
    arguments = {
        "x": {"count": "n * round_up(5, TILE)", "fill": "f.py:padded"},
        "y": {"count": "n"},
        "pitch": "round_up(5, TILE)",
    }
    problem = problem_of(code, folder, 2, parameters={"TILE": [4, 16, 1]}, arguments=arguments)
    assert statuses(device, problem, "TILE") == [["wrong", "ok", "wrong"]] * 3


def test_another_layout_may_not_change_an_input(device):
    code = """
    kernel void k(global float* x, global float* y, int mode) {
        y[get_global_id(0)] = x[get_global_id(0)];
        if (mode) x[get_global_id(0)] = 0;
    }"""
    arguments = {"x": {"count": "n + PAD"}, "y": {"count": "n"}}
    problem = problem_of(code, modes=2, parameters={"PAD": [0, 4]}, arguments=arguments)
    assert statuses(device, problem, "PAD") == [["wrong", "ok", "wrong"]] * 2


def test_a_fill_and_a_reference_may_name_a_parameter(device, folder):
    code = """
    kernel void k(global const float* x, global float* y, int n, int sideways, int mode) {
        const int i = get_global_id(0), a = sideways ? i : 2 * i, b = sideways ? n + i : a + 1;
        y[a] = x[b];
        if (i >= mode) y[b] = x[a];
    }"""
    arguments = {
        "x": {"count": "2 * n", "fill": "f.py:arranged"},
        "y": {"count": "2 * n"},
        "sideways": "SIDEWAYS",
    }
    spec = {"parameters": {"SIDEWAYS": [False, True]}, "reference": "f.py:swapped"}
    problem = problem_of(code, folder, 2, arguments=arguments, **spec)
    assert statuses(device, problem, "SIDEWAYS") == [["wrong", "ok", "wrong"]] * 2


@pytest.mark.parametrize("reference", [None, "f.py:first_doubled"])
def test_an_output_may_be_padded_too(device, folder, reference):
    padded = {"count": "round_up(n, G)"}
    spec = {"global": "round_up(n, G)", "sizes": [{"n": 21}], "reference": reference}
    problem = problem_of(
        DOUBLING,
        folder,
        2,
        parameters={"G": [8, 4, 32, 1]},
        arguments=dict.fromkeys("xy", padded),
        local="G",
        **spec,
    )
    assert statuses(device, problem, "G") == [["wrong", "ok", "wrong"]] * 4


@pytest.mark.parametrize("fill", ["x_$n.npy", ["x_8.npy", "x_4.npy"]])
def test_each_size_has_its_own_array_which_gives_its_count(device, folder, fill):
    for n in (4, 8):
        np.save(folder / f"x_{n}.npy", np.full((n, 1), n))
    arguments = {"x": {"fill": fill}, "y": {"count": "n"}}
    problem = problem_of(DOUBLING, folder, 1, arguments=arguments, sizes=[{"n": 8}, {"n": 4}])
    for n in (4, 8):
        assert device.outputs(problem.amended(sizes=({"n": n},)))["y"].tolist() == [2 * n] * n
    assert [problem.has_inputs_at({"n": n}) for n in (4, 5)] == [True, False]


def test_atomics_booleans_and_nested_structs_get_valid_values(device, folder):
    code = """
    typedef struct { bool on; struct { float3 pull; ulong id; } inner; } Field;
    typedef struct { char on; struct { float3 pull; ulong id; } inner; } Own;
    kernel void k(global const bool* flags, global const Field* fields, global atomic_int* total,
                  global float* y, Own own, float2 complex, float real, float step) {
        const int i = get_global_id(0);
        const uchar bytes = ((global uchar*)flags)[i] | *(global uchar*)(fields + i);
        atomic_inc((volatile global int*)total + bytes);
        y[i] = own.on * own.inner.pull.z + own.inner.id % 10 + complex.y + real + step;
    }"""
    arguments = {name: {"count": "n"} for name in ("flags", "fields", "y")} | {
        "total": {"count": 256, "fill": "zeros"},
        "own": [True, [[0, 0, 1000], 2**63 + 1]],
        "complex": [0, 200],
        "real": [30, 7],
        "step": "STEP",
    }
    spec = {"parameters": {"STEP": [0.5]}, "options": "-cl-std=CL2.0"}
    outputs = device.outputs(problem_of(code, folder, arguments=arguments, **spec))
    assert outputs["y"].tolist() == [1239.5] * 64
    assert outputs["total"][:2].all()
    assert outputs["total"][:2].sum() == 64


def test_a_struct_with_too_few_numbers_is_refused_by_name(device):
    code = "typedef struct { int a; float2 b; } S; kernel void k(global int* y, S s) { *y = s.a; }"
    with pytest.raises(Unfit, match=r"s: \(1, 2\) is no S, which takes 3 numbers"):
        device.prepare(problem_of(code, arguments={"y": {"count": 1}, "s": [1, 2]}))


def test_types_sizes_and_an_offset_reach_the_kernel(device):
    code = "kernel void k(global int* y) { y[get_global_id(0)] = (T)-1 / N; }"
    spec = {"parameters": {"T": ["unsigned char"]}, "size_macros": {"N": "n + 1"}, "offset": 2}
    arguments = {"y": {"count": "n + 2", "fill": "zeros"}}
    outputs = device.outputs(problem_of(code, arguments=arguments, sizes=[{"n": 4}], **spec))
    assert outputs["y"].tolist() == [0, 0, 51, 51, 51, 51]


def test_a_file_read_by_a_computed_name_must_be_named(device, folder):
    (folder / "factor.txt").write_text("2")
    os.utime(folder / "factor.txt", (0, 0))
    spec = {"arguments": {name: {"count": "n"} for name in "xy"}, "reference": "f.py:scaled"}
    with pytest.raises(Unfit, match=r"add the line `READS = \['factor.txt'\]`"):
        device.prepare(problem_of(DOUBLING, folder, 2, **spec))
    (folder / "f.py").write_text(f"{FUNCTIONS}\nREADS = ['factor.txt']")
    assert device.statuses(problem_of(DOUBLING, folder, 2, **spec)) == ["ok", "wrong"]
