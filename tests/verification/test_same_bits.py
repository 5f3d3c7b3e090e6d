"""Recorded launches under the real engine: what is served, and on which comparisons that rests.

Each kernel's baseline is held up at the recorded size, so that every other configuration gains.
"""

import asyncio
import json

import numpy as np
import pytest
from projects import HOLD_UP, cpu_device
from running.measuring import cpu_slot, problem_of

from tunesmith.digests import canonical_json, digest
from tunesmith.settings.tuning import TuneSettings
from tunesmith.specs.recorded import Recorded
from tunesmith.storage.journal import Check, Journal
from tunesmith.tuning.building.own_texts import OwnTexts
from tunesmith.tuning.cases import cases_of
from tunesmith.tuning.engine import tune_cases
from tunesmith.tuning.processes.device_workers import workers_for
from tunesmith.tuning.processes.driver_server import start_driver_server
from tunesmith.tuning.verification import probes
from tunesmith.tuning.verification.rules import admits

N = 256
RECORDED = {"global_x": N, "group_x": 16, "n": N, "count": 12}
# The work-group stands in for a form's own way to go wrong, or to round.
KERNEL = """
kernel void k(global const {type}* x, global {type}* y, int n, int count) {{
    const int i = get_global_id(0), is_form = get_local_size(0) != 16;
    if (i >= n) return;
    HOLD_UP((i == 0) * ({delay}) * 300000);
    {type} s = x[i];
    {body}
    y[i] = s;
}}"""
BODIES = {
    "sound": "for (int k = 0; k < count; k++) s = max(s, x[k]);",
    "ragged": "if (is_form && i >= n / 8 * 8) s = 0;",
    "on_large_data": "if (is_form && s > 20) s = 20;",
    "thin": "s = -s;",
    "unreached": "if (s < -500) s = erf(s);",
    "unsteady": "s = erf(s / 2); if (is_form && n % 32) s = nextafter(s, 0);",
    "steady": "if (s < -5) s = floor(s);",
    "blank": "if (is_form) s = x[i / 2];",
}
DELAYS = {"thin": "is_form ? get_global_size(0) < 40 : get_global_size(0) >= 40"}


def recorded_problem(folder, name):
    real = "int" if name == "blank" else "float"
    code = HOLD_UP + KERNEL.format(type=real, body=BODIES[name], delay=DELAYS.get(name, "!is_form"))
    problem = problem_of(
        code,
        sizes=[RECORDED],
        parameters={"LOCAL_X": [0, 8]},
        local="LOCAL_X if LOCAL_X else group_x",
        **{"global": "global_x"},
    )
    values = np.random.default_rng(0).uniform(0.5, 1, N).astype(f"{real}32")
    (folder / "data").mkdir(exist_ok=True)
    values.tofile(folder / "data" / real)
    scalars = [{"value": np.int32(RECORDED[each]).tobytes().hex()} for each in ("n", "count")]
    launch = {
        "size": RECORDED,
        "allocations": [{"size": 4 * N, "contents": real}] * 2,
        "arguments": [*({"allocation": each, "size": 4 * N} for each in (0, 1)), *scalars],
    }
    recorded = Recorded(folder=str(folder), programs=(), launches=[launch])
    return problem.amended(recorded=recorded).model_copy(update={"name": name})


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    """The journal already says that this driver rounds `erf` differently between forms."""
    folder = tmp_path_factory.mktemp("same_bits")
    known = Journal(folder / "@rounding", digest([probes.METHOD, ""]), cpu_device())
    known.append(Check("{}", canonical_json({"name": "erf", "type": "float"}), "device", "wrong"))
    known.close()
    settings, cases = TuneSettings(seconds=5), {}
    for name in BODIES:
        [cases[name]] = cases_of(recorded_problem(folder, name), settings, cpu_device(), folder)

    async def tune(server):
        async with workers_for(server, cpu_slot(), 2) as workers:
            await tune_cases([*cases.values()], workers, bar_options={"disable": True})

    with start_driver_server() as server, pytest.MonkeyPatch.context() as patch:
        patch.setattr(OwnTexts, "of", lambda *_: [])  # no program was recorded
        asyncio.run(tune(server))
    cases["probed"] = [json.loads(each.parameters)["name"] for each in known.records()]
    return cases


FORM = canonical_json({"LOCAL_X": 8})


def serves(case, n, **changes):
    size = RECORDED | {"global_x": -(-n // 16) * 16, "n": n} | changes
    return admits(case.history.checks.serves(FORM), size)


def test_a_form_that_passes_every_comparison_serves_other_sizes(cases):
    assert serves(cases["sound"], 1001, count=500)
    assert serves(cases["steady"], 1001, group_x=0)


def test_a_form_that_differs_on_a_ragged_grid_serves_only_the_recorded_one(cases):
    assert [serves(cases["ragged"], n) for n in (N, N - 1, 1001)] == [True, False, False]


def test_a_form_that_differs_on_rescaled_data_is_barred(cases):
    assert not serves(cases["on_large_data"], N)
    assert "on large data" in cases["on_large_data"].history.checks.bar(FORM).detail


def test_a_form_is_not_served_where_it_loses(cases):
    assert [serves(cases["thin"], n) for n in (16, 32, N, 9999)] == [False, False, True, True]


def test_a_kernel_whose_unsteady_operation_no_check_reaches_keeps_its_launch(cases):
    unfit = cases["unreached"].unfit
    assert unfit.verdict == "rounds_differently"
    assert "no check reached `erf(s)`" in unfit.reason
    assert not cases["unreached"].history.trials


def test_an_unsteady_operation_confines_a_form_to_what_was_compared(cases):
    case = cases["unsteady"]
    assert [serves(case, n) for n in (N, N + 64, N + 16, N + 1)] == [True, True, False, False]
    assert not serves(case, N, group_x=32)
    assert "`tolerance`" in case.history.checks.evidence[FORM].reason


def test_equal_results_on_zeros_are_no_evidence(cases):
    trial = cases["blank"].history.trials[FORM]
    assert (trial.status, trial.detail.endswith("on random data")) == ("wrong", True)


def test_each_operation_is_probed_once(cases):
    assert sorted(cases["probed"]) == ["division", "erf"]
