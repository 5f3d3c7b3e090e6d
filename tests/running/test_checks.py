"""What a wrong configuration could hide behind."""

import numpy as np
import pyopencl as cl
import pytest
from running.measuring import Device, candidate_of, like_a_gpu, problem_of, run_before_a_page

from tunesmith.outcomes import Unfit
from tunesmith.tuning.running.image_formats import ORDER_CODES, TYPE_CODES
from tunesmith.workers.worker import WorkerLost

X_AND_Y = {"x": {"count": "n"}, "y": {"count": "n"}}
MASKED = """
kernel void k(global const float* x, global float* y, int mode) {
    const int i = get_global_id(0);
    if (x[i] >= 0) y[i] = x[i] * (mode == 2 ? 1.00001f : mode == 3 && i < 9 ? 1.1f : 1);
    else if (mode != 1) y[i] = NAN;
    if (mode == 4 && i == 9) ((global float*)x)[i] = 2;
}"""
ROW_SUMS = """
kernel void k(global const REAL* x, global REAL* y, int length, int mode) {
    const int row = get_global_id(0);
    float sum = 0;
    for (int i = 0; i < length - (mode == 2) * 3; i++) sum += LOAD(row * length + i, x);
    STORE(sum * (mode ? 1.00001f : 1), row, y);
}"""
ACCESS = {
    "half": "#define LOAD vload_half\n#define STORE vstore_half",
    "float": "#define LOAD(i, x) x[i]\n#define STORE(value, i, y) y[i] = value",
}


def test_a_nan_that_was_not_written_is_no_nan(device):
    problem = problem_of(MASKED, modes=5, arguments=X_AND_Y)
    assert device.statuses(problem) == ["ok", "wrong", "ok", "wrong", "wrong"]
    assert device.measure(problem, MODE=1).detail.endswith(" not written)")


def test_large_buffers_get_the_same_verdicts_where_they_are_compared_on_the_device(server, device):
    problem = problem_of(MASKED, modes=5, arguments=X_AND_Y, sizes=[{"n": 1 << 17}])
    on_host, on_device = device.outcomes(problem), Device(server, like_a_gpu).outcomes(problem)
    for outcomes in (on_host, on_device):
        assert [each.status for each in outcomes] == ["ok", "wrong", "ok", "wrong", "wrong"]
    # The detail of a right run is about its timing, which depends on the machine's load.
    for mode in (1, 3, 4):
        assert on_host[mode].detail == on_device[mode].detail


@pytest.mark.parametrize(("real", "length"), [("half", 1003), ("float", 100_003)])
def test_a_dropped_tail_does_not_hide_in_the_tolerance(device, real, length):
    arguments = {"x": {"count": "n * length", "range": [0, 1]}, "y": {"count": "n"}}
    code = f"{ACCESS[real]}\n{ROW_SUMS.replace('REAL', real)}"
    problem = problem_of(code, modes=3, arguments=arguments, sizes=[{"n": 4, "length": length}])
    outcomes = device.outcomes(problem)
    assert [outcome.status for outcome in outcomes[:2]] == ["ok", "ok"]
    assert outcomes[2].detail == "y: [3] does not depend on the last value of `x`"


def test_images_are_restored_from_a_copy_on_a_device_with_memory_of_its_own(server):
    code = """
    kernel void k(read_only image2d_t x, write_only image2d_t y, int mode) {
        const int2 at = (int2)(get_global_id(0), 0);
        if (mode != 2 || at.x) write_imagef(y, at, read_imagef(x, at) * (mode ? 1.00001f : 1));
    }"""
    arguments = {name: {"shape": ["n", 1]} for name in "xy"}
    problem = problem_of(code, modes=3, arguments=arguments)
    assert Device(server, like_a_gpu).statuses(problem) == ["ok", "ok", "wrong"]


def test_a_skipped_write_shows_in_an_output_that_is_written_in_part(device):
    code = """
    kernel void k(global const int* x, global int* y, int mode) {
        const int i = get_global_id(0);
        if (i > 0 && (!mode || x[i] > 50)) y[i] = x[i] > 50;
    }"""
    arguments = X_AND_Y | {"y": {"count": "n", "fill": "zeros"}}
    assert device.statuses(problem_of(code, modes=2, arguments=arguments)) == ["ok", "wrong"]


