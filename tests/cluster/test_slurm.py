"""A real Slurm, with Debian's PoCL and Intel's runtime as two devices. Run `make test-slurm`."""

import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from projects import ROOT, Project, finish, newer_driver, open_files_of, wait_until
from record.shifting import TUNESMITH
from savings.test_transparency import build_random_calls

from tunesmith.devices.slots import Slot
from tunesmith.opencl.discovery import full_name
from tunesmith.storage.databases import read_database
from tunesmith.storage.results import RESULTS

pytestmark = pytest.mark.slurm

SCALE = """
kernel void KERNEL(global const float* x, global float* y, int rounds) {
    volatile float kept = x[get_global_id(0)];
    for (int round = 0; round < 3000 + rounds; round++) kept = kept;
    y[get_global_id(0)] = 2 * kept;
}
"""
EVALUATIONS = 300
TUNE = {"seconds": 600, "evaluations": EVALUATIONS, "strategy": "random"}
INTEL = {
    "match": "Intel(R) OpenCL",
    "resources": {"constraint": "fast", "runtime": "1h", "slurm_extra": "--nice=7"},
}
CORES = os.cpu_count() + 1


@pytest.fixture(scope="module")
def vendors(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vendors")
    (folder / "pocl.icd").write_text("libpocl.so.2\n")
    (folder / "intel.icd").write_text(f"{sys.prefix}/lib/libintelocl.so\n")
    return folder


@pytest.fixture(scope="module")
def devices(vendors):
    listing = [sys.executable, "-m", "tunesmith.opencl.inquiry"]
    lines = subprocess.check_output(listing, env=os.environ | {"OCL_ICD_VENDORS": str(vendors)})
    listed = [Slot.model_validate_json(line).device for line in lines.splitlines()]
    [pocl] = {full_name(device) for device in listed if "debian" in device.driver}
    # It poses as two GPUs.
    resources = {"slurm_partition": "gpu", "gpu": 1}
    posing = {"match": pocl, "shards": 2, "cores": min(CORES, 8), "resources": resources}
    return {"pocl": posing, "intel": INTEL}


@pytest.fixture(scope="module")
def submit(vendors, tmp_path_factory):
    nothing = str(tmp_path_factory.mktemp("no-vendors"))
    environment = {"OCL_ICD_VENDORS": nothing, "NODE_VENDORS": str(vendors)}
    profile = ["--profile", ROOT / "profiles/slurm", "--slurm-init-seconds-before-status-checks=1"]
    return lambda project, *more, **variables: project.start(
        *profile, *more, environment=environment | variables
    )


def slurm_jobs():
    listing = subprocess.check_output(["scontrol", "--oneliner", "show", "job"], text=True)
    rows = (row.split() for row in listing.splitlines() if row.startswith("JobId"))
    return [dict(word.split("=", 1) for word in row if "=" in word) for row in rows]


def measuring_shard(project):
    """The process of a shard that has recorded some trials."""
    folder = str(project.folder / "results/journal/pocl")
    for process in psutil.process_iter():
        journals = (Path(path) for path in open_files_of(process) if path.startswith(folder))
        if any(path.read_text().count('"Trial"') > 3 for path in journals):
            return process
    return None


@pytest.fixture(scope="module")
def run(devices, submit, tmp_path_factory):
    """A whole run, in which one shard is cancelled while it measures."""
    project = Project(tmp_path_factory.mktemp("a cluster"), devices=devices, tune=TUNE)
    project.add_kernel(
        "scale",
        SCALE,
        parameters={name: [*range(100)] for name in ("EXTRA", "IDLE")},
        arguments={"x": {"count": "n"}, "y": {"count": "n"}, "rounds": {"value": "EXTRA"}},
        sizes=[{"n": 256}, {"n": 512}],
    )
    snakemake = submit(project)
    shard = wait_until(lambda: measuring_shard(project) or snakemake.poll() is not None, 600)
    assert snakemake.poll() is None, snakemake.stdout.read()
    shard.suspend()  # or it might finish first
    seen = SimpleNamespace(project=project, command=shard.cmdline(), kept=project.journal())
    seen.workers = [worker.environ() for worker in shard.children(recursive=True)]
    seen.cancelled = shard.environ()["SLURM_JOB_ID"]
    subprocess.run(["scancel", seen.cancelled], check=True)
    seen.output = finish(snakemake)
    seen.jobs = slurm_jobs()
    return seen


def headers(project):
    return {path.name: path.read_bytes() for path in project.folder.glob("results/include/*/*")}


def jobs_of(run, rule):
    return [job for job in run.jobs if job["Comment"].startswith(f"rule_{rule}_")]


def test_only_measuring_is_submitted(run):
    rules = Counter(job["Comment"].partition("_wildcards")[0] for job in run.jobs)
    assert rules == {"rule_tune_shard": 3, "rule_tune_kernels": 1, "rule_measure_candidates": 2}
    assert len(headers(run.project)) == 3


def test_each_device_gets_its_own_resources_and_the_profile_fills_the_rest(run, devices):
    cores = str(devices["pocl"]["cores"])
    for job in jobs_of(run, "tune_shard"):
        assert (job["Partition"], job["CPUs/Task"], job["TimeLimit"]) == ("gpu", cores, "02:00:00")
        assert job["TresPerJob"].endswith("gpu:1")
    assert run.command[run.command.index("--cores") + 1] == cores
    [job] = jobs_of(run, "tune_kernels")
    assert (job["Partition"], job["Features"], job["TimeLimit"]) == ("cpu", "fast", "01:00:00")
    assert job["Nice"] == "7"
    assert job["NumCPUs"] == "16", "a CPU device has the node to itself"


def test_workers_see_only_the_gpu_that_slurm_gave(run):
    assert len(run.workers) > 2
    assert {worker["CUDA_VISIBLE_DEVICES"] for worker in run.workers} in ({"0"}, {"1"})


def test_the_cancelled_job_resumes_and_measures_nothing_twice(run):
    states = {job["JobId"]: job["JobState"] for job in run.jobs}
    assert states.pop(run.cancelled) == "CANCELLED"
    assert {*states.values()} == {"COMPLETED"}
    trials = run.project.journal()
    assert all(trial in trials for trial in run.kept)
    searched = Counter(trial["size"] for trial in trials if trial["round"] == "search")
    assert [*searched.values()] == [2 * EVALUATIONS] * 2


def test_shards_take_a_size_each_and_their_results_are_joined(run):
    sql = "SELECT size, count(*) FROM trials GROUP BY size"
    parts = [run.project.query(sql, database=f"results/shards/pocl/mine/{n}.db") for n in (0, 1)]
    assert parts == [[('{"n":256}', EVALUATIONS)], [('{"n":512}', EVALUATIONS)]]
    assert run.project.query(sql, database="results/tuning/pocl/mine.db") == parts[0] + parts[1]


def test_each_device_measures_the_leaders_of_the_other(run):
    sql = "SELECT size, parameters FROM {}"
    for one, other in (("pocl", "intel"), ("intel", "pocl")):
        won = run.project.query(sql.format("best"), database=f"results/tuning/{one}/mine.db")
        tried = run.project.query(
            sql.format("trials"), database=f"results/exchange/{other}/mine.db"
        )
        assert len(won) == 2
        assert {*won} <= {*tried}


def test_reruns_measure_nothing(run, submit, tmp_path):
    project, before = run.project, headers(run.project)
    launches = project.journal(record="Launching")
    finish(submit(project))
    assert len(slurm_jobs()) == len(run.jobs) + 2, "each device's driver is looked at"
    assert headers(project) == before

    deleted = ["results/tuning/pocl/mine.db", "results/tuning/intel/mine.db"]
    for name in deleted:
        (project.folder / name).unlink()
    finish(submit(project, "--", *deleted))
    assert len(slurm_jobs()) == len(run.jobs) + 3, "gathering is local"
    assert project.journal(record="Launching") == launches

    # The journal alone is enough, in another folder and with neither device.
    for name in ("kernels", "results/journal"):
        shutil.copytree(project.folder / name, tmp_path / name)
    moved = Project(tmp_path)
    shutil.copy(project.folder / "config.yaml", tmp_path)
    (tmp_path / "none").mkdir()
    moved.run(environment={"OCL_ICD_VENDORS": str(tmp_path / "none")})
    assert headers(moved) == before
    assert moved.journal(record="Launching") == launches


def test_a_new_driver_on_a_node_is_noticed(run, submit, tmp_path, tmp_path_factory):
    project = Project(tmp_path, devices={"intel": INTEL}, tune=TUNE | {"evaluations": 3})
    shutil.copytree(run.project.folder / "kernels", tmp_path / "kernels", dirs_exist_ok=True)
    finish(submit(project))
    before = len(project.journal())
    finish(submit(project, **newer_driver(tmp_path_factory.mktemp("hook"))))
    assert len(project.journal()) == 2 * before
    assert project.query("SELECT driver FROM devices", database="results/defaults.db") == [
        ("newer",)
    ]
    assert "tune_kernels" in finish(submit(project, "--dry-run")), "its own export follows"


def test_a_job_on_the_wrong_hardware_fails_clearly_and_files_nothing(run, submit, tmp_path):
    project = Project(tmp_path, devices={"h200": {"match": "H200", "resources": {"gpu": 1}}})
    shutil.copytree(run.project.folder / "kernels", tmp_path / "kernels", dirs_exist_ok=True)
    # An earlier result under this label must not stand in for the device.
    note = json.loads((run.project.folder / "results/journal/intel/device.json").read_text())
    (tmp_path / "results/journal/h200").mkdir(parents=True)
    project.write("results/journal/h200/device.json", json.dumps(note | {"name": "H200"}))
    output = finish(submit(project, "--retries", "0"), ok=False)
    assert "h200: the job landed on localhost, where no working device matches `H200`" in output
    filed = [path.name for path in tmp_path.glob("results/[jt]*/h200/**/*")]
    assert filed == ["device.json"]


def test_a_recorded_programs_savings_are_measured_on_the_node(submit, tmp_path):
    program = [build_random_calls(tmp_path), "0", "1", "5", "turns"]
    subprocess.run([*TUNESMITH, "record", "--", *program], cwd=tmp_path, check=True)
    sources, tune = {"mine": {"path": "recordings"}}, {"evaluations": 1, "rewrites": False}
    finish(submit(Project(tmp_path, sources=sources, devices={"intel": INTEL}, tune=tune)))
    comments = [job["Comment"] for job in slurm_jobs()]
    assert comments.count("rule_measure_savings_wildcards_intel") == 1
    with read_database(tmp_path / "results/defaults.db", RESULTS) as defaults:
        assert defaults.execute("SELECT count(*) FROM savings").fetchone()[0] == 3
