"""Verdicts and briefs, on a real device."""

import json
import re

import pytest
from projects import Project, cpu_device

import tunesmith
from tunesmith.opencl.discovery import full_name

HEAD = "__kernel void peak(__global const REAL* x, __global REAL* y, __local REAL* part, REAL gain)"
IDS = "const int l = get_local_id(0), g = get_group_id(0), i = get_global_id(0);"
BODY = """part[l] = x[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (l) return;
  REAL most = part[0];
  for (int k = 1; k < get_local_size(0); k++) most = greater(most, part[k]);
  y[g] = gain * most;"""
HELPERS = "#define REAL float\nREAL greater(REAL a, REAL b) { return b > a ? b : a; }"
SERIAL = """REAL most = x[16 * i];
  for (int k = 1; k < 16; k++) most = {};
  y[i] = gain * most;"""
ARGUMENTS = {"x": {"count": "n"}, "y": {"count": "n / 16"}, "part": {"count": 16}, "gain": 1.5}


def kernel(body, head=HEAD):
    return f"{head} {{\n  {IDS}\n  {body}\n}}\n"


@pytest.fixture
def project(tmp_path, monkeypatch):
    project = Project(tmp_path)
    project.add_kernel("peak", f"{HELPERS}\n{kernel(BODY)}", arguments=ARGUMENTS)
    monkeypatch.chdir(tmp_path)
    return project


@pytest.fixture
def verdict_on(project):
    def tried(text, spec=""):
        project.write("mine.cl", text)
        project.write("mine.tune.yaml", spec)
        return tunesmith.try_replacement("mine.cl", device=full_name(cpu_device()))

    return tried


def test_a_sound_one_is_accepted_with_its_own_launch_and_the_originals_helpers(verdict_on):
    text = "\ufeff" + kernel(SERIAL.format("greater(most, x[16 * i + k])")).replace("\n", "\r\n")
    verdict = verdict_on(
        text, "{parameters: {GROUP: [4]}, global: global_x / group_x, local: GROUP}"
    )
    assert verdict.accepted, verdict.reason
    [launch] = verdict.launches
    assert (launch.size, launch.scalars) == ({"n": 256}, {"gain": "1.5"})
    assert launch.parameters == {"GROUP": 4}
    assert launch.gain == pytest.approx(launch.original_ms / launch.time_ms)


@pytest.mark.slow
def test_a_counterexample_is_small_and_a_waiver_is_said(verdict_on):
    text = kernel(SERIAL.format("fmax(most, x[16 * i + k])"))
    rejected = verdict_on(text, "global: n / 16")
    assert not rejected.accepted
    assert re.search(r"with x all 0 but x\[\d+\] = nan: y\[\d+\] is 0.0, where", rejected.reason)
    accepted = verdict_on(text, "{global: n / 16, finite: true}")
    assert accepted.conditions == ("if inputs are finite",)
    assert str(accepted).split("\n")[0].endswith("if inputs are finite")


@pytest.mark.slow
def test_a_race_that_the_device_hides_is_rejected_at_its_line(verdict_on):
    body = BODY.replace("barrier(CLK_LOCAL_MEM_FENCE)", "barrier(CLK_GLOBAL_MEM_FENCE)")
    verdict = verdict_on(kernel(body))
    assert "a data race in local memory" in verdict.reason
    assert verdict.line in (3, 7)


@pytest.mark.slow
def test_it_may_have_more_local_memory_and_define_a_helper_again(verdict_on):
    body = BODY.replace("part[l]", "part[2 * l]").replace("part[k]", "part[2 * k]")
    text = f"{HELPERS}\n{kernel(body)}"
    assert verdict_on(text, "arguments: {part: {count: 2 * part}}").accepted
    assert not verdict_on(text, "arguments: {part: {count: part}}").accepted


@pytest.mark.parametrize(
    ("text", "spec", "place", "cause"),
    [
        (kernel("y[i] = nothing;"), "", "mine.cl:3", "nothing"),
        (kernel("", HEAD.replace("REAL gain", "int gain")), "", "mine.cl:1", "`float gain` in the"),
        (kernel("", HEAD.replace("peak", "peek")), "", "mine.cl", "did you mean `peak`?"),
        ("// nothing", "", "mine.cl", "defines no kernel"),
        (kernel(BODY), "\nlocl: 4", "mine.tune.yaml:2", "did you mean `local`?"),
        (kernel(BODY), "global: globl_x", "mine.tune.yaml", "did you mean `global_x`?"),
    ],
)
def test_a_mistake_is_rejected_at_its_place(verdict_on, text, spec, place, cause):
    headline = verdict_on(text, spec).headline
    assert headline.startswith(f"rejected: {place}: ")
    assert cause in headline


@pytest.mark.slow
def test_no_variable_may_outlive_a_launch(project, verdict_on):
    project.add_kernel(
        "peak", f"{HELPERS}\n{kernel(BODY)}", arguments=ARGUMENTS, options=["-cl-std=CL2.0"]
    )
    hidden = "#if MODE\n__global int launches;\n#else\n#define launches l\n#endif\n"
    text = hidden + kernel("y[g] = launches;")
    assert "outlives a launch" in verdict_on(text, "parameters: {MODE: [0, 1]}").reason


@pytest.mark.slow
def test_the_commands_give_json_and_a_status_and_the_next_brief_has_the_verdict(project):
    device = "--device", full_name(cpu_device())
    project.write("mine.cl", kernel(BODY.replace("k = 1", "k = 2")))
    verdict = json.loads(project.tunesmith("try", "mine.cl", "--json", *device, ok=False))
    assert (verdict["accepted"], verdict["status"], verdict["kernel"]) == (False, "wrong", "peak")
    brief = project.tunesmith("brief", "peak", *device)
    for expected in (BODY, "global 256, local 16", "gain=1.5", "GB/s", verdict["reason"]):
        assert expected in brief
