import math
import re

import pytest
from defaults.results_files import gpu, problem, shortlist, tuning_database
from jinja2 import Environment, PackageLoader
from report.runs import HOSTILE, altered, hostile_run, report_of, tuned

from tunesmith.report import failures, gains, studies
from tunesmith.specs.problem import Problem
from tunesmith.specs.recorded import Recorded, RecordedLaunch
from tunesmith.specs.rewriting import WORK_GROUP

TIMES, DASH = "\N{MULTIPLICATION SIGN}", "\N{EN DASH}"


def test_it_opens_with_the_speed_up_and_its_uncertainty(tmp_path):
    # Relative errors of 3% and 4% make 5%, so the range is 4 / e^0.1 to 4 * e^0.1.
    fast = tuned(tmp_path / "a.db", gpu("A"), {1: 8.0, 2: 2.0}, 2, spreads=(0.24, 0.08))
    kept = tuned(tmp_path / "b.db", gpu("B"), {1: 0.5, 2: 0.49}, 1)
    once = tuned(tmp_path / "c.db", gpu("C"), {1: 3.0, 2: 2.0}, 2, spreads=(None, None))
    text = report_of(tmp_path, [fast, kept, once]).text("winners")
    for row in (
        f"a 4.00{TIMES} 3.62{DASH}4.42 8.00 ms → 2.00 ms W=2",
        f"b 1.00{TIMES} baseline kept 500 µs W=1 Nothing tried was clearly faster.",
        f"c 1.50{TIMES} no interval 3.00 ms → 2.00 ms W=2",
    ):
        assert f"| scale n=64 spec {row}" in text


def test_a_kept_baseline_explains_a_trial_that_looked_faster(tmp_path):
    path = tuned(tmp_path / "a.db", gpu("A"), {1: 0.0054, 2: 0.002}, 1)
    assert f"One trial looked 2.70{TIMES} faster, but" in report_of(tmp_path, [path]).text(
        "winners"
    )


def test_energy_stands_beside_time_and_a_disturbed_timing_is_named(tmp_path):
    frugal = tuned(tmp_path / "a.db", gpu("A"), {1: 2.0, 2: 2.5}, 2)
    altered(frugal, "UPDATE best SET baseline_energy_mj = 1200, energy_mj = 400, caches = 'cold'")
    busy = tuned(tmp_path / "b.db", gpu("B"), {1: 2.0, 2: 1.0}, 1)
    page = report_of(tmp_path, [frugal, altered(busy, "UPDATE best SET disturbed = 'undecided'")])
    assert "2.00 ms → 2.50 ms 1.20 J → 400 mJ cold caches" in page.text("winners")
    assert "W=1 Other work disturbed the timing, so no gain" in page.text("winners")
    assert re.search(f"a A 0.800{TIMES} .* 3.00{TIMES} less energy", page.text("summary"))


def test_a_guess_is_marked_and_stays_out_of_the_headline(tmp_path):
    parameters = {
        "parameters": dict.fromkeys(WORK_GROUP, (0, 1, 64)),
        "baseline": dict.fromkeys(WORK_GROUP, 0),
    }
    own, wide = (0, 0, 0), (64, 1, 1)
    guess = Problem(**dict(problem("// guessed", **parameters)) | {"inferred": True})
    paths = [
        tuned(tmp_path / "1/a.db", gpu("A"), {1: 8.0, 2: 4.0}, 2),
        tuned(tmp_path / "2/a.db", gpu("A"), {own: 9.0, wide: 1.0}, wide, guess),
        tuned(tmp_path / "2/b.db", gpu("B"), {own: 1.0, wide: 2.0}, own, guess),
    ]
    page = report_of(tmp_path, paths)
    assert re.match(f"a A 2.00{TIMES} .* faster in 1 of 1 case ", page.text("summary"))
    assert f"On a, 1 case with guessed arguments gained 9.00{TIMES}" in page.text("summary")
    assert re.search("guess a 9.00.* work-group 64 .* the driver's choice", page.text("winners"))
    assert "tuned on guessed arguments . Record the program" in page.text("next")


