"""Launches made from a recording. `mode` is an argument, so each kernel is built once."""

import numpy as np
import pytest
from running.measuring import problem_of

from tunesmith.outcomes import Unfit
from tunesmith.specs.recorded import Recorded

N = 64
SECRET = 12345.678
RGBA, FLOAT, IMAGE_2D, IMAGE_1D_BUFFER = 0x10B5, 0x10DE, 0x10F1, 0x10F6


@pytest.fixture
def recorded(tmp_path):
    """Each of `arguments` is a recorded argument, or the index of a whole array. `mode` is last."""

    def make(code, arrays, arguments, modes=2, offset=(), **spec):
        (tmp_path / "data").mkdir(exist_ok=True)
        for index, array in enumerate(arrays):
            array.tofile(tmp_path / "data" / str(index))
        launch = {
            "size": {"n": N},
            "offset": offset,
            "allocations": [{"size": a.nbytes, "contents": str(i)} for i, a in enumerate(arrays)],
            "arguments": [
                {"allocation": each, "size": arrays[each].nbytes} if isinstance(each, int) else each
                for each in (*arguments, {"value": "00000000"})
            ],
        }
        problem = problem_of(code, tmp_path, modes, **spec)
        launches = Recorded(folder=str(tmp_path), programs=(), launches=[launch])
        return problem.amended(recorded=launches)

    return make


def floats(*values):
    return np.resize(np.array(values or np.arange(N) + SECRET, np.float32), N)


def test_every_kind_of_argument_arrives_as_it_was_passed(device, recorded):
    code = """
    typedef struct { char sign; double by; } Scale;
    kernel void k(global int* whole, global int* part, global int* same, global int* absent,
                  Scale scale, local int* tile, read_only image2d_t picture, sampler_t sampler,
                  read_only image1d_buffer_t line, int mode) {
        const int i = get_global_id(0) - 8;
        tile[get_local_id(0)] = whole[i] * scale.sign * scale.by;
        part[i] = tile[get_local_id(0)] + !absent + (same == whole)
            + read_imagef(picture, sampler, (float2)(1.75f, 0.5f)).y + read_imagef(line, 1).x;
    }"""
    scale = np.array([(-1, 3)], np.dtype([("sign", "i1"), ("by", "f8")], align=True))
    pixels = np.array([0, 10, 0, 0, 100, 20, 0, 0], np.float32)
    image = {"type": IMAGE_2D, "channel_order": RGBA, "channel_type": FLOAT, "shape": (2, 1)}
    arguments = [
        *(0, {"allocation": 0, "offset": 1024, "size": 4 * N}, 0, {}),
        *({"value": scale.tobytes().hex()}, {"local_bytes": 16}),
        {"allocation": 1, "size": 32, "image": image},
        {"sampler": (1, 0x1133, 0x1140)},  # normalised and repeating, so it reads the second pixel
        {"allocation": 2, "size": 32, "image": image | {"type": IMAGE_1D_BUFFER, "shape": (2,)}},
    ]
    numbers = np.arange(512, dtype=np.int32)
    problem = recorded(code, [numbers, pixels, pixels], arguments, offset=(8,))
    numbers[256 : 256 + N] = -3 * numbers[:N] + 2 + 20 + 100
    assert device.outputs(problem)["whole"].tolist() == numbers.tolist()
    assert device.statuses(problem) == ["ok", "ok"]


BITS = """
kernel void k(global float* x, global float* y, int mode) {
    const int i = get_global_id(0);
    y[i] = i > 1 ? x[i] : as_float(i ? (mode == 2) << 31 : 0x7FC00001 + (mode == 1));
    if (i == 2 && mode == 3) y[i] = nextafter(y[i], 0);
    if (i == 2 && mode == 4) y[i] = -y[i];
    if (i == 2 && mode == 5) y[64] = x[i];
}"""


