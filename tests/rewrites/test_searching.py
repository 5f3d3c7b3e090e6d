"""Which rewrites a recorded kernel gets, how they are searched, and how the winner is shown."""

import json
import math

import pytest
from rewrites.written_specs import offered

from tunesmith.errors import TunesmithError
from tunesmith.rewrites import assumptions, describe, file_stem, search_for, text_of
from tunesmith.rewrites.showing import write_rewrites
from tunesmith.settings.tuning import TuneSettings
from tunesmith.specs import rewriting as rw
from tunesmith.specs.bindings import extents_of
from tunesmith.specs.kernel import Kernel
from tunesmith.specs.recorded import Recorded
from tunesmith.specs.space import Space
from tunesmith.storage.databases import write_database
from tunesmith.storage.results import RESULTS
from tunesmith.tuning.workload import settings_for, workload_from

CODE = """kernel void k(global float* a, global float* b, int n, int step) {
    int i = get_global_id(0);
    for (int j = 0; j < n; j++) b[i] += a[j * n + i + step] / 3.0f;
}"""
SIZE = {"global_x": 1024, "group_x": 32, "n": 512, "step": 5}


def recorded_kernel(share=1.0, device_ms=1.0, b_at=(1, 0), steady=("global_x", "group_x", "n")):
    arguments = [
        {"allocation": 0, "size": 4096},
        {"allocation": b_at[0], "offset": b_at[1], "size": 4096},
        {"value": "00020000"},
        {"value": "05000000"},
    ]
    launch = {"size": SIZE, "arguments": arguments, "share": share, "device_ms": device_ms}
    recorded = Recorded(folder="app", programs=["key"], launches=[launch], steady=steady)
    keys = {"sizes": [SIZE], "global": "global_x", "local": "group_x", "rewrites": False}
    plain = offered(CODE, recorded=recorded, **keys)
    fields = {name: getattr(plain, name) for name in Kernel.model_fields}
    spec = plain.spec.model_copy(update={"rewrites": None})
    return Kernel(**fields | {"spec": spec, "variant": str(share)})


def problem_of(settings=None, **keys):
    return workload_from([recorded_kernel(**keys)], TuneSettings(**settings or {})).problems[0]


def searched(problem, time_of, budget=1000):
    """Each trial's parameters and time, in order."""
    space = Space(problem.spec.parameters, problem.spec.constraints, SIZE)
    search, trials = search_for(problem, space, SIZE), []

    def measure(configurations):
        for each in configurations:
            assert each in space
            trials.append((space.parameters_of(each), time_of(space.parameters_of(each))))
            search.observe(each, trials[-1][1])
        return configurations

    measure([space.configuration_of(problem.spec.baseline)])
    while len(trials) < budget and measure(search.propose(4)):
        pass
    measure(search.closing())
    return trials


def modelled_ms(chosen):
    distance = abs(math.log2(chosen[rw.UNROLL] / 16)) + abs(
        math.log2((chosen["LOCAL_X"] or 32) / 8)
    )
    losses = (
        2 * (not chosen[rw.REGISTERS]) + (not chosen[rw.CONSTANTS]) + (chosen[rw.ITEMS[0]] != 2)
    )
    return 1 + 0.2 * distance + losses + 0.1 * (not chosen[rw.PREFETCH])


def test_the_baseline_is_the_program_s_own_launch():
    problem = problem_of()
    assert extents_of(problem.launches[0], SIZE | problem.spec.baseline) == ((1024,), (32,))
    assert describe(problem.spec.baseline, recorded=True) == "work-group: the program's own"


def test_only_steady_scalars_are_built_in():
    problem = problem_of()
    chosen = problem.spec.baseline | {rw.CONSTANTS: 1}
    assert "a[j * 512 + i + step]" in text_of(problem, chosen, SIZE)
    assert assumptions(problem, chosen, SIZE).scalars == {2: "00020000"}


@pytest.mark.parametrize(("b_at", "is_offered"), [((0, 0), 0), ((0, 4092), 0), ((0, 4096), 1)])
def test_buffers_that_overlapped_are_not_restricted(b_at, is_offered):
    assert (rw.RESTRICT in problem_of(b_at=b_at).spec.parameters) == is_offered


def test_the_config_turns_rewrites_off_and_gives_a_tolerance():
    assert problem_of({"rewrites": False}).spec.parameters.keys() == {*rw.WORK_GROUP}
    assert problem_of({"rewrites": False, "kernels": {"k": {"rewrites": True}}}).spec.rewriting
    assert rw.RELAXED not in problem_of().spec.parameters
    assert rw.RELAXED in problem_of({"tolerance": {"relative": 1e-4}}).spec.parameters
    with pytest.raises(TunesmithError, match=r"tune\.kernels\.k\.sizes"):
        problem_of({"kernels": {"k": {"sizes": [SIZE]}}})


def test_the_budget_follows_the_share_of_device_time():
    settings = TuneSettings()
    kernels = [recorded_kernel(share, device_ms=0) for share in (0.74, 0.25, 0.01)]
    workload = workload_from(kernels, settings)
    [_, quarter], [(kernel, unfit)] = workload.problems, workload.left_out
    assert (kernel, unfit.verdict) == (kernels[2], "minor")
    *_, least = workload_from(kernels, TuneSettings(kernels={"k": {"rewrites": True}})).problems
    budget = settings_for(quarter, settings, SIZE)
    assert (budget.seconds, budget.evaluations) == (5, 100)
    assert settings_for(least, settings, SIZE).seconds == 0.5
    assert quarter.spec.rewriting