def test_a_recorded_program_opens_with_its_device_time_before_and_after(tmp_path):
    launch = RecordedLaunch(size={"n": 64}, arguments=(), launches=30, device_ms=60, share=0.75)
    recorded = Recorded(folder="recordings/app", programs=("key",), launches=(launch,))
    path = tuned(tmp_path / "a.db", gpu("A"), {1: 9.0, 2: 3.0}, 2, problem(recorded=recorded))
    text = report_of(tmp_path, [path]).text("summary")
    assert text.startswith(f"app on a: kernels 2.00{TIMES} as fast 80.0 ms → 40.0 ms")
    assert (
        f"| scale 30 60.0 ms 20.0 ms | kernels that were not tuned {DASH} 20.0 ms 20.0 ms" in text
    )


def test_the_mean_counts_kernels_without_a_gain_and_leaves_out_older_texts(tmp_path):
    kernels = [problem(f"kernel void scale() {{ {n}; }}") for n in range(3)]
    paths = [
        tuned(tmp_path / f"{n}" / "a.db", gpu("A"), {1: 9.0, 2: time}, best, kernels[n])
        for n, (time, best) in enumerate([(1.0, 2), (20.0, 1), (0.01, 2)])
    ]
    page = report_of(tmp_path, paths[:2], paths[2:])
    mean = f"a A 3.00{TIMES} .* faster in 1 of 2 cases · up to 9.00{TIMES}"
    assert re.match(mean, page.text("summary"))
    text = page.text("winners")
    assert "1 imported kernel, not in the sources as they are now" in text
    assert all(f"scale ({kernel.version[:6]})" in text for kernel in kernels)


def test_the_map_tells_measured_from_failed_and_never_measured(tmp_path):
    paths = [
        tuned(tmp_path / "a.db", gpu("A"), {1: 8.0, 2: 2.0, 3: 5.0}, 2),
        tuned(tmp_path / "b.db", gpu("B"), {1: 6.0, 2: "launch_error", 3: 1.0, 4: 0.9}, 3),
        tuned(tmp_path / "c.db", gpu("C"), {1: 2.0, 4: 1.0}, 4),
    ]
    data = report_of(tmp_path, paths).data
    assert [series["transfers"] for series in data["cases"][0]["series"]] == [
        [1, 2.5, "unmeasured"],
        ["failed", 1, 1],  # 4 only seemed faster than the winner that tuning confirmed
        ["unmeasured", "unmeasured", 1],
    ]
    assert data["transfers"][0][1:] == [[2.5, 2.5, 0, 1, 0, 0], [None, None, None, 0, 0, 1]]
    assert data["transfers"][1][0] == [None, None, None, 0, 1, 0]


def test_each_device_is_charged_for_the_defaults_of_its_own_groups(tmp_path):
    paths = [
        tuned(tmp_path / "a.db", gpu("A"), {1: 8.0, 2: 1.0, 3: 1.1}, 2),
        tuned(tmp_path / "b.db", gpu("B", "AMD"), {1: 8.0, 2: 7.0, 3: 1.0}, 3),
        tuned(tmp_path / "c.db", gpu("C", "ARM"), {1: 8.0, 2: 8.5}, 1),
    ]
    page = report_of(tmp_path, paths)
    [case] = page.data["cases"]
    a, b, c = case["series"]
    assert [case["configurations"][number] for number in a["offered"][:2]] == ["W=1", "W=3"]
    assert [each["fallbacks"][:2] for each in (a, b, c)] == [[8, 1.1], [8, 1], [1, "unmeasured"]]
    assert page.data["fallbacks"][2][1] == [None, None, None, 0, 0, 1]
    for series, vendor in ((a, "NVIDIA"), (b, "AMD"), (c, "ARM")):
        [first, *_] = shortlist(tmp_path / "defaults.db", "vendor", vendor=vendor)
        assert case["configurations"][series["offered"][3]] == f"W={first}"