@pytest.mark.parametrize(
    ("spec", "rounded"), [({}, "wrong"), ({"tolerance": {"relative": 1e-5}}, "ok")]
)
def test_results_are_equal_bit_for_bit_unless_a_tolerance_is_set(device, recorded, spec, rounded):
    outcomes = device.outcomes(recorded(BITS, [floats(), floats(0)], [0, 1], 6, **spec))
    assert [each.status for each in outcomes] == ["ok", *[rounded] * 3, "wrong", "out_of_bounds"]
    assert "1 of 64 values differ" in outcomes[4].detail
    assert not any("1234" in each.detail for each in outcomes)


def test_a_function_that_quotes_recorded_values_is_not_repeated(device, recorded, tmp_path):
    (tmp_path / "f.py").write_text(
        "def raising(x): raise ValueError(x)\n"
        "def asserting(got, want):\n    assert (got[2:] == want[2:]).all(), got\n    return True\n"
    )
    arrays = [floats(), floats(0)]
    with pytest.raises(Unfit, match="raised ValueError") as raised:
        device.prepare(recorded(BITS, arrays, [0, 1], reference="f.py:raising"))
    assert "234" not in raised.value.reason
    outcomes = device.outcomes(recorded(BITS, arrays, [0, 1], 5, compare="f.py:asserting"))
    assert outcomes[4].detail == "y: asserting rejects it"


@pytest.mark.parametrize("real", ["float", "int"])
def test_a_skipped_write_shows_though_the_last_launch_left_the_result(device, recorded, real):
    code = f"""
    kernel void k(global const {real}* x, global {real}* y, int mode) {{
        const int i = get_global_id(0);
        if (i > 0 && i != 63 * mode) y[i] = 2 * x[i];
    }}"""
    x = np.arange(N).astype(f"{real}32")
    assert device.statuses(recorded(code, [x, 2 * x], [0, 1])) == ["ok", "wrong"]


@pytest.mark.parametrize("content", [np.nan, np.inf, 0], ids=["NaN", "infinite", "unchanged"])
def test_random_reals_stand_in_where_the_recorded_ones_prove_nothing(device, recorded, content):
    code = """
    kernel void k(global const float* x, global float* y, int mode) {
        const int i = get_global_id(0);
        y[i] += x[mode ? 0 : i];
    }"""
    assert device.statuses(recorded(code, [floats(content), floats(5)], [0, 1])) == ["ok", "wrong"]


def test_random_reals_stand_in_where_the_result_is_the_same_everywhere(device, recorded):
    code = """
    kernel void k(global const float* x, global float* y, int mode) {
        y[get_global_id(0)] = x[mode ? 0 : get_global_id(0)];
    }"""
    assert device.statuses(recorded(code, [floats(3), floats(5)], [0, 1])) == ["ok", "wrong"]


def test_random_reals_stand_in_where_whole_numbers_hide_another_order_of_summing(device, recorded):
    code = """
    kernel void k(global const float* x, global float* y, int mode) {
        const int i = get_global_id(0);
        const float a = x[i], b = x[i / 2], c = x[i / 3];
        y[i] = mode ? a + (b + c) : (a + b) + c;
    }"""
    problem = recorded(code, [floats(*range(N)), floats(5)], [0, 1])
    assert device.statuses(problem) == ["ok", "wrong"]


def test_a_launch_that_does_nothing_is_left_alone(device, recorded):
    code = "kernel void k(global float* y, int mode) { if (mode) y[0] = 1; }"
    with pytest.raises(Unfit, match="changes none of its arguments, on the recorded inputs and"):
        device.prepare(recorded(code, [floats()], [0]))


def test_a_damaged_recording_is_named(device, recorded, tmp_path):
    problem = recorded(BITS, [floats(), floats(0)], [0, 1])
    (tmp_path / "data/1").write_bytes(b"short")
    with pytest.raises(Unfit, match="data/1 is missing or cut short"):
        device.prepare(problem)
