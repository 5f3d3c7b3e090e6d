"""Which state of the caches a case asks for, and that it keeps to one."""

import pytest
from tune.fake_device import DEVICE, case_of

from tunesmith.outcomes import Outcome
from tunesmith.specs.recorded import Recorded, RecordedLaunch
from tunesmith.storage.journal import Conditions
from tunesmith.tuning.cases import cases_of
from tunesmith.tuning.timing.caches import RecordedTime


def recorded_case(journals, **timing):
    plain = case_of(journals, 2)
    launch = RecordedLaunch(size={"n": 10}, arguments=(), **timing)
    problem = plain.problem.amended(recorded=Recorded(folder="", programs=(), launches=(launch,)))
    return cases_of(problem, plain.settings, DEVICE, journals)[0]


@pytest.mark.parametrize(
    ("timing", "caches"),
    [
        ({"device_ms": 8, "launches": 4}, RecordedTime(2, is_repeated=True)),
        ({"device_ms": 8, "launches": 4, "quickest_ms": 1}, RecordedTime(1, is_repeated=True)),
        ({"device_ms": 8, "device": DEVICE.name}, RecordedTime(8, is_repeated=False)),
        ({"device_ms": 8, "device": "another"}, "warm"),
        ({"device_ms": 0.01}, "warm"),
        ({"device_ms": 900}, "cold"),
    ],
)
def test_a_recorded_time_counts_where_it_says_something(tmp_path, timing, caches):
    assert recorded_case(tmp_path, **timing).caches == caches


@pytest.mark.parametrize("state", ["warm", "fresh"])
def test_a_later_run_times_as_the_first_did(tmp_path, state):
    case = recorded_case(tmp_path, device_ms=8)
    if state != "warm":  # which is what a journal without this record means
        case.record(Conditions(case.size_key, state))
    case.record(case.trial(case.baseline, Outcome("ok", (8,))))
    case.journal.close()
    assert recorded_case(tmp_path, device_ms=8).caches == state


def test_cold_trials_never_mix_with_warm_ones(tmp_path):
    warm, cold = case_of(tmp_path, 2), case_of(tmp_path, 2, caches="Cold")
    assert (warm.caches, cold.caches) == ("warm", "cold")
    assert warm.problem.version != cold.problem.version
