import json

import pytest
from defaults.results_files import problem
from hypothesis import given, settings
from hypothesis import strategies as st

from tunesmith.expressions import Expression
from tunesmith.tuning.verification.complements import with_complements
from tunesmith.tuning.verification.forms import is_a_form
from tunesmith.tuning.verification.launching import is_launchable, launch_conditions
from tunesmith.tuning.verification.rules import admits, guess_rule, only_at, suggest_constraint
from tunesmith.tuning.verification.sizes import DerivedSizes

TUNED = {"m": 960, "k": 960}


def tiled(*constraints):
    launch = {"global": "ceil_div(m, W * 4) * 4", "local": 4}
    return problem(sizes=[TUNED], constraints=constraints, **launch)


def derived(kernel, width):
    return DerivedSizes(kernel, [{"W": width}], launch_conditions(kernel, None), TUNED)


def test_each_dimension_is_tried_around_each_tile():
    sizes = derived(tiled(), 6).for_device()
    assert {size["m"] for size in sizes} >= {1, 5, 7, 23, 24, 25, 48, 131, 959}
    assert {size["k"] for size in sizes} >= {1, 5, 6, 7, 131, 959}


@settings(max_examples=30, derandomize=True, deadline=None)
@given(
    st.sampled_from([2, 3, 5, 8, 12]),
    st.sets(st.sampled_from(["m % (4 * W) == 0", "k >= 100", "m == k", "k % 64 == 0"]), max_size=2),
)
def test_derived_sizes_keep_the_constraints_and_vary_every_dimension(width, constraints):
    kernel = tiled(*constraints)
    sizes = derived(kernel, width).for_device()
    assert all(is_launchable(kernel, {"W": width}, size, None) for size in sizes)
    assert all(len({size[name] for size in sizes} - {TUNED[name]}) > 0 for name in TUNED)


@pytest.mark.parametrize(
    "truth", ["k % 6 == 0", "m % 24 == 0", "k % 6 == 0 and m % 6 == 0", "k >= 6", "m >= k"]
)
def test_the_rule_behind_the_failures_is_found(truth):
    rule, tried = "", []
    for _ in range(3):
        sizes = derived(tiled(*filter(None, [rule])), 6)
        tried += sizes.for_device()
        passes = [size for size in tried if admits(truth, size)]
        rule = guess_rule(passes, [size for size in tried if size not in passes], sizes.steps)
    assert rule == truth


_SIZES = st.fixed_dictionaries({"m": st.integers(1, 40), "k": st.integers(1, 40)})


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(_SIZES, max_size=8), st.lists(_SIZES, min_size=1, max_size=8))
def test_a_rule_admits_no_failure_and_some_pass(passes, failures):
    if rule := guess_rule(passes, failures, {2, 4, 8}):
        assert not any(admits(rule, size) for size in failures)
        assert any(admits(rule, size) for size in passes)


def test_a_long_list_of_sizes_stays_an_expression():
    sizes = [{"m": 10**9 + n, "k": n} for n in range(500)]
    listed = Expression(only_at(sizes))
    assert listed.holds(sizes[0])
    assert not listed.holds({"m": 10**9, "k": 1})


def test_a_suggestion_names_the_parameters_and_spares_the_baseline():
    ours, baseline = {"V": 4, "G": 8, "T": "half"}, {"V": 1, "G": 8, "T": "half"}
    assert suggest_constraint("n % 4 == 0", ours, baseline, {"n": 7}) == "n % V == 0"
    assert suggest_constraint("n % 32 == 0", ours, baseline, {"n": 8}) == "n % (V * G) == 0"
    assert suggest_constraint("n % 8 == 0", ours, baseline, {"n": 7}) == "V != 4 or (n % G == 0)"


@pytest.mark.parametrize(
    ("code", "grid", "is_form"),
    [
        ("y[get_global_id(0)] = 1;", "n", True),
        ("y[get_local_id(0)] = 1;", "n", False),
        ("y[get_global_id(0)] = W;", "n", False),
        ("y[get_global_id(0)] = 1;", "round_up(n, W)", False),
    ],
)
def test_only_the_work_group_of_an_indifferent_kernel_makes_a_form(code, grid, is_form):
    kernel = problem(f"kernel void scale() {{ {code} }}", **{"global": grid, "local": "W"})
    assert is_a_form(kernel, {"W": 8}) == is_form


def test_a_shortlist_gets_the_fastest_that_fit_other_grids():
    groups = [(16, 16), (32, 16), (64, 16), (128, 16), (256, 16), (64, 4), (128, 8), (64, 1)]
    axes = {"LOCAL_X": [16, 32, 64, 128, 256], "LOCAL_Y": [1, 4, 8, 16]}
    size, launch = {"x": 1024, "y": 1024}, {"global": ["x", "y"], "local": [*axes]}
    kernel = problem(parameters=axes, baseline={}, sizes=[size], **launch)
    ranked = [json.dumps(dict(zip(axes, group, strict=True))) for group in groups]
    chosen = with_complements(kernel, size, ranked[:4], ranked)
    assert [groups[ranked.index(each)] for each in chosen[4:]] == [(64, 4), (64, 1)]


def test_no_size_falls_below_what_the_lookup_accepts():
    tuned = {"n": 64, "shift": 0}
    kernel = problem(sizes=[tuned], **{"global": "n"})
    sizes = DerivedSizes(kernel, [{"W": 2}], [], tuned).for_device()
    assert {name: min(size[name] for size in sizes) for name in tuned} == {"n": 1, "shift": 0}


def test_a_rule_rather_keeps_the_tuned_size_than_many_tiny_ones():
    sizes = [{"n": n} for n in (*range(1, 40), 63, 64, 65, 66, 131, 4096)]
    failures = [size for size in sizes if size["n"] > 40 and size["n"] % 4]
    passes = [size for size in sizes if size not in failures]
    assert guess_rule(passes, failures, {2, 4}, [{"n": 4096}]) == "n % 4 == 0"


def test_small_sizes_are_tried_just_above_a_lower_bound():
    sizes = derived(tiled("k >= 900"), 4).for_device()
    assert {size["k"] for size in sizes} >= {*range(900, 917)}
