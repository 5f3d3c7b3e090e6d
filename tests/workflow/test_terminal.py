"""What the command says, and what it starts before its jobs."""

import logging
import re
import sys
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from defaults.results_files import SIZE, gpu, merged, problem, tuning_database, without_spec
from projects import ROOT, Project, finish, start_module
from snakemake.settings.types import OutputSettings
from snakemake_interface_logger_plugins.common import LogEvent

import tunesmith
from snakemake_logger_plugin_tunesmith import LogHandler
from tunesmith.cli import main
from tunesmith.cli.results import show
from tunesmith.devices.slots import Slot
from tunesmith.errors import TunesmithError
from tunesmith.logs import BRIEF_VARIABLE
from tunesmith.opencl import claims, discovery
from tunesmith.settings.devices import DeviceSettings
from tunesmith.snakemake_glue import opening
from tunesmith.snakemake_glue.fleet import LocalFleet
from tunesmith.tuning.processes import driver_server


def test_a_guess_is_marked_and_no_work_group_is_the_drivers_choice(tmp_path, capsys):
    times = {(0, 0, 0): 9.0, (1, 1, 1): 12.0}
    tuning = tuning_database(tmp_path / "a.db", gpu("A"), times, without_spec(SIZE), (0, 0, 0))
    merged(tmp_path, [tuning])
    show(None, tmp_path)
    show("scale", tmp_path)
    printed = capsys.readouterr().out
    assert "1.00x  (guess)" in printed
    assert "local the driver's choice" in printed
    assert "its arguments were guessed" in printed
    assert "LOCAL_X" not in printed


def test_a_spec_of_which_little_worked_is_a_problem(tmp_path, capsys, monkeypatch):
    times = {1: 9.0, 2: "wrong", 4: "wrong"}
    merged(tmp_path, [tuning_database(tmp_path / "a.db", gpu("A"), times, best=1)])
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "50")
    show(None, tmp_path)
    table, _, problems = capsys.readouterr().out.partition("Problems")
    assert "1.00x" in table and "rate" not in table
    assert re.search(
        r"Mostly failed: scale on a: 2 of 3 trials.*\(wrong\)", " ".join(problems.split())
    )
    assert max(map(len, problems.splitlines())) <= 50


def test_a_job_that_ctrl_c_ends_has_not_failed(capsys, monkeypatch):
    monkeypatch.setenv(BRIEF_VARIABLE, "")  # so that it is removed afterwards
    handler = LogHandler(OutputSettings(), None)
    error = {"event": LogEvent.JOB_ERROR, "jobid": 1, "rule_name": "tune_kernels", "log": []}
    for fields in (error, {"msg": "Terminating processes on user request"}, error):
        handler.emit(logging.makeLogRecord({"levelno": logging.INFO} | fields))
    before, _, after = capsys.readouterr().err.partition("run the same command to go on")
    assert "Failed" in before and after.strip() == "."


def test_the_table_names_only_the_scalars_that_tell_recorded_launches_apart(tmp_path, capsys):
    sizes = [{"global_x": 64, "group_x": 8, "offset": 0, "steps": steps} for steps in (3, 5)]
    kernel = problem(sizes=sizes)
    files = [
        tuning_database(tmp_path / f"{name}.db", gpu(name), {1: 9.0}, kernel, 1, size)
        for name, size in zip("ab", sizes, strict=True)
    ]
    merged(tmp_path, files)
    show(None, tmp_path)
    assert "grid 64 group 8 steps=5  b" in capsys.readouterr().out


def test_show_before_a_run_says_what_to_do(tmp_path):
    with pytest.raises(TunesmithError, match="run `tunesmith --cores all` first"):
        show("scale", tmp_path)


@pytest.mark.parametrize(
    ("words", "variables", "expected"),
    [
        (["devcies"], {}, "Did you mean 'devices'?"),
        (["show", "--help"], {}, "build options"),
        ([], {"_TUNESMITH_COMPLETE": "complete_bash", "COMP_WORDS": "tunesmith fo"}, "forget"),
    ],
)
def test_help_and_completion(monkeypatch, capsys, words, variables, expected):
    monkeypatch.setattr(sys, "argv", ["tunesmith", *words])
    for name, value in (variables | {"COMP_CWORD": "1"}).items():
        monkeypatch.setenv(name, value)
    with pytest.raises(SystemExit):
        main()
    assert expected in "".join(capsys.readouterr())


def test_another_system_is_refused_in_one_line(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(SystemExit, match="runs only on Linux"):
        main()
    for function in (tunesmith.tune, tunesmith.run):
        with pytest.raises(tunesmith.TunesmithError, match="runs only on Linux"):
            function("kernel void k() {}")


def test_plain_snakemake_is_brief_unless_asked_for_more(tmp_path):
    Project(tmp_path, sources={"mine": {"path": "kernels", "tune": False}}).write(
        "kernels/k.cl", "kernel void k(global int* y) { *y = 1; }"
    )
    command = ("snakemake", "-s", ROOT / "Snakefile", "results/corpus/mine.db", "--cores", "2")
    assert "rule build_corpus" in finish(start_module(tmp_path, *command, "--dry-run"))
    lines = finish(start_module(tmp_path, *command)).splitlines()
    # The first line names the profile.
    assert lines[1:5] == [
        "Extract kernels (mine)",
        "Build corpus (mine)",
        "",
        command[3],
    ]


def test_only_gpus_that_are_planned_and_free_are_opened_ahead_and_only_once(monkeypatch):
    slots = [Slot(device=gpu(name), position=0, hardware=name) for name in ("A1", "B2", "C3")]
    opened = []
    monkeypatch.setattr(discovery, "listed_slots", lambda: slots)
    monkeypatch.setattr(claims, "is_free", lambda slot: slot.hardware != "B2")
    monkeypatch.setattr(driver_server, "measurer_for", lambda *_: Mock())
    idle = SimpleNamespace(workers=[])
    monkeypatch.setattr(driver_server, "compilers_for", lambda _, *how: opened.append(how) or idle)
    for name in ("driver_server", "share_driver_server"):
        monkeypatch.setattr(opening, name, lambda: None)
    labels = {slot.hardware: DeviceSettings(match=slot.hardware) for slot in slots}
    fleet = LocalFleet(labels | {"twin": labels["A1"]}, 12)
    opening.open_planned_devices(fleet, {"A1", "B2", "twin"})
    assert opened == [(slots[0], 4)]
