"""From `replacements/` to the launches of a program. An original is slow, so any sound one wins."""

import subprocess
import sys
from pathlib import Path

import pytest
from cpp_programs import compile_program, run
from projects import HOLD_UP, Project, cpu_device

from tunesmith.opencl.drivers import driver_environment

HEAD = "__kernel void scale(__global const float* x, __global float* y, float by)"
ORIGINAL = f"""{HOLD_UP}float unused_here(float x, float by) {{ return x * by; }}
{HEAD} {{
  const float value = x[get_global_id(0)];
  HOLD_UP(3000);
  y[get_global_id(0)] = value * by;
}}"""
PAIRS = f"""{HEAD} {{
  for (int k = 0; k < ITEMS; k++) {{
    y[ITEMS * get_global_id(0) + k] = unused_here(x[ITEMS * get_global_id(0) + k], 3.0f);
  }}
}}"""
SECRET = 0.73125
PROGRAM = f"""
import sys, numpy as np, pyopencl as cl
[platform] = [each for each in cl.get_platforms() if each.name == sys.argv[1]][:1]
context = cl.Context(platform.get_devices()[:1])
queue = cl.CommandQueue(context)
kernel = cl.Kernel(cl.Program(context, open("scale.cl").read()).build(), "scale")
host = np.arange(512, dtype=np.float32) + np.float32({SECRET})
for case in sys.argv[2:]:
    x, y = (cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=host) for _ in "xy")
    n, by = {{"scalar": (256, 5), "grid": (512, 3)}}.get(case, (256, 3))
    y = x if case == "alias" else y
    kernel(queue, (n,), None, x, y, np.float32(by))
    got = np.empty_like(host)
    cl.enqueue_copy(queue, got, y)
    assert (got[:n] == host[:n] * np.float32(by)).all(), case
"""
VARIABLES = {"PYOPENCL_NO_CACHE": "1", "TUNESMITH_LOAD_ALL": "1", "TUNESMITH_SAVINGS": "off"}
QUICK = {"rewrites": False, "evaluations": 1}


@pytest.mark.slow
def test_a_recorded_kernels_replacement_serves_only_what_was_checked(tmp_path):
    project = Project(tmp_path, sources={"mine": {"path": "recordings"}}, tune=QUICK)
    (tmp_path / "replacements").mkdir()
    project.write("scale.cl", ORIGINAL)
    project.write("app.py", PROGRAM)
    project.write("replacements/Pairs.CL", PAIRS)
    project.write(
        "replacements/pairs.tune.yaml",
        "{parameters: {ITEMS: [2]}, global: global_x / ITEMS, finite: true}",
    )
    project.write(
        "replacements/wrong.cl",
        f"{HEAD} {{ y[get_global_id(0)] = 3 * fabs(x[get_global_id(0)]); }}",
    )
    project.write("replacements/stale.cl", "__kernel void gone(int n) {}")
    app = "--", sys.executable, "app.py", cpu_device().platform
    project.tunesmith("record", *app, "usual", environment=VARIABLES)

    said = project.tunesmith("--cores", "2")
    assert project.winner("scale")["REPLACEMENT"] == "Pairs.CL (if inputs are finite)"
    assert "Rejected: scale: wrong.cl at " in said
    assert "stale.cl: no recording or spec has a kernel `gone`" in said
    cases = "usual", "scalar", "grid", "alias"
    said = project.tunesmith("run", "--statistics", *app, *cases, environment=VARIABLES)
    assert "1 of 4 launches were tuned" in said
    said = project.tunesmith("compare", "--runs", "1", *app, "usual", environment=VARIABLES)
    assert "Waived: these gains rest on Pairs.CL (if inputs are finite)" in said
    brief = project.tunesmith("brief", "scale")
    assert "replaced by Pairs.CL (if inputs are finite), ITEMS=2" in brief
    assert str(SECRET)[1:] not in brief

    project.edit("scale.cl", "HOLD_UP(3000)", "HOLD_UP(3001)")
    said = project.tunesmith("run", "--statistics", *app, "usual", environment=VARIABLES)
    assert "0 of 1 launches were tuned" in said


USER = """
import sys, numpy as np, pyopencl as cl, pyopencl.array as cla
sys.path.insert(0, "results/python")
import tuned
[platform] = [each for each in cl.get_platforms() if each.name == sys.argv[1]][:1]
context = cl.Context(platform.get_devices()[:1])
queue = cl.CommandQueue(context)
for n, by in [(256, 3.0), (256, 5.0), (512, 3.0)]:
    x = cla.to_device(queue, np.full(n, np.inf, np.float32))
    y = cla.zeros_like(x)
    tuned.launch(queue, "scale", {"n": n}, {"x": x, "y": y, "by": by})
    print(y.get()[0])
"""


@pytest.mark.slow
def test_a_waiver_is_said_and_a_changed_original_withdraws_its_replacement(tmp_path):
    """This replacement shows itself on infinities, which its spec rules out."""
    project = Project(tmp_path, headers={"namespace": "tuned"})
    project.add_kernel(
        "scale", ORIGINAL, arguments={"x": {"count": "n"}, "y": {"count": "n"}, "by": 3.0}
    )
    (tmp_path / "replacements").mkdir()
    body = "float v = x[get_global_id(0)]; y[get_global_id(0)] = isinf(v) ? -1 : v * by;"
    project.write("replacements/plain.cl", f"{HEAD} {{ {body} }}")
    project.write("replacements/plain.tune.yaml", "finite: true")

    def launched():
        command = [sys.executable, "-c", USER, cpu_device().platform]
        done = subprocess.run(
            command, cwd=tmp_path, env=driver_environment(), capture_output=True, text=True
        )
        assert not done.returncode, done.stderr
        return done.stdout.split()

    said = project.tunesmith("--cores", "2")
    assert "Waived: scale: its results rest on plain.cl (if inputs are finite)" in said
    assert "replaced by plain.cl (if inputs are finite)" in project.tunesmith("show", "scale")
    assert launched() == ["-1.0", "inf", "inf"]
    source = Path(__file__).with_name("user.cpp")
    program = compile_program([source], tmp_path / "results/include", tmp_path / "user")
    assert run(program, cpu_device().platform).split() == ["-1.0", "inf", "inf"]

    project.edit("kernels/scale.cl", "value * by", "value * by + 1")
    assert "Rejected: scale: plain.cl" in project.tunesmith(
        "--cores", "2", "results/python/tuned.py"
    )
    assert launched() == ["inf", "inf", "inf"]
