import json
import sqlite3
from contextlib import closing

from defaults.results_files import (
    SIZE,
    gpu,
    merged,
    problem,
    query,
    shortlist,
    tuning_database,
    without_spec,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from tunesmith.defaults import picking
from tunesmith.defaults.candidates import pick_candidates
from tunesmith.settings.imports import Aliases
from tunesmith.snakemake_glue.closing import summary


def fleet(folder, *devices, **options):
    return [
        tuning_database(folder / f"d{index}.db", device, outcomes, **options)
        for index, (device, outcomes) in enumerate(devices)
    ]


def test_a_confirmed_winner_beats_a_lucky_trial(tmp_path):
    defaults = merged(
        tmp_path, fleet(tmp_path, (gpu("A"), {1: 3.0, 2: 0.9, 3: 1.0, 4: 5.0}), best=3)
    )
    assert shortlist(defaults, "device") == [3, 2, 1]
    assert query(defaults, "SELECT device, time_ms, baseline_ms FROM best") == [("d0", 1.0, 9.0)]


def test_a_slow_device_does_not_dominate(tmp_path):
    fast = {2: 1.0, 3: 3.0}
    devices = [(gpu("A"), fast), (gpu("B"), fast), (gpu("C"), {2: 1200.0, 3: 1000.0})]
    assert shortlist(merged(tmp_path, fleet(tmp_path, *devices)), "global") == [2, 3, 1]


def test_a_device_counts_once_however_many_drivers(tmp_path):
    devices = [(gpu("A", driver=str(n)), {2: n, 3: 1.5 * n}) for n in range(1, 5)]
    devices.append((gpu("B"), {2: 2.0, 3: 1.0}))
    defaults = merged(tmp_path, fleet(tmp_path, *devices))
    assert shortlist(defaults, "global")[0] == 3
    assert shortlist(defaults, "device", name="A") == [2, 3, 1]


def test_a_thin_group_leans_on_its_parent_but_keeps_a_strong_preference(tmp_path):
    others = [(gpu(name), {2: 1.0, 3: 3.0, 4: 1.1}) for name in "ABC"]
    mild = (gpu("D", "AMD", "gfx1"), {2: 1.05, 3: 1.0, 4: 3.0})
    strong = (gpu("E", "ARM", ""), {2: 4.0, 3: 1.0, 4: 4.0})
    defaults = merged(tmp_path, fleet(tmp_path, *others, mild, strong))
    assert shortlist(defaults, "vendor", vendor="AMD")[0] == 2
    assert shortlist(defaults, "vendor", vendor="ARM")[0] == 3


def test_a_shortlist_covers_the_minority_before_it_repeats_itself(tmp_path):
    usual = {2: 1.0, 3: 1.01, 4: 1.02, 5: 1.03, 6: 1.04, 9: 5.0}
    devices = [(gpu(name), usual) for name in "ABC"]
    devices.append((gpu("D"), dict.fromkeys(usual, 4.0) | {9: 1.0}))
    chosen = shortlist(merged(tmp_path, fleet(tmp_path, *devices)), "global")
    assert (chosen[1], chosen[-1], len(chosen)) == (9, 1, 5)


def test_the_model_ranks_devices_whose_trials_never_overlap(tmp_path):
    kernel = problem(parameters={"W": [*range(1, 42)]})
    devices = [
        (gpu(str(start)), {w: 1 + ((w - ideal) / 15) ** 2 for w in range(start, 42, 2)})
        for start, ideal in ((1, 13), (2, 28))
    ]
    chosen = shortlist(merged(tmp_path, fleet(tmp_path, *devices, kernel=kernel)), "global")
    assert 14 < chosen[0] < 27


def test_a_failure_bars_a_group_and_a_wrong_result_bars_all(tmp_path):
    elsewhere = [({"n": 7}, {3: "wrong", 4: "timeout"})]
    amd = gpu("B", "AMD", "gfx1")
    files = [
        tuning_database(tmp_path / "a.db", gpu("A"), {1: 9.0, 2: 1.0, 3: 1.0, 4: 2.0, 5: 5.0}),
        tuning_database(tmp_path / "b.db", amd, {1: "crash", 2: "crash"}, other_sizes=elsewhere),
    ]
    defaults = merged(tmp_path, files)
    assert shortlist(defaults, "global") == shortlist(defaults, "vendor", vendor="AMD") == [5]
    assert set(shortlist(defaults, "vendor", vendor="NVIDIA")) == {1, 2, 4, 5}
    assert shortlist(defaults, "device", name="B") == []


def test_a_winner_that_miscomputes_at_another_size_needs_a_constraint(tmp_path):
    times, elsewhere = {1: 9.0, 2: 3.0, 4: 1.0}, [({"n": 6}, {1: 1.0, 4: "wrong"})]
    there = tuning_database(
        tmp_path / "a.db", gpu("A"), times, best=4, other_sizes=elsewhere, serves={}
    )
    assert shortlist(merged(tmp_path, [], [there]), "device") == [2, 1]
    closing = summary(merged(tmp_path, [there]), [])
    assert "Barred: scale: the winner at n=64" in closing
    assert "9.00x" not in closing
    mended = tuning_database(tmp_path / "b.db", gpu("B"), {}, problem(constraints=["n % W == 0"]))
    defaults = merged(tmp_path, [mended], [there])
    assert shortlist(defaults, "device") == shortlist(defaults, "global") == [4, 2, 1]


def test_a_kernel_that_one_device_found_size_dependent_leaves_others_to_the_driver(tmp_path):
    size, times = {"x": 64}, {(0, 0, 0): 2.0, (8, 1, 1): 1.0}
    kernel = without_spec(size)
    files = fleet(tmp_path, (gpu("A"), times), (gpu("B"), {}), kernel=kernel, size=size)
    with closing(sqlite3.connect(files[1])) as connection, connection:
        verdict = "INSERT INTO skipped (device, version, verdict) VALUES ('d1', ?, ?)"
        connection.execute(verdict, [kernel.version, "size_dependent"])
    defaults = merged(tmp_path, files)
    assert shortlist(defaults, "global", size) == [(0, 0, 0)]
    assert shortlist(defaults, "device", size) == [(8, 1, 1), (0, 0, 0)]


def test_the_present_spec_rules_over_imported_trials(tmp_path):
    present = problem(parameters={"W": [1, 2, 3, 4]}, constraints=["n % W == 0"])
    local = tuning_database(tmp_path / "here.db", gpu("A"), {1: 2.0}, present)
    there = tuning_database(tmp_path / "there.db", gpu("B"), {2: 5.0, 3: 1.0, 8: 1.0}, best=3)
    older = tuning_database(tmp_path / "older.db", gpu("B"), {4: 0.1}, problem("// older"))
    defaults = merged(tmp_path, [local], [there, older])
    chosen = "SELECT DISTINCT local, parameters ->> 'W' FROM defaults JOIN kernels USING (version)"
    assert sorted(query(defaults, chosen)) == [(0, 1), (0, 4), (1, 1), (1, 2)]


def test_aliases_and_vendor_spellings(tmp_path):
    devices = [gpu("Card", "NVIDIA Corporation"), gpu("CARD (rev 2)", "Green Team", driver="2")]
    files = fleet(tmp_path, *((device, {1: 1.0}) for device in devices))
    aliases = {"vendors": {"green team": "nvidia"}, "devices": {"card (REV 2)": "Card"}}
    defaults = merged(tmp_path, [], files, **aliases)
    assert query(defaults, "SELECT DISTINCT vendor, name FROM devices") == [("NVIDIA", "Card")]


def test_ranking_in_several_processes_changes_no_byte(tmp_path, monkeypatch):
    monkeypatch.setattr(picking, "_CASES_PER_PROCESS", 1)
    kernels = [problem(f"// {n}", constraints=["W < 3"]) for n in range(3)]
    paths = [
        tuning_database(tmp_path / f"{n}.db", gpu("A"), {1: 2.0, 2: n + 0.5, 3: 0.1}, kernel)
        for n, kernel in enumerate(kernels)
    ]
    picking.pick_defaults(paths, [], tmp_path / "parallel.db", Aliases(), cores=2)
    assert (tmp_path / "parallel.db").read_bytes() == merged(tmp_path, paths).read_bytes()


def test_candidates_are_the_leaders_of_local_kernels(tmp_path):
    local = fleet(tmp_path, (gpu("A"), {1: 9.0, 2: 1.0, 4: "wrong"}))
    there = tuning_database(tmp_path / "there.db", gpu("B"), {1: 9.0, 3: 1.0, 4: 0.5})
    older = tuning_database(tmp_path / "older.db", gpu("B"), {5: 0.1}, problem("// older"))
    pick_candidates(local, [there, older], tmp_path / "candidates.json", Aliases())
    [entry] = json.loads((tmp_path / "candidates.json").read_text())["candidates"]
    assert (entry["version"], entry["size"]) == (problem().version, SIZE)
    values = [each["W"] for each in entry["parameters"]]
    assert (set(values[:2]), values[2:]) == ({2, 3}, [1])


def test_a_confirmed_winner_is_a_candidate_however_many_trials_were_lucky(tmp_path):
    kernel = problem(parameters={"W": [*range(1, 101)]})
    lucky = {width: 1 + width / 1000 for width in range(2, 100)} | {1: 9.0, 100: 2.0}
    local = fleet(tmp_path, (gpu("A"), lucky), kernel=kernel, best=100)
    there = tuning_database(tmp_path / "there.db", gpu("B"), {1: 9.0, 2: 1.0}, kernel)
    pick_candidates(local, [there], tmp_path / "candidates.json", Aliases())
    [entry] = json.loads((tmp_path / "candidates.json").read_text())["candidates"]
    assert {"W": 100} in entry["parameters"][:8]


def test_devices_that_share_no_kernel_have_no_candidates(tmp_path):
    local = fleet(tmp_path, (gpu("A"), {1: 9.0, 2: 1.0}))
    there = tuning_database(tmp_path / "there.db", gpu("B"), {5: 0.1}, problem("// other"))
    for own in (local, []):
        pick_candidates(own, [there, *local], tmp_path / "candidates.json", Aliases())
        assert json.loads((tmp_path / "candidates.json").read_text())["candidates"] == []


_OUTCOMES = st.dictionaries(
    st.integers(1, 8), st.floats(0.01, 100) | st.sampled_from(["wrong", "crash"]), max_size=8
)
_DEVICES = st.builds(
    gpu, st.sampled_from("AB"), st.sampled_from(["AMD", "ARM"]), st.sampled_from("xy")
)


@settings(max_examples=25)
@given(st.lists(st.tuples(_DEVICES, _OUTCOMES), min_size=1, max_size=4))
def test_every_default_passed_somewhere_and_failed_nowhere_in_its_group(tmp_path_factory, devices):
    folder = tmp_path_factory.mktemp("fleet")
    defaults = merged(folder, [], fleet(folder, *devices))
    passed = {w for _, outcomes in devices for w, t in outcomes.items() if isinstance(t, float)}
    rows = query(defaults, "SELECT vendor, architecture, name, parameters ->> 'W' FROM defaults")
    for *group, w in rows:
        assert w in passed | {1}
        for device, outcomes in devices:
            fields = zip(group, device.identity[1:], strict=True)
            if all(field in ("", own) for field, own in fields):
                assert not isinstance(outcomes.get(w), str)
            assert outcomes.get(w) != "wrong" or group[-1]


def test_a_rewrite_is_lent_only_within_a_named_architecture_that_ran_it(tmp_path):
    kernel = problem(parameters={"RW_UNROLL": [1, 2, 4]}, baseline={"RW_UNROLL": 1})
    devices = [
        (gpu("A100"), {1: 3.0, 2: 1.0}),
        (gpu("H100", architecture="SM9.0"), {1: 3.0, 4: 1.0}),
        (gpu("UHD 620", "Intel", ""), {1: 3.0, 2: 1.0}),
    ]
    defaults = merged(tmp_path, fleet(tmp_path, *devices, kernel=kernel))
    assert shortlist(defaults, "architecture", architecture="SM9.0") == [4, 1]
    assert shortlist(defaults, "device", vendor="Intel") == [2, 1]
    assert shortlist(defaults, "architecture", vendor="Intel") == []
    assert shortlist(defaults, "vendor", vendor="Intel") == shortlist(defaults, "global") == [1]
