"""Files that tunesmith 0.1.0 wrote, for the project beside them, open whole and are left alone."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import yaml
from defaults.results_files import query
from projects import Project

from tunesmith.devices.identity import Device
from tunesmith.errors import InputError
from tunesmith.settings.tuning import TuneSettings
from tunesmith.storage.corpus import CORPUS
from tunesmith.storage.databases import read_database
from tunesmith.storage.journal import Journal
from tunesmith.storage.results import RESULTS
from tunesmith.tuning.cases import cases_of
from tunesmith.tuning.export import export_results
from tunesmith.tuning.screening.export import SCREENING
from tunesmith.tuning.screening.verdicts import Verdict
from tunesmith.tuning.verification.wanted import is_verified
from tunesmith.tuning.workload import workload_of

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
    assert Verdict.model_validate_json(path.read_bytes()).verdict == "clean"


def test_a_journal_spares_the_search_and_exports_the_same_trials(tmp_path):
    folder, settings = RESULTS_FOLDER / "journal/cpu", TuneSettings(seconds=1)
    device = Device.model_validate_json((folder / "device.json").read_bytes())
    workload = workload_of(RESULTS_FOLDER / "corpus/kernels.db", settings)
    cases = cases_of(workload.problems[0], settings, device, folder)
    assert [(case.needs_search, is_verified(case)) for case in cases] == [(False, False)] * 2
    export_results(tmp_path / "again.db", "cpu", device, workload, cases)
    trials = "SELECT version, size, parameters, status, time_ms FROM trials ORDER BY 2, 3"
    with read_database(TUNING, RESULTS) as old:
        assert query(tmp_path / "again.db", trials) == [*map(tuple, old.execute(trials))]


def test_databases_and_runtime_tables_are_imported_and_samples_are_kept(tmp_path):
    shutil.copytree(RESULTS_FOLDER / "samples", tmp_path / "results/samples")
    sampled = yaml.safe_load((RELEASED / "config.yaml").read_text())["sources"]["sampled"]
    imports = [TUNING, RESULTS_FOLDER / "defaults.db", RELEASED / "winners.csv"]
    imports = [*map(str, imports), {"path": str(RELEASED / "acl_tuner.csv"), "device": "Mali"}]
    project = Project(tmp_path, sources={"sampled": sampled}, imports=imports)
    [samples] = tmp_path.glob("results/samples/*/*.jsonl")
    samples.write_text(samples.read_text().replace("k1", "stored"))
    project.tunesmith("--cores", "2", "results/defaults.db", "results/corpus/sampled.db")

    names = query(tmp_path / "results/corpus/sampled.db", "SELECT name FROM kernels")
    assert sorted(names) == [("k0",), ("stored",)]
    defaults = tmp_path / "results/defaults.db"
    assert query(defaults, "SELECT count(*), sum(status = 'wrong') FROM trials") == [(8, 1)]
    assert query(defaults, "SELECT count(*) FROM choices") == [(1,)]
    unchecked = "SELECT DISTINCT serves NOTNULL FROM defaults WHERE parameters ->> 'ITEMS' = 8"
    assert query(defaults, unchecked) == [(1,)]
