"""Which configurations a case has checked, by what its journal holds."""

import json

from defaults.results_files import SIZE, problem
from projects import cpu_device

from tunesmith.digests import canonical_json
from tunesmith.outcomes import Outcome
from tunesmith.settings.tuning import TuneSettings
from tunesmith.storage.journal import Check, Evidence
from tunesmith.tuning.cases import cases_of
from tunesmith.tuning.verification.wanted import wanted

KERNEL = problem()


def case_with(folder, times, offers=None):
    offered = offers and {(KERNEL.version, canonical_json(SIZE)): [{"W": w} for w in offers]}
    [case] = cases_of(KERNEL, TuneSettings(), cpu_device(), folder, offered)
    for width, time in times.items():
        case.record(case.trial({"W": width}, Outcome("ok", (time,))))
    return case


def settle(case, width, **evidence):
    case.record(Evidence(canonical_json({"W": width}), case.history.checks.basis, **evidence))


def widths(case):
    return [json.loads(each)["W"] for each in wanted(case)]


def test_the_next_in_line_takes_a_barred_leaders_place(tmp_path):
    case = case_with(tmp_path, {1: 9.0, 2: 1.0, 3: 2.0, 4: 3.0, 5: 4.0, 6: 10.0})
    assert widths(case) == [1, 2, 3, 4]
    for width in (1, 3, 4):
        settle(case, width)
    settle(case, 2, barred=True)
    assert widths(case) == [5]
    assert canonical_json({"W": 2}) not in case.finalists()


def test_a_later_failure_voids_the_evidence(tmp_path):
    case = case_with(tmp_path, {1: 9.0, 2: 1.0})
    settle(case, 1)
    settle(case, 2, rule="n % 2 == 0")
    for n, expected in ((7, []), (6, [2])):
        case.record(Check(canonical_json({"n": n}), canonical_json({"W": 2}), "trial", "crash"))
        assert widths(case) == expected


def test_the_second_round_checks_what_other_devices_may_get(tmp_path):
    case = case_with(tmp_path, {1: 1.0, 7: 5.0, 8: 6.0}, offers=[8, 9, 7])
    assert widths(case) == [1, 8, 7]


def test_a_leader_that_fails_a_check_at_the_tuned_size_leaves_the_final(tmp_path):
    case = case_with(tmp_path, {1: 9.0, 2: 1.0, 3: 2.0})
    case.record(Check(case.size_key, canonical_json({"W": 2}), "device", "wrong"))
    assert [json.loads(each)["W"] for each in case.finalists()] == [1, 3]
