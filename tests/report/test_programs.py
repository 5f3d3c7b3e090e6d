"""What the page says of a recorded program: its time, its comparison and its replacements."""

import pytest
from defaults.results_files import gpu, problem
from report.runs import HOSTILE, altered, compared, profile, recorded_run, report_of, tuned

from tunesmith.interposer.tuned_library import LIBRARY
from tunesmith.specs.replacement import REPLACEMENT, Replacement

TIMES = "\N{MULTIPLICATION SIGN}"


def bars(page):
    return [attrs["aria-label"] for _, attrs in page.tags if attrs.get("role") == "img"]


@pytest.mark.parametrize(("waiting", "left"), [(0.1, "60.0 ms"), (0.03, "10.0 ms")])
def test_the_estimate_shortens_only_the_wait_for_kernels(tmp_path, waiting, left):
    # The kernel's 60 ms become 20, but a program may wait for only a part of them.
    before, after = bars(recorded_run(tmp_path, profile(building=0.2, waiting=waiting)))
    assert before.startswith("recorded:") and after.startswith("estimate:")
    assert "building 200 ms" in after and f"waiting for kernels {left}" in after


def test_another_devices_gains_give_no_estimate(tmp_path):
    page = recorded_run(tmp_path, profile(waiting=0.1), recorded_on="B")
    assert len(bars(page)) == 1
    assert page.text("summary").startswith("app: 100 ms as recorded")


def test_a_comparison_takes_the_place_of_the_estimate(tmp_path):
    compared(tmp_path)
    page = recorded_run(tmp_path, profile(waiting=0.1))
    assert page.text("summary").startswith(f"app: 2.00{TIMES} as fast 2.00 s → 1.00 s same results")
    plain, tuned_bar = bars(page)
    assert "building 1.50 s" in plain and "building 300 ms" in tuned_bar
    assert f"| scale 30 29 60.0 ms 30.0 ms 2.00{TIMES} 3.00{TIMES}" in page.text("compared")


def test_changed_results_come_first_among_the_next_steps(tmp_path):
    compared(tmp_path, verdict="changed", differing_runs=2, differing_kernels=[HOSTILE])
    page = recorded_run(tmp_path, profile(waiting=0.1))
    assert "results differed" in page.text("summary")
    assert page.text("next").startswith("What to do next app : tuning changed its results")
    assert f"The first kernel that differs is {HOSTILE}" in page.text("compared")


def test_a_comparison_of_another_library_is_marked(tmp_path):
    compared(tmp_path)
    (tmp_path / LIBRARY).write_text("another")
    page = recorded_run(tmp_path, profile(waiting=0.1))
    assert "tuned anew since" in page.text("summary")
    assert "has changed since this comparison" in page.text("compared")


def test_each_saving_on_the_host_has_its_times_and_says_whether_it_is_on(tmp_path):
    path = altered(
        tuned(tmp_path / "a.db", gpu("A"), {1: 9.0, 2: 3.0}, 2),
        """INSERT INTO savings VALUES ('a', 'v', 'builds', 'builds=1', 80, 2, 'P', 'A'),
                                      ('a', 'v', 'transfers', '', 10, 12.5, 'P', 'A')""",
    )
    text = report_of(tmp_path, [path]).text("savings")
    assert f"| a Caching builds on 80.0 ms 2.00 ms 40.0{TIMES}" in text
    assert f"| a Transfers through pinned memory off 10.0 ms 12.5 ms 0.800{TIMES}" in text


def test_each_replacement_has_its_outcome_gains_and_conditions(tmp_path):
    names = ("fast.cl", "slow.cl", "bad.cl", "untried.cl")
    offered = [Replacement(name=name, code="", finite=name == "fast.cl") for name in names]
    fast, slow, bad, _ = labels = [each.label for each in offered]
    parameters = {"W": [1, 2], REPLACEMENT: [0, *labels]}
    kernel = problem(parameters=parameters, baseline={"W": 1, REPLACEMENT: 0}, replacements=offered)
    times = {(1, 0): 8.0, (2, 0): 4.0, (1, fast): 1.0, (1, slow): 5.0, (1, bad): "wrong"}
    path = tuned(tmp_path / "a.db", gpu("A"), times, (1, fast), kernel, detail="y[3] differs")
    rows = report_of(tmp_path, [path]).text("replacements").split(" | ")[2:]
    assert rows[:3] == [
        f"scale fast.cl a used if inputs are finite 8.00{TIMES} 4.00{TIMES} "
        "It wins at 1 of 1 size.",
        f"scale slow.cl a not used 1.60{TIMES} 0.800{TIMES} Another choice won.",
        "scale bad.cl a rejected y[3] differs",
    ]
    assert rows[3].startswith("scale untried.cl not measured")
