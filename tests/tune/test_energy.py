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
    """Its counter moves in steps. Only launches advance its clock, so a pause changes nothing."""

    sleep = time.sleep

    def __init__(self):
        self.used = self.shown = 0.0, 0.0  # seconds and joules

    def script(self, mode, _turn):
        seconds = MICROSECONDS[mode] / 1e6
        self.used = self.used[0] + seconds, self.used[1] + seconds * WATTS[mode]
        return MICROSECONDS[mode]

    def read(self):
        if self.used[0] - self.shown[0] > 0.005:
            self.shown = self.used
        return self.shown[1]

    def perf_counter(self):
        return self.shown[0]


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
    monkeypatch.setattr(energy, "time", card)
    monkeypatch.setattr("tunesmith.tuning.running.services.open_meter", lambda _: card.read)
    assert best("time") == ('{"MODE":1}', pytest.approx(0.1), None, None)
    parameters, *figures = best("energy")
    assert parameters == '{"MODE":2}'
    assert figures == pytest.approx([0.11, 0.11 * 200, 0.12 * 300])


def test_a_device_without_a_meter_stops_the_run_before_any_trial(tmp_path):
    project = Project(tmp_path, tune={"objective": "energy"})
    code = "kernel void KERNEL(global float* y) { y[get_global_id(0)] = 1; }"
    project.add_kernel("fill", code, arguments={"y": {"count": "n"}})
    assert "has no energy meter" in project.run(TUNING, ok=False)
    assert not [*tmp_path.glob("results/journal/*/fill/*")]
