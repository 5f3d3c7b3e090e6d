"""What the recorder keeps of real programs."""

import json
import signal
import sys

import numpy as np
import pytest
from headers.fleets import SHIFT
from record.shifting import PROGRAMS

from tunesmith.errors import InputError
from tunesmith.record.folders import remove_unused_data
from tunesmith.record.recording import read_recording
from tunesmith.record.representatives import MAX_REPRESENTATIVES


def contents(recording, allocation, dtype):
    return np.fromfile(recording.folder / "data" / allocation.contents, dtype)


def launch_count(kernel):
    return sum(each.launches for each in kernel.launches)


def test_each_launch_counts_once_however_the_program_reaches_its_loader(each_way_in):
    place, without = each_way_in
    [kernel] = place.record("plain", "other-scalar", without=without).kernels
    assert place.results == {"plain": 5, "other-scalar": 7}
    assert (kernel.program.source, launch_count(kernel)) == (SHIFT, 3)
    assert kernel.steady_arguments & {2, 3} == {3}
    assert kernel.steady_sizes == {"global_x", "group_x"}


def test_the_program_sees_no_difference(place):
    scenes = ("bad-group", "bad-waits", "unset", "events", "properties", "offset", "threads")
    [kernel] = place.record(*scenes).kernels
    assert place.results == place.run(*scenes)
    assert place.results["bad-waits"] < 0 and place.results["events"] == 5
    assert launch_count(kernel) == 1 + 2 + 200 + (place.results["bad-group"] > 0)


def test_inputs_are_those_before_the_launch_and_equal_ones_are_stored_once(place):
    recording = place.record("events")
    [launch] = recording.kernels[0].launches
    source, target = launch.allocations
    assert source == target and list(contents(recording, target, np.int32)) == list(range(16384))
    assert [each.value for each in launch.arguments[2:]] == ["05000000", "0100000000000000"]
    assert launch.device_ms > 0 and launch.share == 1
    assert len(list(recording.folder.glob("data/*"))) == 2  # and the text


def test_overlapping_arguments_lie_in_one_allocation(place):
    [launch] = place.record("overlap").kernels[0].launches
    places = [(each.allocation, each.offset, each.size) for each in launch.arguments[:2]]
    assert places == [(0, 1024, 1024), (0, 0, 65536)]


def test_ten_thousand_growing_launches_yield_a_few(place):
    recording = place.record("growing")
    [kernel] = recording.kernels
    assert len(kernel.launches) <= MAX_REPRESENTATIVES and launch_count(kernel) == 10000
    assert max(each.size["global_x"] for each in kernel.launches) >= 1024
    assert "global_x" not in kernel.steady_sizes
    remove_unused_data(recording)
    assert read_recording(recording.folder) == recording


def test_a_crash_leaves_all_that_ran(place):
    [kernel] = place.record("plain", "other-scalar", "crash", status=-signal.SIGABRT).kernels
    assert launch_count(kernel) == 3


def test_the_limit_on_disk_holds(place):
    recording = place.record("plain", limit=60000)
    assert not recording.kernels and "--max-gib" in recording.unrecorded[0].reason
    assert sum(path.stat().st_size for path in recording.folder.glob("data/*")) < 60000


def test_a_cached_binary_leads_back_to_its_source_and_to_no_other(place):
    source, binary = place.folder / "shift.cl", place.folder / "shift.bin"
    place.run("cached")
    written = binary.stat().st_mtime_ns
    source.write_text(SHIFT.replace("+ by", "- by"))
    assert "--rebuild" in place.record("cached").unrecorded[0].reason
    (place.folder / "original.cl").write_text(SHIFT)
    assert place.record("cached").kernels[0].program.source == SHIFT
    assert binary.stat().st_mtime_ns == written


def test_a_refused_binary_is_built_again_and_known_from_then_on(place):
    source = place.folder / "shift.cl"
    place.run("cached")
    source.write_text(edited := SHIFT.replace("+ by", "- by"))
    assert place.record("cached", rebuild=True).kernels[0].program.source == edited
    source.unlink()
    assert place.record("cached", rebuild=True).kernels[0].program.source == edited


def test_units_that_were_linked_become_one_text_with_the_same_results(place):
    [kernel] = place.record("steps").kernels
    (place.folder / "shift.cl").write_text(kernel.program.source)
    assert kernel.program.options == ""
    assert place.run("plain")["plain"] == place.results["steps"] == 25


def test_every_kind_of_argument_from_pyopencl_with_a_warm_cache(place):
    (place.folder / "include" / "sub").mkdir(parents=True)
    (place.folder / "include/outer.h").write_text('#include "sub/a.h"\n#include "sub/a.h"\n')
    pair = "typedef struct { int a; float b; } Pair;"
    (place.folder / "include/sub/a.h").write_text(f'#pragma once\n#include "b.h"\n{pair}')
    (place.folder / "include/sub/b.h").write_text("#define SCALE 3")
    place.program = sys.executable
    place.environment.pop("PYOPENCL_NO_CACHE", None)
    place.run(PROGRAMS / "every_argument.py")
    plain = place.stdout
    recording = place.record(PROGRAMS / "every_argument.py")
    assert place.stdout == plain
    [kernel] = recording.kernels
    assert "#define SCALE 3" in kernel.program.source and "#include" not in kernel.program.source
    assert kernel.program.options == "-DEXTRA=2"
    [launch] = kernel.launches
    assert (list(launch.size.values()), launch.offset) == ([8, 3, 4, 1], (0, 1))
    picture, how, pair, shared, _, host, same_host = launch.arguments
    assert picture.image.shape == (8, 4)
    assert list(contents(recording, launch.allocations[0], np.float32)) == list(range(32))
    assert (how.sampler, pair.value, shared.local_bytes) == (
        (0, 0x1132, 0x1140),
        "030000000000003f",
        16,
    )
    assert (host.allocation, host.offset, same_host.allocation, same_host.offset) == (2, 128, 2, 0)
    assert list(contents(recording, launch.allocations[2], np.float32)) == list(range(128))


def test_damage_is_explained(place):
    recording = place.record("plain")
    folder = recording.folder
    [log] = folder.glob("processes/*.jsonl")
    log.write_text(log.read_text() + '{"line":"lau')
    assert read_recording(folder) == recording
    (folder / "data" / recording.kernels[0].launches[0].allocations[0].contents).write_bytes(b"x")
    assert "cut short" in read_recording(folder).unrecorded[0].reason
    log.write_text(log.read_text() + "\n")
    with pytest.raises(InputError, match=r"jsonl:\d+: is damaged"):
        read_recording(folder)
    (folder / "recording.json").write_text(json.dumps({"format": 3}))
    with pytest.raises(InputError, match="upgrade tunesmith"):
        read_recording(folder)
