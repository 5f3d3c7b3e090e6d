"""The bundled kernels, from sources to a running C++ program, and every kind of rerun."""

import os
import re
import shutil

import pytest
from cpp_programs import compile_example, run
from projects import ROOT, TUNING, Project

from tunesmith.cli.results import forget, show
from tunesmith.errors import TunesmithError

KERNELS = ("gemm", "transpose", "reduction")
SIZES = {
    "gemm": {"sizes": [{"m": 64, "n": 64, "k": 64}]},
    "transpose": {"sizes": [{"w": 64, "h": 64}, {"w": 300, "h": 77}]},
    "reduction": {"sizes": [{"n": 5000}]},
    "transposed": {"seconds": 1},  # misspelt
}
HEADER = "results/include/tunesmith/tuning.hpp"
EXPORTS = ["t4", "acl", "cldnn"]
DIES_AT_DEFAULTS = """
import os, sys
def die(event, _):
    if event == "sqlite3.connect" and "pick_defaults" in sys.argv[0]:
        os._exit(1)
sys.addaudithook(die)
"""


def budget(evaluations):
    return {"seconds": 300, "evaluations": evaluations, "kernels": SIZES}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("bundled"), tune=budget(4), exports=EXPORTS)
    for name in KERNELS:
        for path in (ROOT / "kernels").glob(f"{name}.*"):
            shutil.copy(path, project.folder / "kernels")
    project.output = project.tunesmith("--cores", "2")
    return project


@pytest.fixture
def project(finished, tmp_path):
    """A moved copy, so every test here also shows that the folder can move."""
    shutil.copytree(finished.folder, tmp_path / "moved here")
    return Project(tmp_path / "moved here", tune=budget(4), exports=EXPORTS)


def shipped(project):
    folders = (project.folder / "results" / name for name in ("include", "export", "cmake"))
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return {
        path.relative_to(project.folder): path.read_bytes()
        for path in files
        if not path.name.startswith(".")
    }


def trial_counts(project):
    return {name: len(project.journal(name)) for name in KERNELS}


def test_the_run_ends_with_a_table_and_says_where_the_headers_are(finished):
    progress, _, closing = finished.output.partition("speed-up")
    assert "Tune kernels (cpu, mine)" in progress
    assert "jobid" not in finished.output
    [log] = finished.folder.glob(".snakemake/log/*")
    assert "jobid" in log.read_text()
    assert closing.index("The report is") < closing.index("Problems")
    assert all(name in closing for name in KERNELS)
    assert "results/include/tunesmith/" in closing
    assert "names `transposed`, which is no tunable kernel; did you mean `transpose`?" in closing
    assert finished.query("SELECT DISTINCT status FROM trials") == [("ok",)]
    assert finished.query("SELECT count(*) FROM best WHERE time_ms <= baseline_ms") == [(4,)]
    assert finished.query("SELECT gflops > 0 FROM best WHERE kernel = 'gemm'") == [(1,)]


def test_show_prints_a_winner_ready_to_copy(finished, capsys):
    show("gemm", finished.folder / "results")
    printed = capsys.readouterr().out
    assert "gemm on cpu, k=64 m=64 n=64" in printed
    [options] = re.findall(r"options: +(.*)", printed)
    winner = {f"-D{name}={value}" for name, value in finished.winner("gemm").items()}
    assert {*options.split()} <= winner
    assert len(options.split()) > 5
    assert re.search(r"launch: +global \d+ x \d+, local \d+ x \d+", printed)
    show("reduction", finished.folder / "results")
    launches = re.findall(r"(?m)^  (\w+): +global ", capsys.readouterr().out)
    assert launches == ["reduction", "reduction_finish"]
    with pytest.raises(TunesmithError, match="did you mean `gemm`"):
        show("gemn", finished.folder / "results")


def test_the_example_program_multiplies_with_the_tuned_gemm(finished, tmp_path):
    program = compile_example(finished.folder / "results/include", tmp_path)
    assert "device" in run(program, 100, 37, 64)
    assert run(program, 100, 37, 64, "--unknown-device") != run(program, 100, 37, 64)


