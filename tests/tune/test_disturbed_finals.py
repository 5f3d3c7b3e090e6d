"""Other work on the machine makes no gain, hides no large one, and is outwaited by a later run."""

import json
import random
import sqlite3

import pytest
from tune.fake_device import DEVICE, case_of, tune

from tunesmith.outcomes import Outcome
from tunesmith.tuning.deciding.choosing import is_undecided, winner_of
from tunesmith.tuning.deciding.disturbance import is_disturbed, survives_disturbance
from tunesmith.tuning.export import export_results
from tunesmith.tuning.timing.contention import occupied_cores
from tunesmith.tuning.workload import Workload


def winner(case):
    return json.loads(winner_of(case.standing_final()).parameters)["MODE"]


def unlucky_baseline(mode, turn):
    """The rival is in truth no faster than the baseline's one quiet turn in three."""
    return 10 if mode or turn % 3 == 2 else 40


def best_row(case, folder):
    export_results(folder / "results.db", "fake", DEVICE, Workload([case.problem]), [case])
    database = sqlite3.connect(folder / "results.db")
    return database.execute("SELECT parameters, disturbed FROM best").fetchone()


class Neighbour:
    """It takes a share of the core, which stretches each launch and not its processor time."""

    def __init__(self, microseconds, seed):
        self.microseconds, self.random, self.used_ns = microseconds, random.Random(seed), 0

    def script(self, mode, _turn):
        self.used_ns += 1000 * self.microseconds[mode]
        return self.microseconds[mode] * self.random.choice([1, 2, 3, 5])

    def begin(self):
        pass

    def is_busy(self):
        return True

    def processor_ns(self):
        return self.used_ns


def test_a_gain_over_a_disturbed_baseline_is_withheld(tmp_path):
    case = case_of(tmp_path, 2)
    tune(case, unlucky_baseline)
    assert is_undecided(case.final())
    assert best_row(case, tmp_path) == ('{"MODE":0}', "undecided")


def test_a_later_run_repeats_an_undecided_final_until_one_is_quiet(tmp_path, monkeypatch):
    monkeypatch.delenv("TUNESMITH_REMEASURE")
    tune(first := case_of(tmp_path, 2), unlucky_baseline)
    assert first.awaits_calm
    assert not first.needs_device

    later = case_of(tmp_path, 2)
    assert (later.needs_device, later.needs_search, winner(later)) == (True, False, 0)
    tune(later, lambda mode, _: (11, 10)[mode])
    assert not later.awaits_calm

    last = case_of(tmp_path, 2)
    assert not last.needs_device
    assert best_row(last, tmp_path) == ('{"MODE":1}', None)


def test_a_machine_that_is_never_quiet_gets_three_attempts(tmp_path, monkeypatch):
    monkeypatch.delenv("TUNESMITH_REMEASURE")
    for _ in range(3):
        case = case_of(tmp_path, 2)
        assert case.needs_device
        tune(case, unlucky_baseline)
    assert not case.awaits_calm
    assert not case_of(tmp_path, 2).needs_device


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("microseconds", "right"), [((400, 400, 400), 0), ((800, 800, 400), 2)])
def test_processor_time_sees_through_a_busy_machine(tmp_path, seed, microseconds, right):
    case, neighbour = case_of(tmp_path, 3), Neighbour(microseconds, seed)
    tune(case, neighbour.script, neighbour)
    assert case.final().disturbed
    assert winner(case) == right
    assert case.final().trials[0].time_ms <= microseconds[0] / 1000


def test_an_estimate_wins_nothing_that_the_timer_contradicts():
    baseline = Outcome("ok", (10,) * 9, fastest_ms=10, is_estimate=True)
    assert survives_disturbance(baseline, Outcome("ok", (6,) * 9, fastest_ms=7, is_estimate=True))
    on_one_core = Outcome("ok", (6,) * 9, fastest_ms=12, is_estimate=True)
    assert not survives_disturbance(baseline, on_one_core)


def test_a_baseline_far_slower_than_it_was_recorded_is_a_disturbance():
    steady = [Outcome("ok", (4.0,) * 5)]
    assert is_disturbed(steady, expected_ms=1.2)
    assert not is_disturbed(steady, expected_ms=3.5)


def test_few_work_groups_leave_cores_idle(monkeypatch):
    monkeypatch.setattr("tunesmith.tuning.timing.contention.usable_cores", lambda: 4)
    assert [occupied_cores(groups, 8) for groups in (1, 3, 5, 400)] == [1, 3, 2.5, 4]
