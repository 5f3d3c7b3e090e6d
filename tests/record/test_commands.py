"""`tunesmith record` and `tunesmith run`, as a user types them."""

import json
import os
import shutil
import signal
import subprocess

import pytest
import yaml
from projects import cpu_device
from record.shifting import TUNESMITH

from tunesmith.comparing.comparison import Withholding
from tunesmith.comparing.entries import read_entries
from tunesmith.headers.catalog import read_catalog
from tunesmith.interposer.tuned_library import LIBRARY
from tunesmith.opencl.discovery import full_name
from tunesmith.record.folders import name_for
from tunesmith.record.recording import read_recording
from tunesmith.record.starter_config import add_to_config


def tunesmith(place, *arguments, **options):
    command = [*TUNESMITH, *map(str, arguments)]
    return subprocess.run(command, cwd=place.folder, capture_output=True, text=True, **options)


def is_baseline(entry):
    return json.loads(entry.parameters) == entry.problem.spec.baseline


def launches(folder):
    return sum(each.launches for it in read_recording(folder).kernels for each in it.launches)


def test_record_follows_children_and_leaves_input_output_and_status_alone(place):
    script = '"$0" plain & "$0" other-scalar; wait; cat; exit 3'
    done = tunesmith(
        place, "record", "--name", "two", "sh", "-c", script, place.program, input="in"
    )
    assert done.returncode == 3
    assert sorted(done.stdout.split("\n")) == ["in", "other-scalar 7", "plain 5"]
    assert "shift" in done.stderr and "100.0%" in done.stderr
    folder = place.folder / "recordings" / "two"
    assert launches(folder) == 3 and "\n*\n" in (folder / ".gitignore").read_text()
    config = yaml.safe_load((place.folder / "config.yaml").read_text())
    assert config == {"sources": {"two": {"path": "recordings/two"}}}
    for flags, expected in ((["--add"], 4), ([], 1)):
        tunesmith(place, "record", *flags, "--name", "two", "--", place.program, "plain")
        assert launches(folder) == expected
    assert "launched no" in tunesmith(place, "record", "--name", "two", "true").stderr
    assert launches(folder) == 1
    shutil.copytree(folder, place.folder / "away/sent")
    init = subprocess.run([*TUNESMITH, "init"], cwd=place.folder / "away", capture_output=True)
    assert b"Kernels that compile: 1" in init.stdout, init.stderr
    assert tunesmith(place, "record", "true") and not folder.with_name("true").exists()


def test_an_interrupted_program_leaves_a_recording(place):
    command = [*TUNESMITH, "record", "--name", "it", "--", place.program, "plain", "hang"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=place.folder, text=True, **pipes) as process:
        assert [process.stdout.readline() for _ in range(2)] == ["plain 5\n", "hanging\n"]
        process.terminate()
        assert "recordings/it holds" in process.communicate(timeout=60)[1]
    assert process.returncode == -signal.SIGTERM
    assert launches(place.folder / "recordings" / "it") == 1


def test_a_program_whose_launches_all_fail_is_told_so(place):
    done = tunesmith(place, "record", place.program, "unset")
    assert done.returncode == 0 and "accepted none" in done.stderr
    assert "launched no" in tunesmith(place, "record", place.program, "only-build").stderr


def test_record_spares_a_folder_that_is_no_recording(place):
    (place.folder / "recordings/true/data").mkdir(parents=True)
    done = tunesmith(place, "record", "true")
    assert done.returncode == 1 and "is no recording" in done.stderr


def test_run_without_a_library_runs_the_plain_program(place):
    done = tunesmith(place, "run", "--", place.program, "plain")
    assert (done.returncode, done.stdout) == (0, "plain 5\n") and "is missing" in done.stderr


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("./my app", "my_app"),
        ("python3 -u demo.py", "demo"),
        ("sh -c x", "sh"),
        ("./.-", "program"),
    ],
)
def test_a_recording_is_named_after_its_program(command, name):
    assert name_for([command] if command.startswith(".") else command.split()) == name


def test_only_an_unedited_config_gets_more_recordings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = tmp_path / "config.yaml"
    first, second, third = (type(config)("recordings", name) for name in ("app", "app-2", "ap"))
    assert all(add_to_config(each, config) for each in (first, second, first))
    assert list(yaml.safe_load(config.read_text())["sources"]) == ["app", "app-2"]
    config.write_text(edited := config.read_text() + "tune: {seconds: 1}\n")
    assert not add_to_config(third, config) and add_to_config(second, config)
    assert config.read_text() == edited


@pytest.mark.slow
def test_the_three_commands_speed_up_a_program_in_a_folder_with_a_space(place):
    """Its groups of one work-item are slow on any device."""
    (place.folder / "a space").mkdir()
    (place.folder / "shift.cl").rename(place.folder / "a space" / "shift.cl")
    place.folder /= "a space"
    assert (
        tunesmith(place, "record", "--", place.program, "tiny-groups").stdout == "tiny-groups 5\n"
    )
    with (place.folder / "config.yaml").open("a") as config:
        settings = {"devices": {"cpu": {"match": full_name(cpu_device())}}, "tune": {"seconds": 3}}
        yaml.safe_dump(settings, config)
    locks = os.environ | {"TUNESMITH_LOCK_DIR": str(place.folder)}
    tuning = tunesmith(place, "--cores", "2", env=locks)
    assert tuning.returncode == 0, tuning.stdout + tuning.stderr
    assert "tuned kernels ahead" in (place.folder / "results/logs/build_interposer.log").read_text()
    done = tunesmith(place, "run", "--statistics", "--", place.program, "tiny-groups")
    assert done.stdout == "tiny-groups 5\n" and "1 of 1 launches were tuned" in done.stderr
    [kernel] = read_catalog(place.folder / "results/defaults.db", []).values()
    assert {each.drivers for each in kernel.recipes} == {(), (cpu_device().driver,)}

    done = tunesmith(place, "compare", "--runs", "1", "--json", "--", place.program, "tiny-groups")
    found = json.loads(done.stdout)
    assert found["results"]["verdict"] == "same" and found["kernels"][0]["predicted_gain"] > 1

    withholding = Withholding(place.folder / "results", "shift")
    for name, entry in withholding.entries.items():
        if not is_baseline(entry) and name not in withholding.names:
            withholding.add(name, "differs", "it was blamed")
    assert "Withheld: shift: " in tunesmith(place, "--cores", "2", env=locks).stdout
    left = read_entries(place.folder / "results").values()
    assert left and all(map(is_baseline, left))
    done = tunesmith(place, "run", "--statistics", "--", place.program, "tiny-groups")
    assert "0 of 1 launches were tuned" in done.stderr

    library = place.folder / "results" / LIBRARY
    library.write_bytes(library.read_bytes()[:5000])
    done = tunesmith(place, "run", "--", place.program, "tiny-groups")
    assert done.stdout == "tiny-groups 5\n" and "is damaged" in done.stderr