def test_a_winner_that_miscomputes_at_another_size_claims_no_speed_up(tmp_path):
    elsewhere = [({"n": 7}, {2: "wrong"})]
    file = tuning_database(
        tmp_path / "a.db", gpu("A"), {1: 9.0, 2: 1.0}, None, 2, other_sizes=elsewhere
    )
    assert "winner withheld" in report_of(tmp_path, [file]).text("winners")


def test_a_winner_that_the_spec_now_forbids_claims_no_speed_up(tmp_path):
    here = tuned(tmp_path / "a.db", gpu("A"), {1: 8.0, 2: 4.0}, 2, problem(constraints=["W < 5"]))
    there = tuned(tmp_path / "b.db", gpu("B"), {1: 7.0, 2: 3.0, 9: 1.0}, 9)
    page = report_of(tmp_path, [here], [there])
    assert "winner withheld" in page.text("winners")
    assert f"7.00{TIMES}" not in page.text("winners")
    assert page.data["cases"][0]["configurations"][0] == "W=2"
    assert [series["winner"] for series in page.data["cases"][0]["series"]] == [0, 0]


def test_thinned_progress_keeps_every_step_forward(tmp_path, monkeypatch):
    monkeypatch.setattr(studies, "_DOTS_PER_SERIES", (3, 3))
    times = [8.0, 9.0, 4.0, 9.0, "crash", 9.0, 9.0, 2.0, 9.0, 9.0, 9.0, 4.0]
    path = tuned(tmp_path / "a.db", gpu("A"), dict(enumerate(times, 1)), 8)
    [series] = report_of(tmp_path, [path]).data["cases"][0]["series"]
    assert series["search"] == [[1, 3, 5, 8, 9, 12], [250, 500, 0, 1000, 223, 500]]


def test_a_parameter_that_only_travels_with_another_does_not_matter(tmp_path):
    values = {"A": [1, 2], "B": [1, 2], "C": [*range(1, 41)], "FIXED": [1]}
    kernel = problem(parameters=values, baseline=dict.fromkeys(values, 1))
    # B equals A in most trials, as after a search, and only A changes the time.
    tried = [(a, b, c, 1) for a in (1, 2) for b in (1, 2) for c in range(1, 41) if a == b or c < 9]
    path = tuned(tmp_path / "a.db", gpu("A"), {k: 4.0 ** k[0] for k in tried}, tried[0], kernel)
    [case] = report_of(tmp_path, [path]).data["cases"]
    effects = {name: factor for name, factor, _ in case["series"][0]["effects"]}
    assert effects == pytest.approx({"A": 4, "B": 1, "C": 1}, rel=0.05)
    assert case["series"][0]["fit"] is None


def test_without_paired_trials_the_effects_are_fitted(tmp_path):
    values = dict.fromkeys("ABC", (1, 2, 3, 4, 5))
    kernel = problem(parameters=values, baseline=dict.fromkeys(values, 1))
    # A Latin square, in which any two trials differ in two parameters.
    times = {(a, b, (a + b - 2) % 5 + 1): 2.0**a for a in values["A"] for b in values["B"]}
    path = tuned(tmp_path / "a.db", gpu("A"), times, (1, 1, 1), kernel)
    [series] = report_of(tmp_path, [path]).data["cases"][0]["series"]
    assert [source for *_, source in series["effects"]] == ["fit"] * 3
    assert [factor for _, factor, _ in series["effects"]] == pytest.approx([12.4, 1, 1], rel=0.02)
    assert series["fit"] > 0.9


def test_noise_is_called_a_weak_fit(tmp_path):
    values = dict.fromkeys("ABC", (1, 2, 3, 4, 5, 6))
    kernel = problem(parameters=values, baseline=dict.fromkeys(values, 1))
    square = [(a, b, (a + b - 2) % 6 + 1) for a in values["A"] for b in values["B"]]
    times = {(a, b, c): 2 + math.sin(a * a * b * 7.3 + b) for a, b, c in square}
    path = tuned(tmp_path / "a.db", gpu("A"), times, min(times, key=times.get), kernel)
    assert report_of(tmp_path, [path]).data["cases"][0]["series"][0]["fit"] < 0.1


