"""`tunesmith.tune` and `tunesmith.run`, on a real device."""

import asyncio
import importlib
import json
import os
import pickle
import signal
import subprocess
import sys
import threading

import numpy as np
import psutil
import pytest
from projects import HOLD_UP, Project, cpu_device, has_ended, wait_until

import tunesmith
from tunesmith.api.functions import as_user_file
from tunesmith.opencl.discovery import full_name
from tunesmith.opencl.drivers import driver_environment
from tunesmith.tuning.building.compiling import CompilePool
from tunesmith.tuning.deciding import searching
from tunesmith.tuning.processes import device_workers
from tunesmith.tuning.processes.cpu_exclusion import CpuExclusion

SCALE = """
kernel void scale(global const float* src, global float* dst, float factor, int n) {
    int i = get_global_id(0);
    if (i < n) dst[i] = factor * src[i] + (MODE == 2);
}
"""
SPEC = {
    "kernel": "scale",
    "parameters": {"G": [8, 16], "MODE": [0, 2]},
    "global": "round_up(n, G)",
    "local": "G",
}
LOCK = threading.Lock()
IMAGE = np.arange(60, dtype=np.float32).reshape(6, 10)


def arguments(**changes):
    usual = {"src": IMAGE.copy(), "dst": np.zeros_like(IMAGE), "factor": 0.5, "n": 60}
    return {name: value for name, value in (usual | changes).items() if value is not None}


def journal_text(folder):
    return "".join(path.read_text() for path in sorted(folder.rglob("*.jsonl")))


def python(script, folder):
    command = [sys.executable, "-c", script, full_name(cpu_device())]
    environment = driver_environment() | {"XDG_CACHE_HOME": str(folder)}
    return subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True)


def test_the_result_says_how_to_build_and_launch_the_winner(tune, tmp_path):
    given, environment = arguments(), dict(os.environ)
    handlers = [signal.getsignal(number) for number in signal.valid_signals()]
    spec = SPEC | {"reference": lambda src, factor: factor * src[:, :]}
    result = tune(SCALE, spec, arguments=given)

    group = result.best["G"]
    assert result.best == {"G": group, "MODE": 0}
    assert (result.global_size, result.local_size) == ((64,), (group,))
    assert result.options == ["-DMODE=0"]
    assert result.baseline == {"G": 8, "MODE": 0}
    assert result.speedup >= 1
    statuses = {(*json.loads(r.parameters).values(), r.status) for r in result.trials.itertuples()}
    assert statuses == {(8, 0, "ok"), (16, 0, "ok"), (8, 2, "wrong"), (16, 2, "wrong")}
    assert {"kernel", "size", "parameters", "status", "time_ms"} <= {*result.trials.columns}
    assert "2 wrong" in repr(result)
    assert f"G={group}" in result._repr_html_()

    assert np.array_equal(given["src"], IMAGE) and not given["dst"].any()
    assert dict(os.environ) == environment
    assert [signal.getsignal(number) for number in signal.valid_signals()] == handlers

    measured = journal_text(tmp_path)
    assert tune(SCALE, spec, arguments=given).best == result.best
    assert journal_text(tmp_path) == measured
    tune(SCALE, spec, arguments=arguments(src=IMAGE + 1))
    assert journal_text(tmp_path) != measured


def test_it_works_inside_a_running_loop_and_keeps_its_workers(tune):
    async def cell(factor):
        tune(
            SCALE,
            SPEC | {"parameters": {"G": [8], "MODE": [0]}},
            arguments=arguments(factor=factor),
        )
        return {child.pid for child in psutil.Process().children(recursive=True)}

    first = asyncio.run(cell(2.0))
    assert len(first & asyncio.run(cell(3.0))) >= 5  # the server, parser, measurer and compilers


def test_each_size_has_a_result(tune):
    stated = {"src": {"count": "n", "fill": lambda count: np.ones(count)}, "dst": {"count": "n"}}
    spec = SPEC | {"sizes": [{"n": 8}, {"n": 100}], "arguments": stated}
    spec |= {"parameters": {"G": [8], "MODE": [0]}}
    code = SCALE.replace("    if (", "#ifdef TUNESMITH_TYPE_CPU\n    i += 0;\n#endif\n    if (")
    result = tune(code, spec, arguments={"factor": 2})
    assert "-DTUNESMITH_TYPE_CPU=1" in result.options
    assert (result.size["n"], result.global_size) == (100, (104,))
    assert result.at(n=8).global_size == (8,)
    assert len(result.trials) == 2


