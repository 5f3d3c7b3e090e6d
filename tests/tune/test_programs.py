"""The forms in which configurations are built during a search."""

import asyncio

import pytest
from running.measuring import cpu_slot, problem_of

from tunesmith.outcomes import Outcome
from tunesmith.settings.tuning import TuneSettings
from tunesmith.tuning.building.compiling import CompilePool
from tunesmith.tuning.building.programs import compilation_of, with_static_helpers
from tunesmith.tuning.cases import cases_of
from tunesmith.tuning.processes.cpu_exclusion import CpuExclusion
from tunesmith.tuning.processes.driver_server import compilers_for, start_driver_server

KERNEL = """
kernel void k(global int* out) {
    if (MODE) out[0] = twice(1); else store(out);
#if MODE == 3
#error three
#endif
}"""
HELPERS = """
int twice(int x);  // int twice(x)
static int one(void) { return 1; }
int twice(int x) { return one() + x; }
void store(global int* out) { out[0] = twice(2); }
"""


def problem_with(helpers):
    spec = {"parameters": {"MODE": range(4)}, "arguments": {"out": {"count": 1}}}
    return problem_of(helpers + KERNEL, **spec)


def test_only_the_declarations_of_helpers_become_static():
    problem = problem_with(HELPERS)
    quick = with_static_helpers(problem, compilation_of(problem, {"MODE": 1}, {"n": 64}))
    assert quick.alone.source.count("int static twice(int x)") == 2
    assert quick.alone.source.count("void static store(") == 1
    assert quick.alone.source.count("static") == 4


@pytest.mark.parametrize("helpers", [HELPERS, HELPERS.replace("int twice(", "extern int twice(")])
def test_a_configuration_fails_only_if_it_fails_as_it_is(tmp_path, helpers):
    slot = cpu_slot()
    [case] = cases_of(problem_with(helpers), TuneSettings(), slot.device, tmp_path)

    async def build(server):
        like_a_gpu = CpuExclusion(alternate=False)
        pool = CompilePool(compilers_for(server, slot, 1), like_a_gpu, rehearses=False)
        hasty = await pool.build(case, [{"MODE": 4}], hasty=True)
        assert not isinstance(hasty[0], Outcome)
        again = await pool.build_alone(case, {"MODE": 4})
        assert (again.program is hasty[0].program) == ("extern" in helpers)
        pool = CompilePool(pool.workers, like_a_gpu, rehearses=False)
        together = await pool.build(case, [{"MODE": 0}, {"MODE": 1}])
        apart = await pool.build(case, [{"MODE": 2}, {"MODE": 3}])
        return [*together, *apart, await pool.build_alone(case, {"MODE": 1})]

    with start_driver_server() as server:
        *searched, shipped = asyncio.run(build(server))
    assert [isinstance(each, Outcome) for each in searched] == [False, False, False, True]
    assert "three" in searched[3].detail
    assert bool(searched[1].suffix) != ("extern" in helpers)
    assert not shipped.suffix