def test_a_second_run_does_nothing_and_deleted_outputs_return_unmeasured(project):
    assert "Nothing to be done" in project.run()
    before, launches = shipped(project), project.journal(record="Launching")
    (project.folder / HEADER).unlink()
    assert "tune_kernels" not in project.run(HEADER)
    for path in (project.folder / "results").iterdir():
        if path.name != "journal":
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    project.run()
    assert shipped(project) == before
    assert project.journal(record="Launching") == launches


@pytest.mark.slow
def test_an_edit_measures_that_kernel_again_and_no_other(project):
    before = trial_counts(project)
    project.edit("kernels/transpose.py", "def reference", "# edited\ndef reference")
    project.edit("kernels/reduction.cl", "void reduction(", "void  reduction(")
    project.run(TUNING)
    assert trial_counts(project) == before | {"transpose": 16, "reduction": 8}
    assert project.query("SELECT count(*) FROM trials") == [(16,)]


@pytest.mark.slow
def test_a_raised_budget_continues_and_only_limits_it_to_one_kernel(project):
    before = project.journal("reduction")
    project.configure(tune=budget(6))
    project.run(TUNING, "--config", "only=reduction")
    assert project.journal("reduction")[:4] == before
    assert trial_counts(project) == {"gemm": 4, "transpose": 8, "reduction": 6}
    assert project.query("SELECT count(*) FROM best") == [(4,)]


@pytest.mark.slow
def test_forget_measures_one_kernel_afresh(project, monkeypatch):
    before = {name: project.journal(name) for name in KERNELS}
    monkeypatch.chdir(project.folder)
    forget("cpu", "reduction")
    project.run(HEADER)
    assert [name for name in KERNELS if project.journal(name) != before[name]] == ["reduction"]
    assert len(project.journal("reduction")) == 4


def test_results_that_came_without_their_records_are_not_taken_for_current(project):
    shutil.rmtree(project.folder / ".snakemake")
    assert "extract_kernels" in project.run(HEADER, "--dry-run")


@pytest.mark.slow
def test_a_kernel_that_no_longer_extracts_is_named_at_the_end(project):
    project.edit("kernels/reduction.cl", "void reduction(", '#include "gone.h"\nvoid reduction(')
    problems = project.tunesmith("--cores", "2", HEADER).partition("Problems")[2]
    assert re.search(r"Left out reduction: reduction.cl:\d+: cannot find gone.h", problems)
    assert "reduction" not in (project.folder / HEADER).read_text()


@pytest.mark.slow
def test_a_failed_extraction_is_tried_again(project):
    project.edit("kernels/transpose.tune.yaml", "  src:", "  source:")
    output = project.tunesmith("--cores", "2", HEADER, ok=False)
    assert output.count("the kernel has no such argument") == 1
    assert output.splitlines()[:2] == [
        "Extract kernels (mine)",
        "Failed: Extract kernels (mine). Its log is results/logs/extract_kernels/mine.log",
    ]
    assert "extract_kernels" in project.run(HEADER, "--dry-run")


@pytest.mark.slow
def test_failed_tuning_is_tried_again(project):
    project.configure(tune=budget(5))
    nowhere = {"TUNESMITH_LOCK_DIR": str(project.folder / "config.yaml" / "locks")}
    assert "Error in rule tune_kernels" in project.run(HEADER, ok=False, environment=nowhere)
    assert "tune_kernels" in project.run(HEADER, "--dry-run")


@pytest.mark.slow
def test_a_failed_choice_of_defaults_is_made_again(project, tmp_path):
    project.configure(tune=budget(4), exports=EXPORTS, devices={})
    (tmp_path / "sitecustomize.py").write_text(DIES_AT_DEFAULTS)
    path = os.pathsep.join([str(tmp_path), str(ROOT / "scripts")])
    assert "crashed" in project.run(HEADER, ok=False, environment={"PYTHONPATH": path})
    assert "pick_defaults" in project.run(HEADER, "--dry-run")
