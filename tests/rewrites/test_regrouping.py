"""Other work-groups for a recorded kernel with barriers, run on the CPU device."""

import numpy as np
import pytest
from running.conftest import device, server
from running.measuring import problem_of

from tunesmith.rewrites import assumptions, offer, search_for, text_of
from tunesmith.specs import rewriting as rw
from tunesmith.specs.bindings import extents_of
from tunesmith.specs.recorded import Recorded
from tunesmith.specs.space import Space

__all__ = ["device", "server"]

SIZE = {"global_x": 512, "group_x": 64, "width": 300, "radius": 2}
WINDOW = """kernel void k(global int* in, global int* out, int width, int radius, local int* row) {{
    const int x = get_global_id(0), at = get_local_id(0), side = get_local_size(0);
    {declaration}
    for (int i = at; i < side + 2 * radius; i += side)
        row[i] = in[clamp(x - at - radius + i, 0, width - 1)];
    barrier(CLK_LOCAL_MEM_FENCE);
    if ({guard}) return;
    int sum = 0;
    for (int i = 0; i <= 2 * radius; i++) sum += row[at + i];
    {store} = sum;
}}"""


@pytest.fixture
def recorded(tmp_path):
    def make(declaration="", guard="x >= width", store="out[x]", size=SIZE):
        (tmp_path / "data").mkdir(exist_ok=True)
        np.random.default_rng(0).integers(0, 999, 512, np.int32).tofile(tmp_path / "data/0")
        arguments = [{"allocation": index, "size": 2048} for index in range(2)]
        arguments += [{"value": np.int32(size[n]).tobytes().hex()} for n in ("width", "radius")]
        launch = {
            "size": size,
            "allocations": [{"size": 2048, "contents": "0"}] * 2,
            "arguments": [*arguments, {"local_bytes": 4 * (size["group_x"] + 2 * size["radius"])}],
        }
        launches = Recorded(folder=str(tmp_path), programs=(), launches=[launch], steady=[*size])
        code = WINDOW.format(declaration=declaration, guard=guard, store=store)
        keys = {"sizes": [size], "global": "global_x", "local": "group_x"}
        return offer(problem_of(code, tmp_path, **keys).amended(recorded=launches))

    return make


def regrouped(problem, side):
    return problem.spec.baseline | {rw.REGROUP: 1, "LOCAL_X": side, "LOCAL_Y": 1, "LOCAL_Z": 1}


def is_valid(problem, chosen, size=SIZE):
    return all(each.holds(size | chosen) for each in problem.spec.constraints)


@pytest.mark.parametrize(("side", "extent"), [(16, 304), (128, 384)])
def test_other_groups_give_the_same_and_idle_ones_are_left_out(device, recorded, side, extent):
    problem = recorded()
    chosen = regrouped(problem, side)
    assert is_valid(problem, chosen) and not is_valid(problem, chosen | {rw.REGROUP: 0})
    assert extents_of(problem.launches[0], SIZE | chosen) == ((extent,), (side,))
    assert ("row_memory[544]" in text_of(problem, chosen, SIZE)) == (side > 64)
    assert (device.outputs(problem, **chosen)["out"] == device.outputs(problem)["out"]).all()


def test_it_assumes_every_integer_but_the_extents(recorded):
    problem = recorded()
    assumed = assumptions(problem, regrouped(problem, 16), SIZE)
    assert assumed.sizes == {"group_x": 64, "radius": 2} and assumed.no_offset
    wider = SIZE | {"width": 1000, "global_x": 1024}
    assert extents_of(problem.launches[0], wider | regrouped(problem, 16))[0] == (1008,)
    assert not is_valid(problem, regrouped(problem, 16), SIZE | {"width": -1})


@pytest.mark.parametrize("guard", ["x > width", "x >= width && radius", "(short)x >= width"])
def test_the_grid_stays_whole_unless_a_guard_stops_every_store(recorded, guard):
    problem = recorded(guard=guard)
    assert extents_of(problem.launches[0], SIZE | regrouped(problem, 16))[0] == (512,)


def test_a_group_is_tried_only_where_two_of_them_have_work(recorded):
    problem = recorded()
    assert is_valid(problem, regrouped(problem, 128))
    assert not is_valid(problem, regrouped(problem, 256))


def test_a_group_does_not_outgrow_an_array_of_the_kernel_s_own(recorded):
    problem = recorded(declaration="local int own[64]; own[at] = 0;")
    assert is_valid(problem, regrouped(problem, 32))
    assert not is_valid(problem, regrouped(problem, 128))


@pytest.mark.parametrize(
    "keys",
    [
        {"store": "out[get_group_id(0)]"},
        {"store": "if (at == 0) out[x]"},
        {"guard": "at > 0"},
        {"declaration": "atomic_inc(in);"},
        {"declaration": "radius = min(radius, (int)get_num_groups(0));"},
    ],
)
def test_groups_stay_where_they_decide_what_is_stored(recorded, keys):
    assert not recorded(**keys).spec.parameters.keys() & {rw.REGROUP, *rw.WORK_GROUP}


def test_the_search_tries_other_groups_and_a_fixed_one_without_constants(recorded):
    problem = recorded()
    space = Space(problem.spec.parameters, problem.spec.constraints, SIZE)
    openings = [*map(space.parameters_of, search_for(problem, space, SIZE).propose(9))]
    assert {each["LOCAL_X"] for each in openings} >= {0, 16, 128}
    fixed = [each for each in openings if each[rw.FIXED_GROUP] and not each[rw.CONSTANTS]]
    assert assumptions(problem, fixed[0], SIZE).sizes == {"group_x": 64}
