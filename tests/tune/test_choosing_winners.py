"""How searches end and winners are chosen, on a device whose times the test dictates."""

import asyncio
import json
import random

import pytest
from tune.fake_device import case_of, tune

from tunesmith.outcomes import Outcome, Unfit
from tunesmith.search import stalling
from tunesmith.tuning.deciding.choosing import is_clear_gain, winner_of
from tunesmith.tuning.deciding.finals import time_in_rounds
from tunesmith.tuning.deciding.twins import original_of


def mode_of(trial):
    return json.loads(trial.parameters)["MODE"]


def winner(case):
    return mode_of(winner_of(case.final()))


@pytest.mark.parametrize(
    ("other", "is_clear"),
    [
        ((90, 91, 89, 90, 90), True),
        ((99.5, 99.5, 99.5, 99.5, 99.5), False),  # exact, and too small to matter
        ((60, 120, 90, 70, 110), False),  # as fast as the first, and inside its noise
        ((110, 110, 110, 110, 110), False),
    ],
)
def test_a_gain_is_clear_if_it_exceeds_both_the_noise_and_one_percent(other, is_clear):
    assert is_clear_gain(Outcome("ok", (100,) * 5), Outcome("ok", other)) == is_clear


def test_the_final_decides_among_the_leaders_and_leaves_losers_out(tmp_path):
    in_search, in_final = [30, 10, 11, 20], [30, 12, 10, 20]
    case = case_of(tmp_path, 4)
    device = tune(case, lambda mode, turn: (in_final if turn else in_search)[mode])
    assert [mode_of(trial) for trial in case.final().trials] == [0, 1, 2]
    assert winner(case) == 2
    assert device.rounds == {0: 5, 1: 5, 2: 5}
    assert not case_of(tmp_path, 4).needs_device


def test_a_gain_inside_the_noise_keeps_the_baseline(tmp_path):
    def script(mode, turn):
        return 5 - 0.1 * mode + (turn and random.Random(2 * turn + mode).uniform(-2, 2))

    case = case_of(tmp_path, 2)
    tune(case, script)
    assert len(case.final().trials) == 2
    assert winner(case) == 0


@pytest.mark.parametrize("seed", range(5))
def test_a_large_gain_of_microseconds_shows_through_heavy_noise(tmp_path, seed):
    def script(mode, turn):
        noise = random.Random(f"{seed} {mode} {turn}")
        return (5.4, 2)[mode] * noise.choice([1, 1, 1.5, 3])

    case = case_of(tmp_path, 2)
    tune(case, script)
    assert winner(case) == 1


def test_a_machine_that_slows_down_during_the_final_slows_all_alike(tmp_path):
    case = case_of(tmp_path, 3)
    tune(case, lambda mode, turn: (10, 10, 7)[mode] * (1 if turn < 3 else 4))
    assert winner(case) == 2


def test_leaders_that_were_only_lucky_make_way_for_the_next(tmp_path):
    in_search, in_final = [6, 1, 1.1, 2.2, 6], [6, 6, 6, 2.2, 6]
    case = case_of(tmp_path, 5)
    tune(case, lambda mode, turn: (in_final if turn else in_search)[mode])
    assert winner(case) == 3
    times = {mode_of(trial): trial.time_ms for trial in case.retimed().values()}
    assert times == pytest.approx({0: 0.006, 1: 0.006, 2: 0.006, 3: 0.0022})


def test_a_finalist_that_goes_wrong_is_replaced_by_the_next_and_not_by_its_twin(tmp_path):
    case = case_of(tmp_path, 3, parameters={"UNUSED": [0, 1]})
    tune(case, lambda mode, turn: None if (mode, turn) == (1, 3) else (30, 10, 20)[mode])
    assert {(mode_of(t), t.status) for t in case.trials()} == {(0, "ok"), (1, "wrong"), (2, "ok")}
    assert winner(case) == 2


def test_a_slow_first_launch_condemns_nobody(tmp_path):
    first = iter([5000])
    case = case_of(tmp_path, 2)
    tune(case, lambda mode, _: next(first, 10) if mode else 20)
    assert winner(case) == 1


