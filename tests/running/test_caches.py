"""Launches are timed with the caches in the state that was asked for, or that was recorded."""

import math

import pytest
from running.measuring import (
    PATIENCE,
    candidate_of,
    page_faults,
    problem_of,
    restored_for_a_timed_run,
)

from tunesmith.tuning.running.services import Measurer
from tunesmith.tuning.timing.caches import RecordedTime, state_that_reproduces
from tunesmith.tuning.timing.stopwatch import is_falling

ITEMS = 1 << 22
COPY = """
kernel void k(global const float* x, global float* y, int mode) {
    const int i = get_global_id(0);
    if (mode != 1 || i != 5000) y[i] = x[i] * (i % 2);
}
"""


@pytest.mark.parametrize(
    ("recorded_ms", "state", "tried"),
    [(0.3, "warm", 1), (1.1, "warm", 1), (1.3, "warm", 2), (2.1, "cold", 2), (3.9, "fresh", 3)],
)
def test_the_state_nearest_to_the_recorded_time_is_taken(recorded_ms, state, tried):
    asked = []
    times = {"warm": 1, "cold": 2, "fresh": 4}
    timers = {name: lambda ms=ms: asked.append(ms) or ms for name, ms in times.items()}
    found = state_that_reproduces(RecordedTime(recorded_ms, is_repeated=True), timers)
    assert (found, len(asked)) == (state, tried)


@pytest.mark.parametrize(
    ("recorded", "cold_ms", "state"),
    [((9, True), 1.1, "warm"), ((1, False), 1.03, "cold"), ((1, False), 1.5, "warm")],
)
def test_where_the_times_leave_it_open_only_a_repeated_launch_is_warm(recorded, cold_ms, state):
    timers = {"warm": lambda: 1, "cold": lambda: cold_ms}
    assert state_that_reproduces(RecordedTime(*recorded), timers) == state


@pytest.mark.parametrize("state", ["cold", "fresh"])
def test_results_are_still_checked_in_every_state(device, state):
    arguments = {"x": {"count": "n"}, "y": {"count": "n", "fill": "zeros"}}
    problem = problem_of(COPY, modes=2, arguments=arguments, sizes=[{"n": ITEMS}], local=256)
    baseline = candidate_of(problem)
    setup = problem, problem.spec.sizes[0], baseline, PATIENCE, False, state
    assert device.call(Measurer.prepare, *setup) == state
    assert device.call(Measurer.check_and_time, baseline, 0).status == "ok"
    before = device.call(page_faults)
    assert device.call(Measurer.check_and_time, baseline, 0).status == "ok"
    # Sixteen megabytes are at least seven pages, however huge.
    assert state == "cold" or device.call(page_faults) - before >= 7
    assert device.call(Measurer.measure, candidate_of(problem, MODE=1), math.inf).status == "wrong"


def test_a_timed_run_restores_what_it_may_read_and_leaves_other_outputs_in_the_caches(device):
    code = """
    kernel void k(global float* sum, global float* copy, global float* low, global int* done) {
        const int i = get_global_id(0);
        copy[i] = sum[i] += 1;
        if (low[i] < 2) low[i] = 2;
        if (done[i] != 777) done[i] = 777;
    }"""
    arguments = {name: {"count": "n"} for name in ("sum", "copy", "low", "done")}
    device.prepare(problem_of(code, arguments=arguments))
    assert sorted(device.call(restored_for_a_timed_run)) == ["done", "low", "sum"]


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        ([1, 1], True),
        ([0.97, 0.79, 0.7, 0.53], True),
        ([0.97, 0.7, 0.53, 0.55], True),  # one run may be late
        ([0.97, 0.53, 0.55, 0.53], False),
        ([20, 10], False),
        ([0.9**n for n in range(20)], False),
    ],
)
def test_warming_goes_on_while_short_runs_get_faster(times, expected):
    assert is_falling(times) == expected
