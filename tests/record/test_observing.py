"""Which launches the recorder keeps, what the observer notes, and that neither disturbs."""

import tarfile
import time
from pathlib import Path

import numpy as np
import pytest
from record.shifting import LOADERS, Workplace, build_shift

from tunesmith.comparing.runs import ProgramRuns
from tunesmith.record.folders import OBSERVATIONS
from tunesmith.record.observations import read_observation
from tunesmith.record.process_logs import read_process_log
from tunesmith.record.recording import read_recording
from tunesmith.record.time_profile import recorded_profile

PROFILING_INFO_NOT_AVAILABLE = -7


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    if not LOADERS["with layers"]:
        pytest.skip("the loader comes from a wheel for x86-64")
    target = tmp_path_factory.mktemp("observed") / "observed"
    return build_shift(target, loader=LOADERS["with layers"], source="observed.cpp")


@pytest.fixture
def place(tmp_path, program):
    return Workplace(tmp_path, program)


def first_input(recording, launch):
    return np.fromfile(recording.folder / "data" / launch.allocations[0].contents, np.int32)[0]


def test_a_launch_from_a_callback_is_recorded_and_profiling_stays_hidden(place):
    [kernel] = place.record("callback", "profiling").kernels
    assert place.results == {"callback": 1, "profiling": PROFILING_INFO_NOT_AVAILABLE}
    assert kernel.launches[0].launches == 2


def test_a_limit_on_the_size_of_files_does_not_end_the_program(place):
    place.run("three-grids")  # PoCL itself writes large files, at the first launch of each
    recording = place.record("small-files", "three-grids")
    assert place.results == {"small-files": 0, "three-grids": 1 << 29}
    assert "ulimit -f" in recording.unrecorded[0].reason


def test_a_warm_up_on_zeros_is_not_what_is_kept(place):
    recording = place.record("warm-up")
    [launch] = recording.kernels[0].launches
    assert (first_input(recording, launch), launch.launches) == (100, 23)
    assert launch.device_ms > launch.quickest_ms > 0 and launch.device


def test_the_user_chooses_kernels_and_launches(place):
    recording = place.record("counting", kernels=["a*", "other"], launches=range(7, 8))
    [kernel], [unchosen] = recording.kernels, recording.unchosen
    assert (first_input(recording, kernel.launches[0]), kernel.launches[0].launches) == (7, 20)
    assert (unchosen.name, recording.unrecorded) == ("spin", ())


@pytest.mark.parametrize(("scene", "classes"), [("modes", 3), ("steps", 1)])
def test_sets_of_scalars_are_told_apart_only_if_they_are_few(place, scene, classes):
    [log] = place.record(scene).folder.glob("processes/*.jsonl")
    assert len(read_process_log(log).classes) == classes


def test_a_refused_launch_does_not_count_as_the_largest(place):
    [log] = place.record("refused-giant").folder.glob("processes/*.jsonl")
    lines = [it.line for each in read_process_log(log).classes for it in each.samples]
    assert any("too many kinds" in each.reason for each in lines)
    largest = max(lines, key=lambda each: each.grid)
    assert (largest.grid, largest.reason) == ((1 << 16,), "")


def test_time_in_a_read_that_waits_for_a_kernel_is_no_transfer(place):
    start = time.perf_counter()
    recording = place.record("spin", "sleep")
    seconds = time.perf_counter() - start
    profile = read_observation(recording.folder / OBSERVATIONS, seconds, 0).profile
    assert profile.waiting > profile.transfers
    assert round(profile.waiting * 1e9) <= round(recording.device_ms * 1e6)
    assert profile.own_work >= 0.3 and min(profile.starting, profile.building) > 0
    assert profile.total < seconds


def test_every_way_of_reading_is_digested_and_nothing_around_it(place):
    def reads(by):
        environment = place.environment | {"BY": str(by)}
        runs = ProgramRuns([place.program, "reads"], environment, Path(), place.folder)
        return runs.observed_plain().reads

    once = reads(1)
    assert sorted(once.values()) == [3, 4]  # in rows, and in one piece
    assert reads(1) == once and not reads(2) & once


def test_a_recording_of_format_1_opens_whole(tmp_path):
    with tarfile.open(Path(__file__).with_name("made_by_7682a94.tar.gz")) as archive:
        archive.extractall(tmp_path, filter="data")
    recording = read_recording(tmp_path)
    [kernel] = recording.kernels
    [launch] = kernel.launches
    assert "+= step" in kernel.program.source and kernel.program.options == "-DUNUSED=1"
    assert (launch.size, launch.launches) == ({"global_x": 64, "group_x": 0}, 4)
    assert launch.arguments[1].value == "02000000" and not kernel.steady_arguments
    data = np.fromfile(tmp_path / "data" / launch.allocations[0].contents, np.int32)
    assert list(data) == list(range(64))
    assert launch.device_ms > launch.quickest_ms > 0 and recorded_profile(tmp_path) is None
