"""A kernel is tuned only if, extracted, it gives what the program's own text gives."""

import asyncio
import sys
from unittest.mock import AsyncMock, Mock

import pytest
from projects import Project

from tunesmith.outcomes import Outcome, Unfit
from tunesmith.tuning.building.programs import Program
from tunesmith.tuning.processes.cpu_exclusion import CpuExclusion
from tunesmith.tuning.processes.device_workers import DeviceWorkers

PROGRAM = r'''
import numpy as np, pyopencl as cl
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
program = cl.Program(context, """
int unused(void) {
    return 0;
}
kernel void line(global int* out) { out[get_global_id(0)] += __LINE__; }
kernel void quoted(global int* out) { out[get_global_id(0)] += SUM; }
""").build([r"-DSEP='\n'", '-DSUM="1 + 2"'])
for kernel in (program.line, program.quoted):
    out = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.arange(4096, dtype=np.int32))
    kernel(queue, (4096,), None, out).wait()
'''


def test_a_kernel_that_extraction_changes_is_left_alone(tmp_path):
    tune = {"evaluations": 2, "kernels": {"line": {}, "quoted": {}}}  # however small their share
    project = Project(tmp_path, sources={"mine": {"path": "recordings"}}, tune=tune)
    project.write("app.py", PROGRAM)
    project.tunesmith("record", "--", sys.executable, "app.py")
    printed = project.tunesmith("--cores", "2", "results/tuning/cpu/mine.db")
    assert project.query("SELECT DISTINCT kernel FROM best") == [("quoted",)], printed
    [refusal] = project.journal("line", "Refusal")
    assert refusal["verdict"] == "unfaithful"


@pytest.mark.parametrize(
    ("statuses", "verdict"),
    [(["wrong"] * 5, "unfaithful"), (["wrong", "wrong", "ok"], "non_deterministic")],
)
def test_a_kernel_that_varies_by_chance_is_not_blamed_on_extraction(statuses, verdict):
    pool = Mock(rehearses=False)
    pool.build_own_texts.return_value = [asyncio.sleep(0, Mock(Program))]
    measurer = AsyncMock(
        **{"prepare.return_value": "warm", "run.side_effect": map(Outcome, statuses)}
    )
    workers = DeviceWorkers(None, None, 1, pool, measurer, CpuExclusion(alternate=True))
    with pytest.raises(Unfit) as raised:
        asyncio.run(workers.prepare(Mock(**{"settings.seconds": 1}), Mock()))
    assert raised.value.verdict == verdict