def test_checks_beside_the_next_search_still_bar_a_winner(tune, monkeypatch):
    """As on a GPU, where compiling, checking and measuring overlap."""
    monkeypatch.setattr(device_workers, "CpuExclusion", lambda alternate: CpuExclusion(False))
    code = """kernel void k(global const int* x, global int* y) {
        local int tile[4];
        int id = get_local_id(0);
        tile[id] = x[get_global_id(0)];
    #if SYNC
        barrier(CLK_LOCAL_MEM_FENCE);
        HOLD_UP(SYNC * 4000);
    #endif
        volatile int unused = tile[3 - id];
        y[get_global_id(0)] = tile[id];
    }"""
    spec = {"kernel": "k", "parameters": {"SYNC": [20, 0, 1]}, "global": "4 * n", "local": 4}
    spec["arguments"] = {"x": {"count": "4 * n"}, "y": {"count": "4 * n"}}
    spec |= {"sizes": [{"n": 2}, {"n": 3}], "constraints": "n < 5"}
    result = tune(HOLD_UP + code, spec)
    assert result.at(n=2).best == result.at(n=3).best == {"SYNC": 1}
    assert "SYNC=0: a data race" in repr(result)


def test_a_gpus_search_ends_without_one_very_slow_build(tune, monkeypatch):
    monkeypatch.setattr(device_workers, "CpuExclusion", lambda alternate: CpuExclusion(False))
    monkeypatch.setattr(searching, "_STRAGGLER_SLOWDOWN", 0)
    monkeypatch.setattr(searching, "_STRAGGLER_SECONDS", 0.5)
    build = CompilePool.build

    async def slow_for_one(pool, case, batch, hasty):
        await asyncio.sleep(30 * ({"G": 7, "MODE": 0} in batch))
        return await build(pool, case, batch, hasty)

    monkeypatch.setattr(CompilePool, "build", slow_for_one)
    spec = SPEC | {"parameters": {"G": range(1, 13), "MODE": 0}}
    for _ in range(2):  # nor does the next call wait for it
        trials = tune(SCALE, spec, arguments=arguments(), seconds=100).trials
        assert {json.loads(each)["G"] for each in trials.parameters} == {*range(1, 13)} - {7}


def test_a_comparison_decides(tune):
    spec = SPEC | {"compare": lambda got, want: np.abs(got[2, :] - want[2, :]).max() <= 1}
    assert {*tune(SCALE, spec, arguments=arguments()).trials.status} == {"ok"}


def test_run_returns_outputs_shaped_as_they_were_given(run):
    columns = np.asfortranarray(IMAGE)
    outputs = run(SCALE, SPEC, {"MODE": 2}, arguments=arguments(src=columns, dst=0 * columns))
    assert outputs.keys() == {"dst"}
    assert np.array_equal(outputs["dst"], IMAGE / 2 + 1)


def test_run_takes_structs_vectors_complex_numbers_and_images(run):
    code = """
    typedef struct { char tag; float weight; } Item;
    kernel void sum(global Item* items, global float2* z, float2 shift, Item extra,
                    read_only image2d_t picture) {
        int i = get_global_id(0);
        items[i].weight += items[i].tag + extra.weight + read_imagef(picture, (int2)(i, 1)).x;
        z[i] += shift;
    }"""
    item = np.dtype([("tag", "i1"), ("weight", "f4")], align=True)
    given = {
        "items": np.array([(1, 0.5), (2, 0.25)], item),
        "z": np.array([1 + 2j, 3j], np.complex64),
        "shift": np.complex64(1 - 1j),
        "extra": np.array((0, 10), item),
        "picture": np.array([[0, 0], [100, 200], [0, 0]], np.float32),
    }
    outputs = run(code, {"kernel": "sum", "global": 2}, arguments=given)
    assert outputs["items"].tolist() == [(1, 111.5), (2, 212.25)]
    assert outputs["z"].tolist() == [2 + 1j, 1 + 2j]


