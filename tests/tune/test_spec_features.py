"""What a library's kernels need from a spec. One run of the workflow covers it all."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from projects import ROOT, TUNING, Project, cpu_device

from tunesmith.tuning.assignments import Assignment

PRECISIONS = """
#ifdef DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
kernel void KERNEL(global const REAL* x, global REAL* y) {
    const int i = get_global_id(0);
#ifdef HALF
    vstore_half(3 * vload_half(i, x) * (MODE == 2 ? 1.1f : 1), i, y);
#else
    y[i] = MODE == 0 ? 3 * x[i] : MODE == 1 ? x[i] + x[i] + x[i] : 3 * x[i] + ERROR;
#endif
}
"""
GATHER = """
kernel void KERNEL(global const float* table, global const int* where, global float* y) {
    const int i = get_global_id(0);
    y[i] = table[MODE ? i : where[i]];
}
"""
REORDERING = """
kernel void KERNEL(global const int* x, global int* y, int n) {
    const int i = get_global_id(0);
    y[MODE == 1 ? n - 1 - i : i] = x[i] + (MODE == 2);
}
"""
OVERFLOWING = """
kernel void KERNEL(global const float* x, global float* y) {
    y[get_global_id(0)] = exp(1000 + MODE + x[get_global_id(0)]);
}
"""
TWO_STAGES = """
kernel void partial(global const int* x, global int* sums, local int* tile) {
    const int lane = get_local_id(0);
    tile[lane] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    int sum = 0;
    for (int i = 0; i < get_local_size(0); i++) sum += tile[i];
    if (lane == 0) sums[get_group_id(0) + (get_local_size(0) == 64)] = sum;
}
kernel void finish(global const int* parts, global int* total, int count) {
    int sum = 0;
    for (int i = 0; i < count; i++) sum += parts[i];
    *total = sum;
}
"""
RECORDS = """
typedef struct { char tag; float3 place; } Point;
kernel void KERNEL(global const Point* x, global Point* y, float4 shift) {
    const int i = get_global_id(0);
    y[i].tag = x[i].tag + (MODE == 2);
    y[i].place = MODE ? shift.xyz + x[i].place : x[i].place + shift.xyz;
}
"""
IMAGES = """
kernel void KERNEL(read_only image2d_t x, write_only image2d_t y, sampler_t sampler) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (MODE != 2 || at.x) write_imagef(y, at, 2 * read_imagef(x, sampler, at) * (float)!!at.x);
}
"""
MEDDLING = """
kernel void KERNEL(global int* x, global int* y) {
    const int i = get_global_id(0);
    if (MODE != 2 || i) y[i] = x[i];
    if (MODE == 1) x[i]++;
}
"""
SCALING = "kernel void KERNEL(global float* x, float by) { x[get_global_id(0)] *= by; }"
WALKING = """
kernel void KERNEL(global int* step, global int* next, global int* y) {
    const int i = get_global_id(0);
    volatile int at = 0;
    while (at < 8) at += step[i];
    for (at = i; at > 0; at = next[at]) y[i] = at;
}
"""
FUNCTIONS = """
import numpy as np

def triple(x):
    from helpers import THREE
    return THREE * x
def nearby(got, want): return abs(np.arange(999)[got] - want) < 9
def backwards(n): return np.arange(n)[::-1]
def previous(n): return np.arange(n) - 1
def gathered(table, where): return table[where]
def same_values(got, want): return np.array_equal(np.sort(got), np.sort(want))
def asserting(got, want):
    np.testing.assert_array_equal(got, want)
    return True
