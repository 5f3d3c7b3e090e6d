"""Screening and tuning on a real CPU device."""

import asyncio
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from extract.harness import Corpus
from projects import Project

from tunesmith.opencl.discovery import listed_slots
from tunesmith.rewrites import describe
from tunesmith.settings.tuning import TuneSettings
from tunesmith.specs.rewriting import Reach, reach_of
from tunesmith.tuning.screening import gate
from tunesmith.tuning.workload import workload_of

PLAIN = """
#define I get_global_id(0)
kernel void twice(global const float* a, global float* b, int n) { if (I < n) b[I] = 2 * a[I]; }
kernel void picture(read_only image2d_t a, write_only image2d_t b, sampler_t s, float4 gain) {
    int2 at = (int2)(I, get_global_id(1));
    write_imagef(b, at, gain * read_imagef(a, s, at));
}
kernel void tiled(global float* a, local float* t) {
    t[get_local_id(0)] = a[I];
    barrier(CLK_LOCAL_MEM_FENCE);
    a[I] = t[0];
}
kernel void idle(global float* a) { if (a[I] > 5) a[I] = 0; }
kernel void deaf(global const float* a, global float* b, int k) { b[I] = 3; }
kernel void by_scalar(global int* b, int k) { b[I] = 40 + k; }
kernel void overrun(global float* a) { a[(long)I - 100] = 7; }
kernel void wild(global float* a) { a[I + 40000000] = 7; }
kernel void erratic(global const int* runs, global int* b) { b[0] = ++*(global int*)runs; }
kernel void grouped(global int* a) { a[I] += get_local_size(0); }
"""
PARTIAL = """
#ifndef STEP
#define STEP 2
#endif
kernel void NAME(global const float* a, global float* b, int n) {
    int i = get_global_id(0);
    BODY
}"""
SAME_SHARE = (
    "if (i < n) { float s = 0; for (int k = 0; k < STEP; k++) s += a[i] / STEP; b[i] = s; }"
)
OTHER_SHARE = "for (int k = i * STEP; k < min(n, (i + 1) * STEP); k++) b[k] = a[k];"
ACL_EXPORT = "results/export/acl"
LINE = {"sizes": [{"x": 4096}]}
SIZES = dict.fromkeys(
    ["twice", "idle", "deaf", "by_scalar", "overrun", "wild", "same", "other"], LINE
)
PICTURE = {"sizes": [{"x": 48, "y": 20}], "rewrites": True, "evaluations": 4}
TUNE = {"work_groups": "rapid", "rewrites": False, "kernels": SIZES | {"picture": PICTURE}}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("plain"), tune=TUNE, exports=["acl"])
    project.write("kernels/plain.cl", PLAIN)
    for name, body in (("same", SAME_SHARE), ("other", OTHER_SHARE)):
        project.write(f"kernels/{name}.cl", PARTIAL.replace("NAME", name).replace("BODY", body))
        project.write(f"kernels/{name}.tune.yaml", f"kernel: {name}\nparameters: {{STEP: [2, 1]}}")
    project.run(ACL_EXPORT)
    return project


def stored(project):
    files = (path for path in (project.folder / "results/journal").rglob("*.json*"))
    return {path: path.stat().st_mtime_ns for path in files if path.name != "device.json"}


def test_verdicts_reach_the_skipped_table(project):
    assert dict(project.query("SELECT kernel, verdict FROM skipped")) == {
        "tiled": "left_alone",
        "grouped": "left_alone",
        "idle": "no_output",
        "deaf": "input_insensitive",
        "overrun": "out_of_bounds",
        "wild": "crash",
        "erratic": "non_deterministic",
        "other": "incomplete_spec",
    }
    reasons = dict(project.query("SELECT kernel, reason FROM skipped"))
    assert "barrier" in reasons["tiled"]
    assert "STEP=1" in reasons["other"]
    assert "add `global`" in reasons["other"]


