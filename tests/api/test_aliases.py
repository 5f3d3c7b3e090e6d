"""One array that is passed for two arguments."""

import numpy as np
import pytest

import tunesmith

CODE = """kernel void k(global const int* x, global int* y) {
    const int i = get_global_id(0), v = x[i];
    y[i] = v + 1;
    y[i] += EARLY ? v : x[i];
}"""
SPEC = {"kernel": "k", "parameters": {"EARLY": [0, 1]}, "global": "64"}
X = np.arange(65, dtype=np.int32)


def test_it_is_one_buffer(run):
    x = X[:64]
    assert (run(CODE, SPEC, {"EARLY": 0}, arguments={"x": x, "y": x[:]})["y"] == 2 * x + 2).all()
    apart = run(CODE, SPEC, {"EARLY": 0}, arguments={"x": x, "y": x.copy()})
    assert (apart["y"] == 2 * x + 1).all()


def test_a_configuration_that_needs_two_is_wrong(tune):
    x = X[:64]
    result = tune(CODE, SPEC | {"reference": lambda x: 2 * x + 2}, arguments={"x": x, "y": x})
    assert [*result.trials["status"]] == ["ok", "wrong"]


def test_arrays_that_overlap_in_part_are_refused(run):
    with pytest.raises(tunesmith.ArgumentError, match="x: shares memory with `y` in part"):
        run(CODE, SPEC, {"EARLY": 0}, arguments={"x": X[1:], "y": X[:64]})