def test_quick_kernels_matter_beside_one_whose_loop_can_be_spread():
    slow, quick = recorded_kernel(0.995), recorded_kernel(0.005)
    spread = slow.model_copy(update={"code": CODE.replace("b[i] +=", "b[i * n + j] =")})
    for first, count in ((slow, 1), (spread, 2)):
        assert len(workload_from([first, quick], TuneSettings()).problems) == count


def test_the_search_finds_the_best_and_one_without_constants():
    trials = searched(problem_of(), modelled_ms)
    assert min(time for _, time in trials) == 1
    assert min(time for chosen, time in trials if not chosen[rw.CONSTANTS]) == 2
    assert len({json.dumps(chosen) for chosen, _ in trials}) == len(trials) < 150


def test_no_step_is_taken_before_the_openings_have_shown_something():
    problem = problem_of()
    space = Space(problem.spec.parameters, problem.spec.constraints, SIZE)
    search = search_for(problem, space, SIZE)
    search.observe(space.configuration_of(problem.spec.baseline), 9)
    openings = search.propose(99)
    assert 8 < len(openings) < 20 and not search.propose(1)
    for each in openings:
        search.observe(each, 5)
    assert search.propose(1)


def test_where_the_grid_changes_every_proposal_fits_all_the_program_s_launches():
    problem = problem_of(steady=["group_x"])
    for chosen, _ in searched(problem, lambda chosen: 1 / (chosen["LOCAL_X"] or 32)):
        assert all(
            each.holds(SIZE | chosen | {"global_x": 96}) for each in problem.spec.constraints
        )


def test_a_few_parameters_of_the_kernel_s_own_are_searched_too():
    own = {"parameters": {"G": [8, 16, 32], "T": ["a", "b"]}, "baseline": {"G": 8, "T": "a"}}
    problem = offered(CODE, sizes=[SIZE], local="G", **own, **{"global": "round_up(n, G)"})
    trials = searched(problem, lambda c: 9 - c[rw.RESTRICT] - c["G"] / 16 - (c["T"] == "b"))
    assert min(time for _, time in trials) == 5


def test_a_slow_launch_starts_with_only_hopeful_forms():
    trials = searched(problem_of(device_ms=1000), modelled_ms)
    assert all(chosen[rw.REGISTERS] and chosen[rw.PREFETCH] for chosen, _ in trials[1:20])


def test_the_winner_is_shown_with_its_assumptions_and_gains(tmp_path):
    problem = problem_of()
    trials = searched(problem, modelled_ms)
    winner, best_ms = min(trials, key=lambda trial: trial[1])
    device, size = "../a\ncard\\", json.dumps(SIZE)
    with write_database(tmp_path / "defaults.db", RESULTS) as database:
        database.execute(
            "INSERT INTO kernels (version, variant, origin, problem) VALUES ('v', '', 'k.cl', ?)",
            [problem.model_dump_json(by_alias=True)],
        )
        columns = (
            "(kernel, version, device, size, parameters, time_ms) VALUES ('k', 'v', ?, ?, ?, ?)"
        )
        rows = [(device, size, json.dumps(chosen), time) for chosen, time in trials]
        database.conn.executemany(f"INSERT INTO trials {columns}", rows)
        database.execute(f"INSERT INTO best {columns}", (device, size, json.dumps(winner), best_ms))
    write_rewrites(tmp_path / "defaults.db", tmp_path / "rewrites")
    stem = tmp_path / "rewrites" / file_stem("k", "", "v", size, device)
    assert stem.parent.parent == tmp_path / "rewrites"
    notes, _, text = stem.with_suffix(".cl").read_text().partition("\n\n")
    assert text == text_of(problem, winner, SIZE)
    assert all(line.startswith("//") and line[-1] != "\\" for line in notes.splitlines())
    for expected in ("a and b do not overlap", "n = 512", "registers: 3 ms -> 1 ms, 3.00x\n"):
        assert expected in notes
    assert "not measured" not in notes
    assert "\n+    const global float * restrict a," in stem.with_suffix(".diff").read_text()


def test_a_slow_kernel_retreats_where_the_hopeful_forms_change_its_bits():
    def time_of(chosen):
        return None if chosen[rw.CONSTANTS] else 400 / (1 + 3 * chosen[rw.RESTRICT])

    trials = searched(problem_of(device_ms=400), time_of)
    assert 100 in [time for _, time in trials[:8]]


@pytest.mark.parametrize("budget", [4, 1000])
def test_a_form_for_any_grid_is_measured_however_short_the_search(budget):
    problem = problem_of()
    other = SIZE | {"global_x": 1000, "group_x": 10}
    fitting = [
        time
        for chosen, time in searched(problem, modelled_ms, budget)
        if not chosen[rw.CONSTANTS] and chosen[rw.PAD]
        if all(each.holds(other | chosen) for each in problem.spec.constraints)
    ]
    assert min(fitting) <= (2 if budget > 4 else 4)
