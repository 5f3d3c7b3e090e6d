"""`tunesmith compare` blames the right entries, and none for noise."""

import json
import random
import shutil
from collections import Counter
from itertools import count

import pytest
from headers.fleets import SHIFT, problem
from record.shifting import marked_library
from record.test_commands import tunesmith

from tunesmith.comparing.differences import Blame, weigh
from tunesmith.comparing.findings import time_pictures
from tunesmith.comparing.losses import losers
from tunesmith.defaults.withholding import split_withheld
from tunesmith.interposer.tuned_library import DIGEST, LIBRARY, library_checksum
from tunesmith.record.observations import EntryName, Observation, Read, TimedLaunches
from tunesmith.storage.withheld import (
    Withheld,
    code_digest_of,
    for_versions,
    read_withheld,
    suspects_among,
    withheld_files,
)

KERNELS = "abcde"
ENTRIES = {EntryName(kernel, number) for kernel in KERNELS for number in (0, 1)}


class Program:
    """Each kernel gets its first entry that is not withheld. `read` is given those that ran."""

    def __init__(self, read=lambda used: ["same"], time=lambda entry: 1):
        self._read, self._time = read, time

    def tuned(self, withheld=()):
        used = [
            min((e for e in ENTRIES - {*withheld} if e.key == k), default=None) for k in KERNELS
        ]
        launches = [
            TimedLaunches(k, (8,), e, 1, self._time(e)) for k, e in zip(KERNELS, used, strict=True)
        ]
        return Observation(
            0, None, launches, Counter(Read(4, each) for each in self._read({*used}))
        )

    def plain(self):
        return self.tuned(ENTRIES)

    def three_pairs(self):
        return [[run() for _ in range(3)] for run in (self.plain, self.tuned)]

    def blamed(self):
        self.evidence, withheld = weigh(*self.three_pairs(), self.plain, self.tuned), set()
        self.blame = Blame(self.evidence, self.tuned, ENTRIES)
        for each in self.blame.culprits(withheld) if self.evidence.differing else ():
            withheld.add(each)
            yield each

    def slower(self):
        found = {}
        for entry, slowdown in losers(*self.three_pairs(), self.tuned, found, ENTRIES):
            found[entry] = slowdown
        return found


def test_every_entry_that_differs_is_found_in_the_order_of_the_launches():
    wrong = [EntryName("b", 0), EntryName("b", 1), EntryName("e", 0)]
    assert [*Program(lambda used: [str(used & {*wrong})]).blamed()] == wrong


def test_a_program_that_differs_from_itself_is_still_held_to_its_steady_reads():
    clock, wrong = count(), EntryName("c", 0)
    innocent = Program(lambda used: ["steady", str(next(clock))])
    assert not [*innocent.blamed()] and not innocent.evidence.differing
    assert (innocent.evidence.plain.is_steady, innocent.evidence.plain.varying) == (False, 1)
    assert [*Program(lambda used: [str(wrong in used), str(next(clock))]).blamed()] == [wrong]


def test_a_difference_that_no_kernel_makes_is_told_apart():
    program = Program(lambda used: ["tuned"])
    program.plain = Program().plain
    assert not [*program.blamed()] and program.blame.differs_without_kernels


@pytest.mark.parametrize("rate", [0.05, 0.2, 0.5])
def test_chance_in_the_program_withholds_nothing(rate):
    chance = random.Random(1)
    program = Program(lambda used: [str(chance.random() < rate)])
    assert not [each for _ in range(200) for each in program.blamed()]


def test_many_reads_that_vary_now_and_then_raise_no_alarm_and_hide_no_culprit():
    """As in LightGBM's histograms, which are summed with atomics."""
    chance, wrong = random.Random(2), EntryName("c", 0)

    def histograms(_used):
        return [f"{i} {chance.random() < (i / 90) ** 2}" for i in range(70)]

    innocent = Program(histograms)
    for _ in range(50):
        assert not [*innocent.blamed()] and not innocent.evidence.differing
        assert [*Program(lambda used: [*histograms(used), str(wrong in used)]).blamed()] == [wrong]


def test_slower_entries_are_withheld_and_noisy_ones_are_not():
    chance, slow = random.Random(1), {EntryName("d", 0), EntryName("d", 1)}
    noisy = Program(time=lambda entry: chance.lognormvariate(0, 0.3))
    assert not any(noisy.slower() for _ in range(200))
    steady = Program(time=lambda entry: chance.uniform(1, 1.1) * (1.5 if entry in slow else 1))
    assert steady.slower() == dict.fromkeys(slow, pytest.approx(1.5, abs=0.1))