def test_only_clean_kernels_are_measured(project):
    tuned = {"twice", "picture", "by_scalar", "same"}
    assert {name for (name,) in project.query("SELECT kernel FROM best")} == tuned
    assert {path.name for path in project.folder.glob("results/journal/cpu/*/")} == tuned
    assert project.statuses("twice", "LOCAL_X") == dict.fromkeys([0, 32, 128, 512], "ok")
    assert project.statuses("same", "STEP") == {1: "ok", 2: "ok"}
    [(size, baseline)] = project.query("SELECT size, baseline FROM best WHERE kernel = 'picture'")
    assert json.loads(size) == {"x": 48, "y": 20}
    assert describe(json.loads(baseline)) == "work-group: the driver's choice"


def test_a_kernel_without_a_spec_is_rewritten_but_gets_no_guess_built_in(project):
    rows = project.query("SELECT parameters, status FROM trials WHERE kernel = 'picture'")
    assert {status for _, status in rows} == {"ok"}
    assert max(reach_of(json.loads(parameters)) for parameters, _ in rows) == Reach.ANY_SIZE


def test_the_acl_export_has_the_kernels_without_a_spec(project):
    rows = (project.folder / ACL_EXPORT / "cpu/acl_tuner.csv").read_text().split()
    ids = [row.partition(";")[0] for row in rows]
    assert ids == ["by_scalar_4096_1_1", "picture_48_20_1", "twice_4096_1_1"]


@pytest.mark.slow
def test_a_rerun_screens_and_tunes_only_the_new_kernel(project, tmp_path):
    copy = Project(tmp_path, tune=TUNE | {"kernels": TUNE["kernels"] | {"new": LINE}})
    for folder in ("kernels", "results/journal"):
        shutil.copytree(project.folder / folder, tmp_path / folder, dirs_exist_ok=True)
    before = stored(copy)
    copy.write("kernels/new.cl", "kernel void new(global int* a) { a[get_global_id(0)] *= 2; }")
    copy.run("results/tuning/cpu/mine.db")
    after = stored(copy)
    assert before.items() <= after.items()
    assert {path.parent.name for path in after.keys() - before.keys()} == {"new"}
    assert len(copy.query("SELECT * FROM skipped")) == 8


@pytest.fixture
def workload(project, tmp_path, monkeypatch):
    """In a folder that has no verdicts."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TUNESMITH_LOCK_DIR", str(tmp_path))
    return workload_of(project.folder / "results/corpus/mine.db", TuneSettings(**TUNE))


def test_without_a_cpu_device_nothing_passes(workload, monkeypatch):
    others = [slot for slot in listed_slots() if slot.device.type != "cpu"]
    monkeypatch.setattr(gate, "listed_slots", lambda: others)
    asyncio.run(gate.Gate(Path("results/journal"), None, 1).screen_shard(workload, (0, 1), []))
    assert {version for version, _ in workload.refused} == {p.version for p in workload.problems}
    assert {each.verdict for each in workload.refused.values()} == {"not_screened"}
    assert [unfit.verdict for _, unfit in workload.left_out] == ["not_screened"] * 3


def test_a_kernel_that_never_ends_gets_its_verdict(tmp_path, workload):
    Corpus(tmp_path, {"k.cl": "kernel void k(global volatile int* a) { while (a[0]) a[1]++; }"})
    impatient = """if True:
        import asyncio
        from pathlib import Path
        from tunesmith.settings.tuning import TuneSettings
        from tunesmith.tuning.processes.driver_server import start_driver_server
        from tunesmith.tuning.screening import judging
        from tunesmith.tuning.steps import screen_kernels
        judging._SECONDS = 0.3
        paths = Path("results/corpus/mine.db"), Path("verdicts.db")
        with start_driver_server() as server:
            journals = Path("results/journal")
            asyncio.run(screen_kernels(*paths, TuneSettings(), 1, journals, server=server))"""
    subprocess.run([sys.executable, "-c", impatient], check=True)
    rows = Project(tmp_path).query("SELECT kernel, verdict FROM verdicts", database="verdicts.db")
    assert rows == [("k", "non_terminating")]
