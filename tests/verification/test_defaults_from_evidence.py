"""What `defaults` makes of several devices' evidence, or of its absence."""

from defaults.results_files import SIZE, gpu, merged, problem, query, shortlist, tuning_database
from sqlite_utils import Database

from tunesmith.digests import canonical_json
from tunesmith.specs.recorded import Recorded

TIMES = {1: 9.0, 2: 1.0, 3: 2.0, 4: 3.0}
EVERY_SIZE = dict.fromkeys(TIMES)


def entries(defaults, level, name=""):
    sql = "SELECT parameters ->> 'W', serves FROM defaults WHERE (level, name, size) = (?, ?, ?)"
    return dict(query(defaults, sql, level, name, canonical_json(SIZE)))


def add_row(path, table, **row):
    about = {"device": path.stem, "kernel": "scale", "version": problem().version}
    with Database(path) as database:
        database.table(table).insert(about | row)


def test_without_evidence_an_entry_serves_only_its_tuned_size_at_every_level(tmp_path):
    defaults = merged(
        tmp_path, [], [tuning_database(tmp_path / "a.db", gpu("A"), TIMES, serves={})]
    )
    rows = query(defaults, "SELECT DISTINCT parameters ->> 'W' = 1, serves FROM defaults")
    assert sorted(rows) == [(0, "(n == 64)"), (1, None)]
    assert len(query(defaults, "SELECT DISTINCT level FROM defaults")) == 5


def test_a_device_that_checks_lists_nothing_unchecked(tmp_path):
    file = tuning_database(tmp_path / "a.db", gpu("A"), TIMES, serves={1: None, 3: None})
    assert (
        query(merged(tmp_path, [file]), "SELECT 1 FROM defaults WHERE parameters ->> 'W' % 2 = 0")
        == []
    )


def test_one_devices_evidence_holds_for_all(tmp_path):
    serves = {1: None, 2: "0", 3: "n % 4 == 0"}
    here = tuning_database(tmp_path / "a.db", gpu("A"), TIMES, serves=serves)
    older = tuning_database(tmp_path / "b.db", gpu("B"), TIMES, serves={})
    defaults = merged(tmp_path, [here], [older])
    expected = {3: "n % 4 == 0", 4: "(n == 64)", 1: None}
    assert entries(defaults, "device", "B") == entries(defaults, "global") == expected


def test_a_failure_that_the_evidence_does_not_allow_for_voids_it(tmp_path):
    here = tuning_database(tmp_path / "a.db", gpu("A"), TIMES, serves=EVERY_SIZE | {3: "n > 9"})
    failures = [({"n": 7}, {2: "crash", 3: "wrong"})]
    there = tuning_database(tmp_path / "b.db", gpu("B"), {}, other_sizes=failures, serves={})
    defaults = merged(tmp_path, [here], [there])
    assert entries(defaults, "device", "A") == {2: "(n == 64)", 3: "n > 9", 4: None, 1: None}
    assert entries(defaults, "global") == {3: "n > 9", 4: None, 1: None}


def test_evidence_says_nothing_beyond_the_constraints_of_its_time(tmp_path):
    strict = tuning_database(tmp_path / "a.db", gpu("A"), TIMES, problem(constraints=["n > 9"]))
    assert entries(merged(tmp_path, [], [strict]), "device", "A")[2] is None
    loose = tuning_database(tmp_path / "b.db", gpu("B"), {})
    assert entries(merged(tmp_path, [loose], [strict]), "device", "A")[2] == "(n == 64)"


def test_without_a_reference_nothing_serves_more_than_the_baseline(tmp_path):
    file = tuning_database(tmp_path / "a.db", gpu("A"), TIMES, serves=EVERY_SIZE | {1: "n > 9"})
    assert set(entries(merged(tmp_path, [file]), "global").values()) == {"n > 9"}


def test_a_device_on_which_the_baseline_is_wrong_is_refused_and_harms_no_other(tmp_path):
    sound = tuning_database(tmp_path / "a.db", gpu("A"), TIMES)
    broken = tuning_database(tmp_path / "b.db", gpu("B"), {})
    add_row(broken, "skipped", size=canonical_json(SIZE), verdict="wrong", reason="it differs")
    defaults = merged(tmp_path, [sound], [broken])
    refusals = query(defaults, "SELECT level, name, size FROM refusals")
    assert set(refusals) == {("device", "B", None), ("device", "B", canonical_json(SIZE))}
    assert entries(defaults, "global") == EVERY_SIZE


def test_values_may_be_text_and_reals(tmp_path):
    parameters = {"EPS": [0.5, 2], "TYPE": ["float", "double"]}
    baseline, constraints = {"EPS": 2, "TYPE": "float"}, ["TYPE != 'double' or EPS == 2"]
    kernel = problem(parameters=parameters, baseline=baseline, constraints=constraints)
    times = {(2, "float"): 3.0, (0.5, "float"): 2.0, (2, "double"): 1.0, (0.5, "double"): 0.1}
    file = tuning_database(tmp_path / "a.db", gpu("A"), times | {(2, "half"): 0.1}, kernel)
    assert shortlist(merged(tmp_path, [file]), "global") == [
        (2, "double"),
        (0.5, "float"),
        (2, "float"),
    ]


def test_evidence_from_the_earlier_checks_vouches_for_no_other_size(tmp_path):
    serves = EVERY_SIZE | {3: "0"}
    older = tuning_database(tmp_path / "a.db", gpu("A"), TIMES, serves=serves, method=None)
    expected = {2: "(n == 64)", 4: "(n == 64)", 1: None}
    assert entries(merged(tmp_path, [], [older]), "device", "A") == expected


def test_for_the_same_bits_each_device_needs_current_evidence_of_its_own(tmp_path):
    kernel = problem().amended(recorded=Recorded(folder="r", programs=(), launches=()))
    files = [
        tuning_database(tmp_path / "a.db", gpu("A"), TIMES, kernel, serves={1: None, 2: None}),
        tuning_database(tmp_path / "b.db", gpu("B"), TIMES, kernel, method=None),
        tuning_database(tmp_path / "c.db", gpu("C"), TIMES, kernel, serves={2: "0", 3: None}),
    ]
    defaults = merged(tmp_path, files)
    listed = [[*entries(defaults, "device", name)] for name in "ABC"]
    assert listed == [[2, 1], [1], [3, 1]]
