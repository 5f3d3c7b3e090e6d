"""Kernels that try to fool or stop the tuner. One run of the workflow meets them all."""

import pytest
from projects import TUNING, Project

pytestmark = pytest.mark.slow  # over a minute on PoCL

# SLOW makes a configuration lose by far more than any noise, and changes no result.
PRELUDE = """
float slowly(float x) {
    volatile float kept = x;
    for (int round = 0; round < 20000; round++) kept = kept;
    return kept;
}
"""
MISCHIEF = """
kernel void KERNEL(global const float* x, global float* y, int n) {
    const int i = get_global_id(0);
    const float right = 2 * x[i];
#if MODE == 0
    y[i] = slowly(right);
#elif MODE == 1
    y[i] = right;
#elif MODE == 2
    if (i != n - 1) y[i] = right;
#elif MODE == 3
#elif MODE == 4
    y[i] = i == 7 ? NAN : right;
#elif MODE == 5
    y[i] = right * 1.001f;
#elif MODE == 6
    y[i] = right;
    if (i == 0) y[n] = right;
#elif MODE == 7
    y[i] = right;
    if (i == 0) y[-1] = right;
#elif MODE == 8
    y[i] = right;
    if (i == 0) y[n] = x[n];
#elif MODE == 9
    y[i] = no_such_name;
#elif MODE == 10
    y[i] = right;
    if (i == 0) ((global float*)x)[0] = 5;
#elif MODE == 11
    y[i] = right;
    while (((volatile global const float*)x)[i] < 2) {}
#elif MODE == 12
    y[i] = right;
    y[i + ((long)n << 32)] = right;
#elif MODE == 13
    y[i] = right;
    y[i + 1000000] = right;
#elif MODE == 14
    local float huge[1 << 24];
    huge[i * 4099] = right;
    barrier(CLK_LOCAL_MEM_FENCE);
    y[i] = huge[i * 4099 + n - 256];
#endif
}
"""
EXPECTED = {
    0: {"ok"},
    1: {"ok"},
    **{mode: {"wrong"} for mode in (2, 3, 4, 5, 10)},
    **{mode: {"out_of_bounds"} for mode in (6, 7, 8)},
    9: {"compile_error"},
    11: {"timeout"},
    12: {"crash"},
    13: {"crash"},
    14: {"launch_error", "crash"},
}
BUFFERS = {"x": {"count": "n"}, "y": {"count": "n"}}
ENDLESS_BUILD = (
    "#define A0\n"
    + "".join(f"#define A{n + 1} A{n} A{n} A{n} A{n}\n" for n in range(30))
    + """
kernel void KERNEL(global const float* x, global float* y) {
#if MODE == 1
    A30
#endif
    y[get_global_id(0)] = x[get_global_id(0)];
}
"""
)
TINY = """
kernel void KERNEL(global const float* x, global float* y) {
    const int i = get_global_id(0);
    const float right = i % 2 ? 1e-20f * x[i] : 1e3f * x[i];
    y[i] = MODE == 0 ? slowly(right) : MODE == 1 && i % 2 ? 0 : right;
}
"""
SPARSE = """
kernel void KERNEL(global const int* x, global int* y) {
    const int i = get_global_id(0);
    if (MODE == 0 || x[i] > 90) y[i] = x[i] > 90;
}
"""
REORDERED = """
kernel void KERNEL(global const float* x, global float* y, int n) {
    const int i = get_global_id(0);
    float sum = 0;
    for (int j = 0; j < n - (MODE == 2); j++) {
        const int k = MODE == 1 ? n - 1 - j : j;
        sum += x[k] * x[(k + i) % n] * (k % 2 ? 1 : -1);
    }
    y[i] = sum;
}
"""
IN_PLACE = """
kernel void KERNEL(global float* x) {
    const int i = get_global_id(0);
    if (x[i] < 2) x[i] = MODE ? 2 : slowly(2);
}
"""
SILENT = "kernel void KERNEL(global const float* x, global float* y) { if (MODE) y[0] = x[0]; }"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("faults"), tune={"seconds": 300})
    project.write(
        "kernels/answers.py",
        "def double(x):\n    return 2 * x\n\n\ndef triple(x):\n    return {'y': 3 * x}\n",
    )

    def add(name, code, modes, **spec):
        spec = {"parameters": {"MODE": list(modes)}, "arguments": BUFFERS} | spec
        project.add_kernel(name, PRELUDE + code, **spec)

    add("mischief", MISCHIEF, EXPECTED)
    add("judged", MISCHIEF, range(6), reference="answers.py:double")
    add("misjudged", MISCHIEF, range(2), reference="answers.py:triple")
    add("endless_build", ENDLESS_BUILD, range(2))
    add("tiny", TINY, range(3))
    add("sparse", SPARSE, range(2), arguments=BUFFERS | {"y": {"count": "n", "fill": "zeros"}})
    add("reordered", REORDERED, range(3), sizes=[{"n": 2048}])
    add("in_place", IN_PLACE, range(2), arguments={"x": {"count": "n"}})
    add("silent", SILENT, range(2))
    add("large", MISCHIEF, [1, 2, 4, 5, 6], sizes=[{"n": 1 << 21}], local=[256])
    project.output = project.run()
    return project