@pytest.mark.parametrize(
    ("code", "spec", "given", "error", "words"),
    [
        (SCALE, {"lcoal": "G"}, {}, tunesmith.SpecError, "did you mean `local`"),
        (SCALE, {"global": None}, {}, tunesmith.SpecError, "global"),
        (SCALE, {"kernel": "scael"}, {}, tunesmith.SpecError, "scale"),
        (SCALE, {"arguments": [1]}, {}, tunesmith.SpecError, "arguments"),
        (SCALE, {}, {"scr": IMAGE}, tunesmith.SpecError, "did you mean `src`"),
        (SCALE, {}, {"factor": None}, tunesmith.ArgumentError, "takes `factor`"),
        (SCALE, {}, {"src": object()}, tunesmith.ArgumentError, "arguments.src"),
        (SCALE, {}, {"src": 3}, tunesmith.ArgumentError, "takes `src`"),
        (SCALE, {}, {"factor": IMAGE}, tunesmith.ArgumentError, "takes one `float`"),
        (
            SCALE.replace("const float", "const char"),
            {},
            {"src": range(200)},
            tunesmith.ArgumentError,
            "holds 199",
        ),
        (SCALE, {}, {"n": 60.0}, tunesmith.ArgumentError, "pass an integer"),
        (SCALE, {"constraints": [lambda p: True]}, {}, tunesmith.SpecError, "Python function"),
        (SCALE, {"reference": [None, IMAGE]}, {}, tunesmith.SpecError, "dict of arrays"),
        (lambda G: 1 / 0, {}, {}, tunesmith.ArgumentError, "'G': 8.*ZeroDivisionError"),
        (SCALE, {"reference": lambda: 1 / 0}, {}, tunesmith.ArgumentError, "ZeroDivisionError"),
        (SCALE, {"reference": lambda: LOCK}, {}, tunesmith.ArgumentError, "sent"),
        (SCALE, {"reference": lambda src: src}, {}, tunesmith.KernelError, "reference"),
        (SCALE, {}, {"dst": IMAGE[:5]}, tunesmith.KernelError, "outside `dst`"),
        (SCALE.replace("int i", "itn i"), {}, {}, tunesmith.CompileError, "itn"),
        ("no_such_file.cl", {}, {}, tunesmith.CompileError, "no_such_file.cl"),
    ],
)
def test_mistakes_raise_typed_errors(tune, code, spec, given, error, words):
    with pytest.raises(error, match=words):
        tune(code, SPEC | {"parameters": {"G": 8, "MODE": 0}} | spec, arguments=arguments(**given))


def test_mistakes_in_settings_and_parameters(tune, run):
    with pytest.raises(tunesmith.SpecError, match="evaluations"):
        tune(SCALE, SPEC, arguments=arguments(), evaluations=0)
    with pytest.raises(tunesmith.DeviceError, match=cpu_device().name):
        tune(SCALE, SPEC, arguments=arguments(), device="no such device")
    with pytest.raises(tunesmith.SpecError, match="did you mean `MODE`"):
        run(SCALE, SPEC, {"MOD": 1}, arguments=arguments())
    with pytest.raises(tunesmith.SpecError, match="give a dict"):
        run(SCALE, SPEC, [8], arguments=arguments())
    with pytest.raises(tunesmith.SpecError, match="seconds"):
        run(SCALE, SPEC, arguments=arguments(), seconds=0)


def test_run_takes_views_one_folder_and_no_limit(run, tmp_path):
    (tmp_path / "empty.h").touch()
    given = arguments(src=IMAGE[:, ::-1], dst=np.broadcast_to(0.0, (6, 10)), n=np.array(60))
    code = '#include "empty.h"' + SCALE
    outputs = run(code, SPEC, arguments=given, include=str(tmp_path), seconds=float("inf"))
    np.testing.assert_array_equal(outputs["dst"], IMAGE[:, ::-1] / 2)


def test_a_crash_or_a_hang_costs_only_that_call(run):
    code = "kernel void k(global volatile long* a) { if (a[0]) a[a[0]] = 1; while (a[1]); }"
    for contents, seconds, status in (([1 << 40, 0], 60, "crash"), ([0, 1], 0.3, "timeout")):
        with pytest.raises(tunesmith.KernelError) as caught:
            run(code, {"kernel": "k", "global": 1}, arguments={"a": contents}, seconds=seconds)
        assert caught.value.status == status
    assert run(code, {"kernel": "k", "global": 1}, arguments={"a": [0, 0]})["a"].tolist() == [0, 0]