def test_failures_come_gravest_first_with_their_logs(tmp_path):
    outcomes = {1: 8.0, 2: "compile_error", 3: "compile_error", 4: "wrong"}
    path = tuned(tmp_path / "a.db", gpu("A"), outcomes, 1, detail="line 3: no\n" + "x" * 9000)
    text = report_of(tmp_path, [path]).text("failures")
    assert re.search(
        "scale wrong result 1 trial on 1 device .* scale did not compile 2 trials", text
    )
    assert "a at n=64: W=2 and 1 more alike line 3: no xxx" in text
    assert "(5,011 more characters)" in text


def test_imports_without_a_baseline_show_times(tmp_path):
    page = report_of(tmp_path, [], [tuning_database(tmp_path / "a.db", gpu("A"), {1: 8.0, 2: 2.5})])
    assert "no baseline 2.50 ms W=2" in page.text("winners")
    assert "These results name no baseline" in page.text("summary")
    assert page.data["cases"][0]["series"][0]["search"] is None


def test_results_in_which_nothing_passed_still_list_their_failures(tmp_path):
    page = report_of(tmp_path, [], [tuning_database(tmp_path / "a.db", gpu("A"), {1: "crash"})])
    assert "no configuration with a time" in page.text("summary")
    assert "scale crashed 1 trial" in page.text("failures")
    assert not page.scripts


def test_what_is_left_out_is_said_and_still_counted(tmp_path, monkeypatch):
    monkeypatch.setattr(gains, "MOST_DEVICES", 1)
    monkeypatch.setattr(gains, "MOST_ROWS", 1)
    monkeypatch.setattr(failures, "MOST_GROUPS", 1)
    monkeypatch.setattr(studies, "MOST_CASES", 1)
    outcomes = {1: 8.0, 2: 4.0, 3: "wrong"}
    paths = [
        tuned(tmp_path / f"{n}" / f"{label}.db", gpu(label), outcomes, 2, problem(f"// {n}"))
        for label in "az"
        for n in range(2)
    ]
    page = report_of(tmp_path, paths, devices=("z",))
    assert "n=64 spec z 2.00" in page.text("winners")
    assert "Listed: 1 row of 4." in page.text("winners")
    assert page.text("summary").count("faster in 2 of 2 cases") == 2
    assert "cover the first 1 case of 2" in page.text("winners")
    assert re.search("4 wrong result .* Listed: 1 of 2 groups", page.text("failures"))


def test_the_order_of_inputs_changes_no_byte(tmp_path):
    paths = [
        tuned(tmp_path / f"{n}" / f"{d}.db", gpu(d), {1: 8.0, 2: n + 1.0}, 2, problem(f"// {n}"))
        for d in "ab"
        for n in range(3)
    ]
    first = report_of(tmp_path, paths).path.read_bytes()
    assert report_of(tmp_path, paths[::-1]).path.read_bytes() == first


def test_names_and_logs_stay_text(tmp_path):
    page = hostile_run(tmp_path)
    assert "img" not in {tag for tag, _ in page.tags}
    assert len(page.scripts) == 2
    assert all(HOSTILE in page.text(section) for section in ("winners", "failures", "devices"))
    assert page.data["cases"][0]["title"] == f"{HOSTILE} {HOSTILE}=1"
    links = {attrs.get(key, "#") for _, attrs in page.tags for key in ("href", "src")}
    assert {link for link in links if not link.startswith("#")} == {"data:,"}


def test_backticks_in_a_remedy_mark_code_which_stays_text():
    environment = Environment(loader=PackageLoader("tunesmith.report"), autoescape=True)
    with_code = environment.get_template("code.html.j2").module.with_code
    assert with_code("Add `a < b` <here>") == "Add <code>a &lt; b</code> &lt;here&gt;"