@pytest.mark.parametrize("mode", EXPECTED)
def test_each_fault_gets_its_status(project, mode):
    assert project.statuses("mischief")[mode] in EXPECTED[mode]


@pytest.mark.parametrize("kernel", ["judged", "large"])
def test_a_reference_or_a_check_on_the_device_gives_the_same_verdicts(project, kernel):
    statuses = project.statuses(kernel)
    assert len(statuses) >= 5
    assert all(status in EXPECTED[mode] for mode, status in statuses.items())


@pytest.mark.parametrize("kernel", ["mischief", "judged", "in_place"])
def test_the_right_configuration_wins(project, kernel):
    assert project.winner(kernel) == {"MODE": 1}


def test_a_failed_build_keeps_its_log(project):
    [(log,)] = project.query("SELECT detail FROM trials WHERE status = 'compile_error'")
    assert "no_such_name" in log


def test_a_build_that_hangs_times_out(project):
    assert project.statuses("endless_build") == {0: "ok", 1: "timeout"}


def test_tiny_values_count_beside_large_ones(project):
    assert project.statuses("tiny") == {0: "ok", 1: "wrong", 2: "ok"}
    assert project.winner("tiny") == {"MODE": 2}


def test_an_unwritten_output_fails_even_if_it_started_right(project):
    assert project.statuses("sparse") == {0: "ok", 1: "wrong"}


def test_another_order_of_summing_passes_and_a_dropped_term_does_not(project):
    assert project.statuses("reordered") == {0: "ok", 1: "ok", 2: "wrong"}


def test_an_in_place_kernel_does_its_work_in_every_run(project):
    [(best, baseline)] = project.query(
        "SELECT time_ms, baseline_ms FROM best WHERE kernel = 'in_place'"
    )
    assert baseline > 10 * best


def test_an_unsound_baseline_is_reported_and_gets_no_entry(project):
    verdicts = dict(project.query("SELECT kernel, verdict FROM skipped"))
    assert verdicts == {"misjudged": "wrong", "silent": "no_output"}
    sql = "SELECT DISTINCT kernel FROM defaults"
    assert not {name for (name,) in project.query(sql, database="results/defaults.db")} & {
        *verdicts
    }
    assert "Not tuned: misjudged" in project.output


def test_no_failure_becomes_a_default(project):
    sql = """SELECT DISTINCT status FROM defaults JOIN trials USING (version, size, parameters)"""
    assert project.query(sql, database="results/defaults.db") == [("ok",)]


def test_nothing_is_tried_again_on_resume(project):
    launches, trials = project.journal(record="Launching"), project.query("SELECT * FROM trials")
    project.run("--force", TUNING)
    assert project.journal(record="Launching") == launches
    assert project.query("SELECT * FROM trials") == trials
