"""Finalists are ranked by joules where that is the objective."""

import sqlite3
import time

import pytest
from projects import TUNING, Project
from tune.fake_device import DEVICE, case_of, tune

from tunesmith.tuning.export import export_results
from tunesmith.tuning.timing import energy
from tunesmith.tuning.workload import Workload

MICROSECONDS, WATTS = (120, 100, 110), (300, 400, 200)


class Card:
    """Its counter moves in steps, at the power of the configuration that ran last."""

    def __init__(self):
        self.mode, self.joules, self.stepped_at = 0, 0.0, time.perf_counter()

    def script(self, mode, _turn):
        self.mode = mode
        return MICROSECONDS[mode]

    def read(self):
        if (passed := time.perf_counter() - self.stepped_at) > 0.02:
            self.joules += passed * WATTS[self.mode]
            self.stepped_at += passed
        return self.joules


def test_the_most_frugal_finalist_wins_though_another_is_faster(tmp_path, monkeypatch):
    def best(objective):
        case = case_of(tmp_path, 3, tune={"strategy": "exhaustive", "objective": objective})
        assert case.needs_device
        tune(case, card.script)
        export_results(tmp_path / "out.db", "fake", DEVICE, Workload([case.problem]), [case])
        query = "SELECT parameters, time_ms, energy_mj, baseline_energy_mj FROM best"
        return sqlite3.connect(tmp_path / "out.db").execute(query).fetchone()

    card = Card()
    monkeypatch.setattr(energy, "_LEAST_SECONDS", 0)
    monkeypatch.setattr("tunesmith.tuning.running.services.open_meter", lambda _: card.read)
    assert best("time") == ('{"MODE":1}', pytest.approx(0.1), None, None)
    parameters, *figures = best("energy")
    assert parameters == '{"MODE":2}'
    assert figures == pytest.approx([0.11, 0.11 * 200, 0.12 * 300], rel=0.2)


def test_a_device_without_a_meter_stops_the_run_before_any_trial(tmp_path):
    project = Project(tmp_path, tune={"objective": "energy"})
    code = "kernel void KERNEL(global float* y) { y[get_global_id(0)] = 1; }"
    project.add_kernel("fill", code, arguments={"y": {"count": "n"}})
    assert "has no energy meter" in project.run(TUNING, ok=False)
    assert not [*tmp_path.glob("results/journal/*/fill/*")]
