"""Comparisons on large given buffers, where inputs and answers stay on the device."""

import numpy as np
import pytest
from running.measuring import (
    Device,
    differences_by_mode,
    like_a_gpu,
    problem_of,
)

from tunesmith.tuning.running.other_data import DATA_KINDS, OtherData, replace_contents
from tunesmith.tuning.verification.given_inputs import Run

N = 1 << 18
CODE = """
kernel void k(global const float* x, global float* y, int n, int mode) {
    const int i = get_global_id(0);
    if (mode != 1 || i < n / 8 * 8) y[i] = mode == 2 ? fabs(x[i]) : x[i];
}"""


def test_a_dropped_tail_and_a_lost_sign_each_show_on_their_own_run(server, tmp_path):
    np.save(tmp_path / "x.npy", np.linspace(1, 2, N, dtype=np.float32))
    arguments = {"x": {"fill": "x.npy"}, "y": {"count": "n"}}
    problem = problem_of(CODE, tmp_path, 3, sizes=[{"n": N}], arguments=arguments)
    runs = [Run({"n": N}), Run({"n": 100}, OtherData("random")), Run({"n": N}, OtherData("signed"))]
    found = Device(server, like_a_gpu).call(differences_by_mode, problem, runs)
    assert found == [[False, False, False], [False, True, False], [False, False, True]]


@pytest.mark.parametrize("kind", DATA_KINDS)
def test_indices_stay_valid_on_any_other_data(kind):
    pixels = np.random.default_rng(0).integers(3, 9, 1000, np.int32)
    offsets, order = np.arange(1000, dtype=np.int32) // 7, np.argsort(pixels).astype(np.int32)
    varied = [each.copy() for each in (pixels, offsets, order)]
    for each in varied:
        replace_contents(each, OtherData(kind, resamples_indices=True), is_steering=True, tag=0)
    assert {*varied[0]} <= {*pixels} and (varied[0] != pixels).any()
    assert (varied[1] == offsets).all() and (varied[2] == order).all()
