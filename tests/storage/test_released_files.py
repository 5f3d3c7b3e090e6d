"""Files that tunesmith 0.1.0 wrote, for the project beside them, open whole and are left alone."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import yaml
from projects import Project

from tunesmith.devices.identity import Device
from tunesmith.errors import InputError
from tunesmith.storage.corpus import CORPUS
from tunesmith.storage.databases import read_database
from tunesmith.storage.journal import Journal
from tunesmith.storage.results import RESULTS
from tunesmith.tuning.screening.export import SCREENING
from tunesmith.tuning.screening.verdicts import Verdict

RELEASED = Path(__file__).with_name("made_by_0.1.0")
RESULTS_FOLDER = RELEASED / "results"
TUNING = RESULTS_FOLDER / "tuning/cpu/kernels.db"
VERSION = "598d324d381ea38fee26"  # of the kernel `scale`


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("tuning/cpu/kernels.db", RESULTS),
        ("defaults.db", RESULTS),
        ("corpus/kernels.db", CORPUS),
        ("screening/plain.db", SCREENING),
    ],
)
def test_a_database_opens_whole_and_stays_as_it_is(name, kind):
    path = RESULTS_FOLDER / name
    before = path.read_bytes()
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as old:
        tables = old.execute("SELECT name FROM sqlite_schema WHERE sql LIKE 'CREATE TABLE \"%'")
        with read_database(path, kind) as new:
            count = 0
            for (table,) in tables.fetchall():
                rows = old.execute(f"SELECT * FROM {table}")
                columns = ", ".join(column for column, *_ in rows.description)
                read = [*map(tuple, new.execute(f"SELECT {columns} FROM {table}"))]
                assert read == rows.fetchall()
                count += len(read)
    assert count
    assert path.read_bytes() == before


def test_a_newer_database_is_refused(tmp_path):
    path = Path(shutil.copy(TUNING, tmp_path))
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="upgrade tunesmith"), read_database(path, RESULTS):
        pass


def test_every_line_of_a_journal_is_read():
    folder = RESULTS_FOLDER / "journal/cpu"
    device = Device.model_validate_json((folder / "device.json").read_bytes())
    lines = sum(len(path.read_text().splitlines()) - 1 for path in folder.glob("scale/*"))
    assert len([*Journal(folder / "scale", VERSION, device).records()]) == lines > 0


def test_a_screening_verdict_is_read():
    [path] = RESULTS_FOLDER.glob("journal/@screening/*/*.json")
    assert Verdict.model_validate_json(path.read_bytes()).verdict == "ok"


def test_the_project_runs_on_from_its_journal_samples_and_runtime_tables(tmp_path):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    config = yaml.safe_load((tmp_path / "config.yaml").read_text())
    shutil.move(tmp_path / "results/journal/cpu", tmp_path / "results/journal/old")
    note = tmp_path / "results/journal/old/device.json"
    device = json.loads(note.read_text())
    config["imports"] = [str(TUNING), "winners.csv", {"path": "acl_tuner.csv", "device": "Mali"}]
    config["devices"] = {"old": {"match": device["name"]}}
    project = Project(tmp_path, **config)
    samples = {path: path.read_bytes() for path in tmp_path.glob("results/samples/*/*.jsonl")}
    (tmp_path / "vendors").mkdir()
    project.run(environment={"OCL_ICD_VENDORS": str(tmp_path / "vendors")})  # it has no device

    trials = "SELECT version, size, parameters, status, time_ms FROM trials ORDER BY 2, 3"
    again = project.query(trials, database="results/tuning/old/kernels.db")
    assert again == project.query(trials, database="results/tuning/cpu/kernels.db")
    assert {
        path: path.read_bytes() for path in tmp_path.glob("results/samples/*/*.jsonl")
    } == samples
    defaults = "results/defaults.db"
    assert project.query("SELECT count(*) FROM choices", database=defaults) == [(1,)]
    unchecked = "SELECT DISTINCT serves NOTNULL FROM defaults WHERE parameters ->> 'ITEMS' = 8"
    assert project.query(unchecked, database=defaults) == [(1,)]