def test_a_function_is_known_by_its_code_and_data_and_not_by_its_place():
    def digest(text, file="cell-1", **names):
        names["__name__"] = "__main__"
        exec(compile(text, file, "exec"), names)
        return as_user_file("reference", names["f"], names["f"]).digest

    text = "def g(x): return x * weights\ndef f(x): return g(x) if x in {'a', 'b'} else f(x)"
    known = digest(text, weights=np.ones(3))
    assert digest("\n\n" + text, "cell-7", weights=np.ones(3), unrelated=1) == known
    assert digest(text, weights=np.zeros(3)) != known
    assert digest(text.replace("*", "+"), weights=np.ones(3)) != known


@pytest.mark.parametrize(
    "text",
    [
        "def f(): return f.k\nf.k = {k}",
        "class C: _k = {k}\ndef f(): return C._k",
        "def f(): return open('own_data.py').read()",
        "import pathlib\nfile = pathlib.Path('own_data.py')\ndef f(): return file.read_text()",
        "def f():\n    from own_data import K\n    return K",
    ],
)
def test_a_change_to_anything_that_a_function_reads_is_noticed(text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)

    def digest(k):
        (tmp_path / "own_data.py").write_text(f"K = {k}")
        exec(text.format(k=k), names := {"__name__": "__main__"})
        return as_user_file("reference", names["f"], names["f"]).digest

    assert digest(1) == digest(1) != digest(2)


def test_a_function_takes_along_what_it_uses_of_a_users_module(tmp_path, monkeypatch):
    text = "import threading\nLOCK = threading.Lock()\nK = 2\ndef scale(x): return K * x"
    (tmp_path / "own_helpers.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    helpers = importlib.import_module("own_helpers")

    def function(x):
        return helpers.scale(x)

    before = as_user_file("reference", function, function)
    helpers.K = 3
    after = as_user_file("reference", function, function)
    assert before.digest != after.digest
    assert [pickle.loads(each.pickled)(1) for each in (before, after)] == [2, 3]


SCRIPT = f"""
import os, signal, sys, threading, time, pathlib
import numpy as np, psutil, pyopencl as cl, pyopencl.array
import tunesmith

[device] = [d for p in cl.get_platforms() for d in p.get_devices()
            if f"{{p.name}}: {{d.name.strip()}}" == sys.argv[1]][:1]
queue = cl.CommandQueue(context := cl.Context([device]))
src = cl.array.arange(queue, 64, dtype=np.float32)
def half(src): return src / 2
spec = {SPEC!r} | dict(reference=half, constraints="MODE == 0", parameters=dict(
    G=range(1, 65), MODE=0, EXTRA=range(1000)), **{{"global": "round_up(n, G) + EXTRA * G"}})
given = dict(src=src, dst=cl.array.zeros_like(src), factor=0.5, n=64)
trials = lambda: sum(p.read_text().count('"Trial"') for p in pathlib.Path().rglob("*.jsonl"))

def interrupt():
    while trials() < 5: time.sleep(0.01)
    os.kill(os.getpid(), signal.SIGINT)

threading.Thread(target=interrupt, daemon=True).start()
try:
    tunesmith.tune({SCALE!r}, spec, arguments=given, strategy="random", evaluations=10**6, cores=1)
except KeyboardInterrupt:
    kept = trials()
result = tunesmith.tune({SCALE!r}, spec, arguments=given, strategy="random", evaluations=kept + 2)
assert trials() == kept + 2
assert not {{"snakemake", "pandas", "clang"}} & sys.modules.keys()
result.save("tuned.db")
tunesmith.tune({SCALE!r}, spec | dict(reference=dict(dst=src / 2)), arguments=given, evaluations=1)
print(*(child.pid for child in psutil.Process().children(recursive=True)))
"""


def test_a_script_with_device_arrays_survives_ctrl_c_and_its_results_are_imported(tmp_path):
    script = python(SCRIPT, tmp_path)
    workers = [*map(int, script.communicate(timeout=120)[0].split())]
    assert script.returncode == 0 and workers
    wait_until(lambda: all(map(has_ended, workers)), 20)
    project = Project(tmp_path)
    project.write("config.yaml", "imports: [tuned.db]")
    project.run()
    assert project.query("SELECT kernel FROM best", database="results/defaults.db") == [("scale",)]


def test_importing_the_package_imports_nothing_else(tmp_path):
    script = "import sys; known = {*sys.modules}; import tunesmith; print(*{*sys.modules} - known)"
    assert python(script, tmp_path).communicate()[0].split() == ["tunesmith"]
