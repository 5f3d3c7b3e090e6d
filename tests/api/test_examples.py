"""The examples, the manual's first lines, and a counterpart of each of Kernel Tuner's examples."""

import json
import re

import numpy as np
import pytest
from projects import ROOT

import tunesmith

RANDOM = np.random.default_rng(0)


def notebook_cells(path):
    cells = json.loads(path.read_text())["cells"]
    return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]


def statuses(result):
    return {*result.trials.status}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["smooth.py", "reduction.py", "matmul.ipynb", "the manual"])
def test_the_examples_run(name, tune, run, monkeypatch):
    monkeypatch.setattr(tunesmith, "tune", lambda *a, **k: tune(*a, evaluations=3, **k), False)
    monkeypatch.setattr(tunesmith, "run", run, False)
    path, names = ROOT / "examples/python" / name, {"__name__": "__main__"}
    if name == "the manual":
        cells = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)[:1]
        assert len(cells[0].splitlines()) <= 10
    else:
        cells = notebook_cells(path) if path.suffix == ".ipynb" else [path.read_text()]
    for cell in cells:
        exec(cell, names)
    assert list(names["result"].trials.status) == ["ok"] * 3


def test_a_generator_writes_the_kernel(tune):
    def code(width):
        return f"""kernel void add(global const float* a, global const float* b, global float* c) {{
            int i = get_global_id(0);
            vstore{width}(vload{width}(i, a) + vload{width}(i, b), i, c);
        }}"""

    a, b = RANDOM.random((2, 256), np.float32)
    spec = {"kernel": "add", "parameters": {"width": [2, 8], "G": [4, 8]}, "local": "G"}
    spec |= {"global": "n / width", "reference": {"c": a + b}}
    result = tune(code, spec, arguments={"a": a, "b": b, "c": 0 * a, "n": 256})
    assert list(result.trials.status) == ["ok"] * 4


def test_a_stencil_leaves_its_border_alone(tune):
    code = """kernel void relax(global float* next, global const float* now, int w, int h) {
        int x = get_global_id(0), y = get_global_id(1), i = y * w + x;
        if (x > 0 && y > 0 && x < w - 1 && y < h - 1)
            next[i] = (now[i - 1] + now[i + 1] + now[i - w] + now[i + w]) / 4;
    }"""

    def relax(next, now):
        next[1:-1, 1:-1] = (now[1:-1, :-2] + now[1:-1, 2:] + now[:-2, 1:-1] + now[2:, 1:-1]) / 4

    now = RANDOM.random((20, 30), np.float32)
    spec = {"kernel": "relax", "parameters": {"X": [8, 24], "Y": [1, 8]}, "reference": relax}
    spec |= {"global": ["round_up(w, X)", "round_up(h, Y)"], "local": ["X", "Y"]}
    result = tune(code, spec, arguments={"next": now.copy(), "now": now, "w": 30, "h": 20})
    assert statuses(result) == {"ok"}


CONVOLUTION = """
float window(global const float* src, constant float* taps, int x, int y, int w) {
    float sum = 0;
    for (int j = 0; j < fh; j++)
        for (int i = 0; i < fw; i++) sum += taps[j * fw + i] * src[(y + j) * (w + fw - 1) + x + i];
    return sum;
}
kernel void plain(global float* dst, global const float* src, constant float* taps, int w) {
    int x = get_global_id(0), y = get_global_id(1);
    dst[y * w + x] = window(src, taps, x, y, w);
}
kernel void tiled(global float* dst, global const float* src, constant float* taps, int w) {
    for (int x = get_global_id(0) * TILE, y = get_global_id(1), k = 0; k < TILE; k++)
        if (x + k < w) dst[y * w + x + k] = window(src, taps, x + k, y, w);
}
"""
TILED = {
    "kernel": "tiled",
    "parameters": {"TILE": [1, 3]},
    "global": ["ceil_div(w, TILE)", "h"],
    "size_macros": ["fw", "fh"],
}


def test_a_plain_kernel_gives_the_answer_for_a_tiled_one(tune, run):
    given = {"w": 16, "h": 8, "fw": 3, "fh": 3, "dst": np.zeros((8, 16), np.float32)}
    given |= {"src": RANDOM.random((10, 18), np.float32), "taps": RANDOM.random(9, np.float32)}
    plain = TILED | {"kernel": "plain", "global": ["w", "h"]}
    answer = run(CONVOLUTION, plain, arguments=given)
    assert statuses(tune(CONVOLUTION, TILED | {"reference": answer}, arguments=given)) == {"ok"}


def test_each_shape_of_a_separable_filter_gets_a_winner(tune):
    counts = {"dst": "w * h", "src": "(w + fw - 1) * (h + fh - 1)", "taps": "fw * fh"}
    spec = TILED | {"arguments": {name: {"count": count} for name, count in counts.items()}}
    spec |= {"sizes": [{"fw": 5, "fh": 1}, {"fw": 1, "fh": 5}], "parameters": {"TILE": [1]}}
    result = tune(CONVOLUTION, spec, arguments={"w": 16, "h": 8})
    assert statuses(result) == {"ok"}
    assert {"-Dfw=5", "-Dfh=1"} <= {*result.at(fw=5).options}


def test_partial_sums_are_compared_by_their_total(tune):
    code = """kernel void partial(global float* sums, global const float* x, int n) {
        float sum = 0;
        for (int i = get_global_id(0); i < n - DROPPED; i += get_global_size(0)) sum += x[i];
        sums[get_global_id(0)] = sum;
    }"""
    spec = {"kernel": "partial", "parameters": {"ITEMS": [4, 16], "DROPPED": [0, 100]}}
    spec |= {"global": "ITEMS", "arguments": {"sums": {"count": "ITEMS"}}}
    spec["reference"] = lambda x, ITEMS: np.full(ITEMS, x.sum() / ITEMS)
    spec["compare"] = lambda got, want: np.isclose(got.sum(), want.sum())
    result = tune(code, spec, arguments={"x": RANDOM.random(1000, np.float32), "n": 1000})
    found = {(*json.loads(r.parameters).values(), r.status) for r in result.trials.itertuples()}
    assert found == {(0, 4, "ok"), (0, 16, "ok"), (100, 4, "wrong"), (100, 16, "wrong")}
