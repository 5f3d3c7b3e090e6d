"""The step on a real device, and the way of its results into the defaults and the library."""

import shutil
import subprocess
from dataclasses import replace

import pytest
from projects import cpu_device
from record.shifting import TUNESMITH
from savings.test_transparency import build_random_calls

from tunesmith.defaults.picking import pick_defaults
from tunesmith.interposer.compiling import untuned_library
from tunesmith.interposer.savings import savings_by_device
from tunesmith.opencl.discovery import full_name
from tunesmith.settings.imports import Aliases
from tunesmith.storage.databases import read_database
from tunesmith.storage.journal import Journal, Saving
from tunesmith.storage.results import RESULTS
from tunesmith.tuning.assignments import Assignment
from tunesmith.tuning.savings.step import METHOD, measure_savings


def measured(folder, library, label="cpu"):
    """As on a cluster's node, where the job finds its device itself."""
    match, target = full_name(cpu_device()), folder / f"{label}.db"
    assignment = Assignment(label=label, match=match, journals=folder, on_cluster=True)
    (folder / "hardware.json").write_text(assignment.model_dump_json())
    measure_savings(library, target, folder / "hardware.json")
    with read_database(target, RESULTS) as database:
        rows = database.execute("SELECT saving, settings, plain_ms, time_ms FROM savings")
        return {saving: tuple(rest) for saving, *rest in rows}


def write_journal(folder, **settings):
    device = cpu_device()
    journal = Journal(folder / "@savings", METHOD, device)
    template = Saving("", "", 2.0, 1.0, device.platform, device.name)
    for name, own in settings.items():
        journal.append(replace(template, saving=name, settings=own))
    journal.close()


@pytest.fixture(autouse=True)
def own_locks(tmp_path, monkeypatch):
    monkeypatch.setenv("TUNESMITH_LOCK_DIR", str(tmp_path))


def test_only_what_the_journal_lacks_is_measured(tmp_path):
    write_journal(tmp_path / "cpu", builds="builds=1", buffers="")
    first = measured(tmp_path, untuned_library())
    assert first["builds"] == ("builds=1", 2, 1) and first["buffers"] == ("", 2, 1)
    assert min(first["transfers"][1:]) > 0
    assert measured(tmp_path, tmp_path / "no library") == first


def test_a_failure_leaves_its_saving_off_and_is_not_recorded(tmp_path, caplog):
    write_journal(tmp_path / "cpu", builds="", transfers="")
    assert measured(tmp_path, tmp_path / "no library").keys() == {"builds", "transfers"}
    assert "the saving of buffers stays off" in caplog.text


def test_a_saving_must_have_paid_on_every_machine_with_the_device(tmp_path):
    write_journal(tmp_path / "one", builds="builds=1", buffers="buffers=1", transfers="threads=2")
    write_journal(tmp_path / "two", builds="builds=1", buffers="", transfers="threads=2")
    for label in ("one", "two"):
        measured(tmp_path, tmp_path / "no library", label)
    pick_defaults([tmp_path / "one.db"], [tmp_path / "two.db"], tmp_path / "all.db", Aliases())
    names = cpu_device().platform, cpu_device().name
    assert savings_by_device(tmp_path / "all.db") == {names: "builds=1,threads=2"}


@pytest.mark.slow
def test_the_shipped_library_has_the_settings_of_the_journal(tmp_path):
    def tunesmith(*arguments):
        done = subprocess.run(
            [*TUNESMITH, *arguments], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stderr

    program = [build_random_calls(tmp_path), "0", "1", "20", "turns"]
    tunesmith("record", "--", *program)
    with (tmp_path / "config.yaml").open("a") as config:
        config.write(f"devices: {{cpu: {{match: '{full_name(cpu_device())}'}}}}\n")
        config.write("tune: {evaluations: 1, rewrites: false}\n")
    write_journal(tmp_path / "results/journal/cpu", transfers="threads=2,threshold=4096")
    tunesmith("--cores", "2")
    with read_database(tmp_path / "results/defaults.db", RESULTS) as defaults:
        assert len(defaults.execute("SELECT * FROM savings").fetchall()) == 3
    shutil.rmtree(tmp_path / "results/savings")
    said = tunesmith("run", "--statistics", "--", *program)
    assert "through pinned memory" in said and "; 0 transfers" not in said