def test_a_baseline_that_does_nothing_is_an_answer_only_on_request(device):
    code = "kernel void k(global float* y, int mode) { if (mode) y[0] = 1; }"
    problem = problem_of(code, modes=2, arguments={"y": {"count": "n"}})
    with pytest.raises(Unfit, match="changes none"):
        device.prepare(problem)
    device.prepare(problem, lenient=True)
    assert device.measure(problem, MODE=1).status == "wrong"


def test_a_read_just_past_a_buffer_crashes_at_an_unmapped_page(server):
    code = """
    kernel void k(global const int* x, global int* y, int mode) {
        y[get_global_id(0)] = x[get_global_id(0) + mode];
    }"""
    arguments = X_AND_Y | {"x": {"count": "n", "fill": "index"}}
    problem = problem_of(code, modes=2, arguments=arguments, sizes=[{"n": 7}], local=1)
    own = Device(server)
    outputs = own.call(run_before_a_page, problem, candidate_of(problem))
    assert np.array_equal(outputs["y"], range(7))
    with pytest.raises(WorkerLost, match="Segmentation"):
        own.call(run_before_a_page, problem, candidate_of(problem, MODE=1))


@pytest.mark.parametrize(
    ("ours", "theirs"), [(ORDER_CODES, cl.channel_order), (TYPE_CODES, cl.channel_type)]
)
def test_image_formats_have_opencls_codes(ours, theirs):
    known = {name.upper(): code for name, code in vars(theirs).items() if name.upper() in ours}
    assert len(known) > 12
    assert known.items() <= ours.items()


@pytest.mark.parametrize(
    ("kind", "outputs", "step"),
    [
        ("float", 1, "y[0] = i ? fmax(y[0], x[i]) : x[0]"),
        ("int", 1, "y[0] = i ? min(y[0], x[i]) : x[0]"),
        ("int", 1, "y[0] = i ? max(y[0], x[n - 1 - i]) : x[n - 1]"),
        ("float", "n", "y[i] = fmin(y[i], 0.95f)"),
    ],
)
def test_a_dropped_tail_does_not_hide_in_the_data(device, kind, outputs, step):
    code = f"""
    kernel void k(global const {kind}* x, global {kind}* y, int n, int mode) {{
        for (int i = 0; i < n - (mode == 2); i++) {step};
    }}"""
    arguments = X_AND_Y | {"y": {"count": outputs}}
    problem = problem_of(code, modes=3, arguments=arguments, local=1, **{"global": 1})
    assert device.statuses(problem) == ["ok"] * 3
    device.prepare(problem, lenient=True)
    assert [device.measure(problem, MODE=mode).status for mode in (1, 2)] == ["ok", "wrong"]


def test_a_single_sum_that_happens_to_cancel_may_be_summed_in_another_order(device, tmp_path):
    (tmp_path / "k.py").write_text(
        "def terms(n, rng):\n    x = rng.random(n)\n    return x - x.mean() + 2e-6\n"
        "def total(x):\n    return x.astype(float).sum()\n"
    )
    code = """
    kernel void k(global const float* x, global float* y, int n, int mode) {
        volatile float sum = 0;
        for (int i = 0; i < n - (mode == 2); i++) sum += x[mode ? n - 1 - i : i];
        y[0] = sum;
    }"""
    spec = {
        "arguments": {"x": {"count": "n", "fill": "k.py:terms"}, "y": {"count": 1}},
        "sizes": [{"n": 1000}],
        "global": 1,
        "local": 1,
    }
    for answer in ({}, {"reference": "k.py:total"}):
        problem = problem_of(code, tmp_path, modes=3, **spec | answer)
        assert device.statuses(problem) == ["ok", "ok", "wrong"]


def test_an_argument_whose_type_is_a_parameter_is_refused_unless_its_bytes_are_stated(device):
    code = """
    typedef T item;
    kernel void k(global const item* restrict x, global T* y) {
        y[get_global_id(0)] = x[get_global_id(0)];
    }"""
    parameters, typed = {"T": ["float", "int"]}, {"count": "n", "type": "uint"}
    with pytest.raises(Unfit, match=r"type of `x` is the parameter T.*`variants`"):
        device.prepare(problem_of(code, parameters=parameters, arguments=X_AND_Y))
    problem = problem_of(code, parameters=parameters, arguments={"x": typed, "y": typed})
    assert device.statuses(problem, "T") == ["ok", "ok"]
