"""The data that a replacement meets, and how a counterexample shrinks."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tunesmith.tuning.running.counterexamples import shrunk, spelt_inputs
from tunesmith.tuning.running.edge_values import KINDS, NOT_FINITE, EdgeValues
from tunesmith.tuning.running.other_indices import other_indices

FEW = settings(max_examples=30)
_SEEDS = st.integers(0, 99).map(np.random.default_rng)


@pytest.mark.parametrize("is_exact", [True, False])
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i1", "u2", "i4", "u8", "f4,i2"])
def test_only_the_kinds_that_say_so_are_not_finite(dtype, is_exact):
    maker = EdgeValues([1e300, 0.5, 7], is_exact, np.random.default_rng(0))
    for kind in KINDS:
        made = maker.contents(np.empty(500, dtype), kind)
        assert (made.dtype, len(made)) == (np.dtype(dtype), 500)
        first = made["f0"] if made.dtype.names else made
        assert np.isfinite(first).all() == (kind not in NOT_FINITE or first.dtype.kind != "f"), kind


def test_nobody_can_know_the_data_beforehand():
    like = np.empty(64, np.float32)
    first, second = (EdgeValues().contents(like, "positive random data") for _ in range(2))
    assert (first != second).any()


@FEW
@given(st.lists(st.integers(0, 50), min_size=2, max_size=40), _SEEDS)
def test_where_rows_start_stays_in_order_and_keeps_its_ends(lengths, generator):
    starts = np.cumsum(lengths)
    changed = other_indices(starts, 1, True, [9], generator)
    assert (np.diff(changed) >= 0).all()
    assert (changed[0], changed[-1]) == (starts[0], starts[-1])


@FEW
@given(st.permutations(range(12)), _SEEDS)
def test_coordinates_stay_together_and_links_stay_as_they_are(order, generator):
    pairs = np.array(order)
    changed = other_indices(pairs, 2, False, [12], generator)
    assert sorted(map(tuple, changed.reshape(-1, 2))) == sorted(map(tuple, pairs.reshape(-1, 2)))
    assert order == sorted(order) or other_indices(pairs, 1, True, [12], generator) is None


def test_the_unused_end_of_a_table_never_reaches_its_start():
    table = np.array([-4, 0, 4, 2**30, -(2**30)])
    assert [*other_indices(table, 1, False, [64], np.random.default_rng(0))] == [0, -4, *table[2:]]


@FEW
@given(st.sets(st.integers(0, 63), min_size=1, max_size=2))
def test_a_counterexample_keeps_just_what_it_needs(needed):
    inputs = {"x": np.ones(64, np.float32), "y": np.ones(5, np.int8)}
    smallest = shrunk(inputs, lambda each: all(each["x"][n] for n in needed))
    assert spelt_inputs(smallest) == "x, y all 0 but " + ", ".join(
        f"x[{n}] = 1.0" for n in sorted(needed)
    )