@pytest.mark.parametrize("quiet_runs", range(1, 4))
@pytest.mark.parametrize("own", [2, 200])
def test_a_trial_that_is_interrupted_goes_on_until_it_is_quiet(tmp_path, own, quiet_runs):
    """It matters for a loser too, which may stand in for a leader that a check rules out."""
    runs = iter([own] * quiet_runs + [5000] * 3)
    case = case_of(tmp_path, 2)
    tune(case, lambda mode, _: next(runs, own) if mode else 20)
    assert [trial.time_ms for trial in case.trials()] == pytest.approx([0.02, own / 1000])


def test_a_kernel_that_stays_slow_after_one_quick_run_is_taken_for_slow(tmp_path):
    first = iter([2])
    case = case_of(tmp_path, 2)
    device = tune(case, lambda mode, _: next(first, 200) if mode else 20)
    assert (winner(case), device.rounds[1]) == (0, 0)
    assert device.launches[1] <= 16


def test_configurations_with_the_same_code_and_launch_are_built_and_launched_once(tmp_path):
    code = "#if STAGE\nlocal int tile[TILE];\n#endif"
    parameters = {"STAGE": [0, 1], "TILE": [1, 2, 3], "UNUSED": [0, 1]}
    case = case_of(tmp_path, 2, code, parameters=parameters)
    device = tune(case, lambda mode, _: 10 + 10 * mode)
    assert len(case.trials()) == 24
    assert len(device.builds) == 4
    assert len({original_of(trial) for trial in case.trials()}) == 8
    assert len(case.final().trials) == 4


def test_a_guided_search_stops_when_it_has_stopped_gaining(tmp_path, monkeypatch):
    monkeypatch.setattr(stalling, "_SHARE_OF_SECONDS", 1e-12)

    def case(evaluations):
        return case_of(tmp_path, 1000, tune={"evaluations": evaluations})

    tune(case(150), lambda mode, _: 2 if mode else 1)
    assert len(case(150).trials()) == 61
    assert not case(150).needs_device
    assert case(1000).needs_search


@pytest.mark.parametrize("seed", range(3))
def test_a_guided_search_ends_with_the_leaders_neighbours(tmp_path, seed):
    """No model could foresee the one fast value beside the baseline's."""
    case = case_of(tmp_path, 1000, tune={"evaluations": 20, "seed": seed}, baseline={"MODE": 500})
    tune(case, lambda mode, _: {500: 10, 501: 8}.get(mode, 20))
    assert winner(case) == 501


def test_small_gains_add_up_and_a_quick_search_is_not_cut_short():
    creeping, quick = stalling.Stall(200, seconds=20), stalling.Stall(200, seconds=20)
    for number in range(100):
        creeping.count(0.999**number, seconds=0.1)
        quick.count(1, seconds=0.001)
    assert creeping.patience_spent < 0.3
    assert quick.patience_spent == pytest.approx(0.1)


def test_a_stand_in_replaces_a_first_configuration_that_cannot_launch(tmp_path):
    def case(**spec):
        return case_of(tmp_path, 1, parameters={"G": [8, 4, 3, 5]}, local="G", **spec)

    with pytest.raises(Unfit) as refused:
        tune(first := case(), lambda *_: 5)
    first.refuse(refused.value)
    assert (first.unfit, first.baseline["G"], case().baseline["G"]) == (None, 5, 5)

    stated = case(baseline={"MODE": 0, "G": 4})  # its output is the answer, so nothing can stand in
    stated.refuse(refused.value)
    assert stated.unfit.verdict == "launch_error"


def test_a_slow_kernel_that_is_far_behind_sits_out_the_final():
    async def turn(index):
        return Outcome("ok", ((1000, 60, 61)[index],))

    outcomes = asyncio.run(time_in_rounds(turn, 3, seconds=1e5))
    assert [len(each.times_ms) for each in outcomes] == [2, 5, 5]
    assert is_clear_gain(outcomes[0], outcomes[1])
