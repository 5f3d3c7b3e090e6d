"""One real run on kernels with faults, and what the lookup then gives at other sizes."""

import json

import numpy as np
import pytest
from projects import HOLD_UP, Project, cpu_device

from tunesmith.headers.catalog import read_catalog
from tunesmith.headers.lookup import lookup

DEFAULTS = "results/defaults.db"

# At the tuned size the baseline, MODE 0, is held up, so that every other configuration is wanted.
START = """
kernel void KERNEL(int n, global const float* x, global float* y) {
  int i = get_global_id(0), l = get_local_id(0);
  HOLD_UP((MODE == 0 && n == 4096 && i == 0) * 400000);
"""
BODIES = {
    "tail": "if (i < (MODE == 1 ? n / 16 * 16 : n)) y[i] = 2 * x[i];",
    "too_small": "if (i < n && (MODE != 1 || n >= 32)) y[i] = 2 * x[i];",
    "narrow": "if (i < n) y[i] = x[MODE == 1 ? (ushort)i : i];",
    "unbounded": "float v = MODE == 1 || i < n ? ((volatile global float*)x)[i] : 0;"
    " if (i < n) y[i] = v;",
    "once_wrong": "if (i < n) y[i] = x[i] + (MODE == 1 && n == 1001);",
    "once_crashing": "if (i < n) y[MODE == 1 && n == 1001 ? i + 20000000 : i] = x[i];",
    "hidden": """
      local float t[MODE == 1 ? 15 : 16]; float r[MODE == 2 ? 3 : 4];
      float v = x[min(i, n - 1)];
      if (MODE == 3 && i == n - 1) v += 0 * (((volatile global int*)x)[n] & 0);
      t[l] = v;
      if (MODE != 4) barrier(CLK_LOCAL_MEM_FENCE);
      #pragma unroll
      for (int j = 0; j < 4; j++) r[j] = t[min(l & ~1, 14)];
      if (i < n) y[i] = r[0] + r[2];""",
    "racy": """
      local int unread, more;
      *(volatile local int*)&unread = l;
      if (MODE == 1) *(volatile local int*)&more = -l;
      if (i < n) y[i] = x[i];""",
    "exotic": """
      if (i >= n || __builtin_bitreverse32(n) == i + 1) return;  // Oclgrind lacks that instruction
      y[i] = x[i] + (MODE == 1 && i == n - 1 ? ((volatile global int*)x)[n + 40] & 0 : 0);""",
    "given": "if (i < n) y[i] = 2 * x[i];",
}
ROW_SUM = """
kernel void KERNEL(int m, int k, global const float* a, global float* y) {
  float sum = 0;
  for (int i = 0; i < k / U * U; i++) sum += a[get_global_id(0) * k + i];
  y[get_global_id(0)] = sum;
}"""
AREA = """
kernel void KERNEL(int w, int h, global const int* x, global int* y) {
  int i = get_global_id(1) * w + get_global_id(0);
  HOLD_UP((MODE == 0 && w * h == 4096 && i == 0) * 400000);
  y[i] = x[i] + (MODE ? (uchar)(w / 32 * (h / 32)) : w / 32 * (h / 32));
}"""
TUNED, ODD = {"n": 4096}, {"n": 1001}


def add(project, name, modes=(0, 1, 2), **spec):
    usual = {
        "parameters": {"MODE": [*modes]},
        "baseline": {"MODE": 0},
        "sizes": [TUNED],
        "global": "round_up(n, 16)",
        "arguments": {"x": {"count": "n"}, "y": {"count": "n"}},
    }
    project.add_kernel(name, f"{HOLD_UP}{START}{BODIES[name]}\n}}", **usual | spec)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """It has run twice: the second time without the size at which two configurations fail."""
    project = Project(tmp_path_factory.mktemp("faults"))
    for name in ("tail", "too_small", "narrow", "unbounded"):
        add(project, name, (0, 1, 2) if name == "tail" else (0, 1))
    add(project, "racy")
    add(project, "hidden", range(6))
    add(project, "exotic")
    np.save(project.folder / "kernels/x.npy", np.ones(4096, np.float32))
    given = {"x": {"count": "n", "fill": "x.npy"}, "y": {"count": "n"}}
    add(project, "given", (0, 1), arguments=given)
    project.write("kernels/sums.py", "def rows(a, m, k):\n    return a.reshape(m, k).sum(1)\n")
    project.add_kernel(
        "row_sum",
        ROW_SUM,
        parameters={"U": [4]},
        sizes=[{"m": 8, "k": 64}, {"m": 8, "k": 61}],
        local=1,
        arguments={"a": {"count": "m * k"}, "y": {"count": "m"}},
        reference="sums.py:rows",
        **{"global": "m"},
    )
    project.add_kernel(
        "area",
        HOLD_UP + AREA,
        parameters={"MODE": [0, 1]},
        sizes=[{"w": 64, "h": 64}],
        arguments={"x": {"count": "w * h"}, "y": {"count": "w * h"}},
        local=[1, 1],
        **{"global": ["w", "h"]},
    )
    for sizes in ([TUNED, ODD], [TUNED]):
        for name in ("once_wrong", "once_crashing"):
            add(project, name, (0, 1), sizes=sizes)
        project.checks_before = project.journal(record="Check")
        project.output = project.tunesmith("--cores", "2")
    corpus = project.folder / "results/corpus/mine.db"
    project.catalog = read_catalog(project.folder / DEFAULTS, [corpus])
    return project