def silent(got, want): np.array_equal(got, want)
def distance(got, want): return 1 + abs(got - want).max()
def ragged(x): return x, x.sum()
def total(x): return {"total": x.sum()}
def broken(x): return x / 0 + undefined
"""
X_AND_Y = {"x": {"count": "n"}, "y": {"count": "n"}}
TUNE = {"seconds": 1e12, "kernels": {"brief": {"evaluations": 1}}}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("features"), tune=TUNE)
    project.write("kernels/helpers.py", "THREE = 3")
    project.write("kernels/f.py", FUNCTIONS)
    np.save(project.folder / "kernels/table.npy", np.arange(256.0).reshape(16, 16))

    def add(name, code, **spec):
        project.add_kernel(name, code, **{"parameters": {"MODE": [0, 1, 2]}} | spec)

    variants = {
        "fp16": {"defines": {"REAL": "half", "HALF": 1}},
        "fp64": {"defines": {"REAL": "double", "DOUBLE": 1, "ERROR": "1e-7"}},
        "int": {"defines": {"REAL": "int", "ERROR": 1}},
        "exotic": {"defines": {"REAL": "float", "ERROR": 0}, "requires": "cl_no_such_thing"},
    }
    add("typed", PRECISIONS, arguments=X_AND_Y, variants=variants, reference="f.py:triple")
    inputs = {"table": {"fill": "table.npy"}, "where": {"fill": "f.py:backwards"}, "y": {}}
    gather = {name: {"count": "n"} | argument for name, argument in inputs.items()}
    add("gather", GATHER, arguments=gather, reference="f.py:gathered", bytes="12 * n")
    add("reordering", REORDERING, arguments=X_AND_Y, compare="f.py:same_values")
    add("raising", REORDERING, arguments=X_AND_Y, reference="f.py:broken")
    add("asserting", REORDERING, arguments=X_AND_Y, compare="f.py:asserting")
    add("silent", REORDERING, arguments=X_AND_Y, compare="f.py:silent")
    add("meddling", MEDDLING, arguments=X_AND_Y, compare="f.py:nearby")
    add("distant", REORDERING, arguments=X_AND_Y, compare="f.py:distance")
    add("ragged", REORDERING, arguments=X_AND_Y, reference="f.py:ragged")
    add("unfilled", REORDERING, arguments=X_AND_Y | {"x": {"count": "n", "fill": 10**30}})
    fills = {"step": "ones", "next": "f.py:previous", "y": "random"}
    add("walking", WALKING, arguments={k: {"count": "n", "fill": v} for k, v in fills.items()})
    add("brief", REORDERING, arguments=X_AND_Y)
    add("scaling", SCALING, arguments={"x": {"count": "n"}, "by": {"value": "1 / n"}})
    add("infinite", OVERFLOWING, arguments=X_AND_Y)
    add("halved", REORDERING, arguments=X_AND_Y | {"n": {"value": 0.5}})
    add("vanishing", f"#if MODE != 1{REORDERING}#endif", arguments=X_AND_Y)
    add("records", RECORDS, arguments=X_AND_Y | {"shift": {"value": [1, 2, 3, 4]}})
    image = {"shape": ["n", 4], "format": "RGBA/FLOAT"}
    images = {"x": image, "y": image | {"fill": "zeros"}}  # right already where MODE 2 skips
    add("images", IMAGES, arguments=images, local=[16, 1], **{"global": ["n", 4]})
    add(
        "two_stages",
        TWO_STAGES,
        parameters={"MODE": [16, 32, 64]},
        launches=[
            {"kernel": "partial", "global": "n", "local": "MODE"},
            {"kernel": "finish", "global": 1, "arguments": {"parts": "sums", "count": "n / MODE"}},
        ],
        arguments={
            "x": {"count": "n"},
            "tile": {"count": "MODE"},
            "sums": {"count": "n / MODE", "scratch": True},
            "total": {"count": 1},
        },
        reference="f.py:total",
        local=None,
        **{"global": None},
    )
    project.run("results/tuning/cpu/mine.db")
    return project


@pytest.mark.parametrize("variant", ["fp16", "fp64", "int"])
def test_each_precision_is_judged_by_its_own_tolerance(project, variant):
    sql = "SELECT parameters, status FROM trials JOIN kernels USING (version) WHERE variant = ?"
    statuses = {json.loads(text)["MODE"]: status for text, status in project.query(sql, variant)}
    assert statuses == {0: "ok", 1: "ok", 2: "wrong"}


def test_a_missing_extension_or_a_broken_reference_skips_only_that_kernel(project):
    reasons = dict(project.query("SELECT kernel, reason FROM skipped"))
    skipped = "distant halved infinite ragged raising scaling silent typed unfilled"
    assert " ".join(sorted(reasons)) == skipped
    assert "n: 0.5 is no int" in reasons["halved"]
    assert "overflows everywhere" in reasons["infinite"]
    assert "must return True" in reasons["distant"]
    assert "f.py:ragged does not fit" in reasons["ragged"]
    assert "arguments.x.fill" in reasons["unfilled"]
    assert "`1 / n` is 0" in reasons["scaling"]
    assert reasons["typed"] == "the device lacks cl_no_such_thing"
    assert "kernels/f.py:broken raised NameError" in reasons["raising"]
    assert "kernels/f.py:silent returns nothing" in reasons["silent"]


def test_a_comparison_that_asserts_rejects_only_the_wrong_configurations(project):
    assert project.statuses("asserting") == {0: "ok", 1: "wrong", 2: "wrong"}
    assert project.winner("asserting") == {"MODE": 0}


def test_a_comparison_excuses_no_changed_input_and_may_choke_on_poison(project):
    assert project.statuses("meddling") == {0: "ok", 1: "wrong", 2: "wrong"}


def test_inputs_that_lack_a_const_are_not_probed_into_an_endless_loop(project):
    assert project.statuses("walking") == {0: "ok", 1: "ok", 2: "ok"}


def test_a_configuration_without_the_kernel_says_so(project):
    sql = "SELECT detail FROM trials WHERE kernel = 'vanishing' AND status = 'launch_error'"
    [(detail,)] = project.query(sql)
    assert "has no kernel `vanishing`" in detail


def test_inputs_come_from_files_and_functions(project):
    assert project.statuses("gather") == {0: "ok", 1: "wrong", 2: "wrong"}
    [(gbps, time_ms)] = project.query("SELECT gbps, time_ms FROM best WHERE kernel = 'gather'")
    assert gbps == pytest.approx(12 * 256 / time_ms / 1e6)


@pytest.mark.parametrize("kernel", ["reordering", "records", "images"])
def test_custom_comparisons_structs_and_images_are_checked(project, kernel):
    assert cpu_device().limits.images
    assert project.statuses(kernel) == {0: "ok", 1: "ok", 2: "wrong"}


def test_several_launches_share_a_guarded_scratch_buffer(project):
    assert project.statuses("two_stages") == {16: "ok", 32: "ok", 64: "out_of_bounds"}


def test_a_device_that_is_elsewhere_keeps_its_results_in_the_second_round(project, tmp_path):
    """It has an untried offer, a leader without a final, and refusals that might pass."""
    moved = Project(shutil.copytree(project.folder, tmp_path / "moved"))
    [(version, size)] = project.query("SELECT version, size FROM best WHERE kernel = 'brief'")
    offer = {"version": version, "size": json.loads(size), "parameters": [{"MODE": 2}]}
    moved.write("offers.json", json.dumps({"candidates": [offer]}))
    leader = {"parameters": '{"MODE":1}', "time_ms": 1e-6, "round": "exchange"}
    with next(moved.folder.glob("results/journal/cpu/brief/*")).open("a") as journal:
        print(json.dumps(project.journal("brief")[0] | leader), file=journal)
    away = Assignment(label="cpu", match=cpu_device().name, journals="results/journal")
    moved.write("away.json", away.model_dump_json())
    words = f"--corpora results/corpus/mine.db --targets {TUNING} --hardware away.json --cores 1"
    words += " --candidates offers.json --only --settings"
    step = [sys.executable, ROOT / "scripts/measure_candidates.py", *words.split()]
    subprocess.run([*step, json.dumps(TUNE)], cwd=moved.folder, check=True)
    for sql in ("SELECT * FROM best", "SELECT * FROM skipped"):
        assert moved.query(sql) == project.query(sql)
