"""Files that the releases wrote, for the projects beside them, open whole and are left alone."""

import json
import shutil
import sqlite3
import subprocess
import sys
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
from tunesmith.storage.databases import read_database, write_database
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
RELEASES = [RESULTS_FOLDER, RELEASED.with_name("made_by_7682a94") / "results"]
KINDS = {"corpus": CORPUS, "screening": SCREENING}
DATABASES = sorted(path for folder in RELEASES for path in folder.rglob("*.db"))

each_database = pytest.mark.parametrize(
    "path", DATABASES, ids=lambda path: str(path.relative_to(RELEASED.parent))
)
each_release = pytest.mark.parametrize("results", RELEASES, ids=lambda path: path.parent.name)


def kind_of(path):
    return KINDS.get(path.parent.name, RESULTS)


@each_database
def test_a_database_opens_whole_and_stays_as_it_is(path):
    kind = kind_of(path)
    before = path.read_bytes()
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as old:
        tables = old.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")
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


@each_database
def test_an_upgraded_database_has_the_columns_of_a_new_one(path, tmp_path):
    with write_database(tmp_path / "new.db", kind_of(path)) as new:
        expected = {each.name: [*each.columns_dict] for each in (*new.tables, *new.views)}
    with read_database(path, kind_of(path)) as old:
        columns = "SELECT name FROM pragma_table_info(?)"
        found = {name: [row[0] for row in old.execute(columns, [name])] for name in expected}
    assert found == expected


def test_equal_databases_are_equal_files(tmp_path):
    for name in "ab":
        with write_database(tmp_path / name, RESULTS):
            pass
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_the_command_line_of_sqlite_utils_reads_a_view(tmp_path):
    with write_database(tmp_path / "new.db", RESULTS) as database:
        database.table("kernels").insert({"version": "v"})
        database.table("devices").insert({"device": "d"})
        times = {"time_ms": 2, "baseline_ms": 3}
        database.table("best").insert({"version": "v", "device": "d", **times})
    command = [sys.executable, "-m", "sqlite_utils", "rows", tmp_path / "new.db", "speedups"]
    assert [row["speedup"] for row in json.loads(subprocess.check_output(command))] == [1.5]


def test_a_newer_database_is_refused(tmp_path):
    path = Path(shutil.copy(TUNING, tmp_path))
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="upgrade tunesmith"), read_database(path, RESULTS):
        pass


@each_release
def test_every_line_of_a_journal_is_read(results):
    folder = results / "journal/cpu"
    device = Device.model_validate_json((folder / "device.json").read_bytes())
    for kernel in filter(Path.is_dir, folder.iterdir()):
        files = [path.read_text().splitlines() for path in kernel.iterdir()]
        journal = Journal(kernel, json.loads(files[0][0])["version"], device)
        assert len([*journal.records()]) == sum(len(lines) - 1 for lines in files) > 0


@each_release
def test_a_screening_verdict_is_read(results):
    [path] = results.glob("journal/@screening/*/*.json")
    assert Verdict.model_validate_json(path.read_bytes()).verdict == "clean"


@each_release
def test_a_journal_spares_the_search_and_exports_the_same_trials(results, tmp_path):
    folder, settings = results / "journal/cpu", TuneSettings(seconds=1)
    device = Device.model_validate_json((folder / "device.json").read_bytes())
    workload = workload_of(results / "corpus/kernels.db", settings)
    [scale] = (problem for problem in workload.problems if problem.version == VERSION)
    cases = cases_of(scale, settings, device, folder)
    assert [case.needs_search for case in cases] == [False, False]
    if results == RESULTS_FOLDER:  # 0.1.0 checked no other sizes
        assert not any(map(is_verified, cases))
    export_results(tmp_path / "again.db", "cpu", device, workload, cases)
    trials = "SELECT version, size, parameters, status, time_ms FROM trials ORDER BY 2, 3"
    with read_database(results / "tuning/cpu/kernels.db", RESULTS) as old:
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
