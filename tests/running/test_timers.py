"""Times are real, whatever a driver's timer says."""

import json
from ctypes.util import find_library

import pytest
from projects import TUNING, Project

from tunesmith.tuning.running.timers import Timer, Timing

MS = 1_000_000
WORK = """
kernel void KERNEL(global const float* x, global float* y) {
    uint fixed = as_uint(x[get_global_id(0)]);
    for (int round = 0; round < (MODE ? 32 : 60000); round++) fixed = fixed * fixed * 2;
    y[get_global_id(0)] = x[get_global_id(0)] + fixed;
}
"""


@pytest.mark.parametrize(
    ("reading", "lies"),
    [
        (lambda start, end: (start + MS, end), False),
        (lambda start, end: (end - 5000, end), True),  # it times the wait's last moment
        (lambda start, end: (2, 3), True),
        (lambda start, end: (start // 42, end // 42), True),  # ticks, not nanoseconds
        (lambda start, end: (start * 3, end * 3), True),
    ],
)
def test_a_timer_is_trusted_only_if_it_agrees_with_the_wall_clock(reading, lies):
    starts = range(0, 2000 * MS, 50 * MS)
    runs = (Timing((at, at + 20 * MS), (reading(at, at + 20 * MS),)) for at in starts)
    timer = Timer(uses_wall_clock=None)
    timer.check(next(runs), next(runs), runs.__next__)
    assert timer.milliseconds(next(runs)) == (20 if lies else 19)


def test_a_busy_machine_does_not_discredit_a_timer():
    spans = [(0, 900), (1000, 1040), (2000, 2070), (3000, 3030), (4000, 4001)]
    runs = (Timing((a * MS, b * MS), ((b * MS - 9000, b * MS),)) for a, b in spans)
    timer = Timer(uses_wall_clock=None)
    timer.check(next(runs), next(runs), runs.__next__)
    assert timer.uses_wall_clock is False


@pytest.mark.slow
@pytest.mark.skipif(not find_library("RusticlOpenCL"), reason="needs Mesa's rusticl")
def test_rusticl_gives_real_times(tmp_path):
    """Some versions time nothing, and others compile within a kernel's first launch."""
    project = Project(tmp_path, devices={"cpu": {"match": "rusticl"}})
    arguments = {"x": {"count": "n"}, "y": {"count": "n"}}
    project.add_kernel(
        "work",
        WORK,
        parameters={"MODE": [0, 1]},
        arguments=arguments,
        bytes="8 * n",
        sizes=[{"n": 1024}],
    )
    (tmp_path / "vendors").mkdir()
    project.write("vendors/rusticl.icd", find_library("RusticlOpenCL"))
    mesa = {
        "OCL_ICD_VENDORS": str(tmp_path / "vendors"),
        "LP_CL": "1",
        "RUSTICL_ENABLE": "llvmpipe",
    }
    project.run(TUNING, environment=mesa)
    [(winner, gbps)] = project.query("SELECT parameters, gbps FROM best")
    assert json.loads(winner) == {"MODE": 1}
    assert gbps < 100