@pytest.mark.parametrize(("cause", "kept"), [("differs", [3]), ("loses", [1, 2, 3])])
def test_a_loser_is_withheld_only_where_it_lost(cause, kept):
    group = {"type": "gpu", "vendor": "v", "architecture": "a", "name": "n"}
    own = {"version": "1", "size": '{"n":8}', "parameters": "{}", **group}
    rows = [own, own | {"size": '{"n":9}'}, own | {"name": "other"}, own | {"version": "2"}]
    rows.append(own | {"name": ""})
    texts = {"kernel": "k", "version": "1", "parameters": "{}", "program": "p", "detail": ""}
    withheld = Withheld(**texts, code="", cause=cause, size={"n": 8}, group=(*group.values(),))
    assert split_withheld(rows, [withheld])[0] == [rows[index] for index in kept]


@pytest.mark.parametrize(
    ("guilty", "also_withheld", "spared"),
    [
        ({"FAST": 1, "LOCAL_X": 8}, {"FAST": 1, "RW_UNROLL": 4}, {"LOCAL_X": 8}),
        ({"RW_UNROLL": 4, "LOCAL_X": 8}, {"RW_UNROLL": 4, "LOCAL_X": 16}, {"RW_UNROLL": 2}),
        ({"LOCAL_X": 8}, {"LOCAL_X": 8, "FAST": 1}, {"LOCAL_X": 16}),
    ],
)
def test_what_differs_does_not_come_back_with_another_work_group(guilty, also_withheld, spared):
    baseline = {"FAST": 0, "RW_UNROLL": 1, "LOCAL_X": 0}
    guilty, *others = (json.dumps(baseline | it) for it in (guilty, also_withheld, spared, {}))
    texts = dict.fromkeys(("kernel", "version", "code", "program", "detail"), "")
    facts = {"parameters": guilty, "suspects": suspects_among(guilty, baseline), "size": {}}
    withheld = Withheld(**texts, **facts, cause="differs", group=("",) * 4)
    assert [withheld.covers(each, {}, ("",) * 4) for each in others] == [True, False, False]


def test_an_entry_that_differs_stays_withheld_after_another_recording():
    def recorded(size, code=SHIFT, **more):
        launch = {"size": {"global_x": size}, "arguments": []}
        recording = {"folder": "", "programs": [], "launches": [launch]}
        spec = {"kernel": "shift", "sizes": [launch["size"]], "global": ["global_x"]}
        return problem(code, spec | {"recorded": recording} | more)

    first, again = recorded(64), recorded(128)
    others = [recorded(64, SHIFT.replace("+ by", "- by")), recorded(64, tolerance={"absolute": 1})]
    problems = {each.version: each for each in (first, again, *others)}
    texts = dict.fromkeys(("kernel", "parameters", "program", "detail"), "")
    facts = texts | {"version": first.version, "code": code_digest_of(first), "size": {}}
    for cause, expected in (("differs", [first, again]), ("loses", [first])):
        withheld = Withheld(**facts, cause=cause, group=("",) * 4)
        assert [problems[it.version] for it in for_versions([withheld], problems)] == expected


@pytest.mark.slow
def test_forms_that_change_a_real_programs_results_are_named_and_withheld_at_once(place):
    results = place.folder / "results"
    results.mkdir()
    library = marked_library(results, place.record("plain").kernels[0].program.key)
    (results / LIBRARY).parent.mkdir()
    shutil.move(library, results / LIBRARY)
    (results / DIGEST).write_text(library_checksum(results / LIBRARY))
    run = ("run", "--", place.program, "plain")
    assert tunesmith(place, *run).stdout == "plain 1005\n"

    command = ("compare", "--runs", "1", "--name", "shift")
    done = tunesmith(place, *command, "--", place.program, "plain")
    assert done.returncode == 1 and "The first kernel that differs is shift." in done.stdout
    withheld = read_withheld(withheld_files(results / "journal"))
    assert [json.loads(each.parameters)["RW_CONSTANTS"] for each in withheld] == [1, 0]
    assert tunesmith(place, *run).stdout == "plain 5\n"

    (scenes := place.folder / "scenes").write_text("plain\n")
    script = ("sh", "-c", 'read scene; "$0" $scene', place.program)
    with scenes.open() as given:
        done = tunesmith(place, *command, "--json", "--", *script, stdin=given)
    found = json.loads(done.stdout)
    assert (done.returncode, found["results"]["verdict"]) == (0, "same")
    assert found["kernels"][0]["tuned_launches"] == 1
    [picture] = time_pictures(results, [])
    assert picture.program == "shift" and picture.after.total > 0