def chosen(project, kernel, device=None, **size):
    choice = lookup(project.catalog[kernel], device or cpu_device(), size)
    return choice if isinstance(choice, str) else next(iter(choice.parameters.values()))


def served(project, kernel):
    """By MODE, for what is shortlisted at any level."""
    sql = "SELECT parameters ->> 'MODE', serves FROM defaults WHERE kernel = ?"
    return dict(project.query(sql, kernel, database=DEFAULTS))


def line_about(project, start):
    [line] = [line for line in project.output.splitlines() if line.lstrip().startswith(start)]
    return line


def test_a_dropped_tail_gets_a_rule_and_a_sound_configuration_serves_every_size(project):
    assert served(project, "tail") == {0: None, 1: "n % 16 == 0", 2: None}
    assert {chosen(project, "tail", n=n) for n in (1, 4095, 215039)} == {2}
    line = line_about(project, "Restricted: tail:")
    assert "MODE=1 fails at n=" in line
    assert "add the constraint `MODE != 1 or (n % 16 == 0)`" in line


def test_a_lower_bound_is_found_too(project):
    assert [chosen(project, "too_small", n=n) for n in (1, 31, 32, 33, 9999)] == [0, 0, 1, 1, 1]


def test_an_index_that_runs_out_far_beyond_the_tuned_size_is_found(project):
    assert [chosen(project, "narrow", n=n) for n in (4096, 8000, 65537, 10**6)] == [1, 1, 0, 0]


def test_a_fault_that_needs_two_large_sizes_is_found(project):
    sizes = ((64, 64), (200, 256), (512, 512), (3840, 2160), (256, 2000))
    assert [chosen(project, "area", w=w, h=h) for w, h in sizes] == [1, 1, 0, 0, 0]


def test_a_stray_read_at_ragged_sizes_is_kept_from_them(project):
    assert [chosen(project, "unbounded", n=n) for n in (4096, 48, 4095, 8)] == [1, 1, 0, 0]


@pytest.mark.parametrize("kernel", ["once_wrong", "once_crashing"])
def test_a_failure_outlives_its_size_on_any_device(project, kernel):
    stranger = cpu_device().model_copy(update={"type": "gpu", "vendor": "Other", "name": "New"})
    for device in (cpu_device(), stranger):
        assert [chosen(project, kernel, device, n=n) for n in (4096, 1001)] == [1, 0]


def test_what_a_device_hides_is_barred(project):
    assert served(project, "hidden") == {0: None, 5: None}
    sql = "SELECT parameters ->> 'MODE', reason FROM evidence WHERE kernel = 'hidden'"
    reasons = dict(project.query(sql))
    assert "outside a buffer" in reasons[3]
    assert "data race in local memory" in reasons[4]
    assert all("overrun" in reasons[mode] or "index beyond" in reasons[mode] for mode in (1, 2))
    assert project.winner("hidden") == {"MODE": 5}
    assert [*project.statuses("hidden").values()].count("ok") == 2


def test_a_finding_of_the_baseline_is_reported_and_only_a_new_one_bars(project):
    assert served(project, "racy") == {0: None, 2: None}
    assert "data race in local memory" in line_about(project, "Baseline: racy:")


def test_without_the_simulator_an_unmapped_page_catches_a_stray_read(project):
    assert served(project, "exotic") == {0: None, 2: None}
    sql = "SELECT DISTINCT simulated, simulation FROM evidence WHERE kernel = 'exotic'"
    [(simulated, remark)] = project.query(sql)
    assert not simulated
    assert "an unmapped page" in remark


def test_with_inputs_for_one_size_the_others_get_the_baseline(project):
    assert [chosen(project, "given", n=n) for n in (4096, 4112)] == [1, 0]


def test_where_the_baseline_is_wrong_the_launch_is_refused(project):
    answers = [chosen(project, "row_sum", m=m, k=k) for m, k in ((8, 61), (3, 1002), (3, 1000))]
    assert [isinstance(each, str) for each in answers] == [True, True, False]
    assert "k=61" in line_about(project, "Refused: row_sum:")
    assert "add the constraint `k % U == 0`" in line_about(project, "Restricted: row_sum:")


def test_no_check_is_repeated(project):
    checks = project.journal(record="Check")
    assert checks == project.checks_before
    on_device = [json.dumps(each) for each in checks if each["method"] == "device"]
    assert len(on_device) > 100
