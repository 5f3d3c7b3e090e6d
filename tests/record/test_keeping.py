"""No run of `tunesmith record` destroys a good recording, or shows it to other users."""

import os
import signal
import stat
import subprocess

import pytest
from record.shifting import TUNESMITH
from record.test_commands import launches, tunesmith

from tunesmith.record.time_profile import LABELS, TimeProfile, recorded_profile


def start(place, *arguments):
    command = [*TUNESMITH, "record", "--name", "it", "--", *map(str, arguments)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(command, cwd=place.folder, text=True, start_new_session=True, **pipes)


def record(place, *arguments):
    return tunesmith(place, "record", "--name", "it", *arguments).stderr


def test_runs_that_are_killed_or_fail_or_store_nothing_leave_the_earlier_launches(place):
    folder = place.folder / "recordings/it"
    assert "could save at most" in record(place, place.program, "other-scalar")
    for path in (folder, *folder.glob("data/*"), *folder.glob("processes/*")):
        assert not stat.S_IMODE(path.stat().st_mode) & 0o077
    assert recorded_profile(folder).building > 0

    with start(place, place.program, "plain", "hang") as killed:
        assert killed.stdout.readline() == "plain 5\n"
        os.killpg(killed.pid, signal.SIGKILL)
    assert "is as it was" in record(place, "--max-gib", "0", place.program, "plain")
    assert launches(folder) == 2 and [*folder.parent.glob("*/")] == [folder]
    assert "kept too" in record(place, place.program, "plain", "crash")
    assert launches(folder) == 3


def test_two_at_once_are_both_kept(place):
    with start(place, "sh", "-c", 'echo; read go; "$0" other-scalar', place.program) as slow:
        slow.stdout.readline()
        record(place, place.program, "plain")
        slow.communicate("\n", timeout=60)
    assert launches(place.folder / "recordings/it") == 3


@pytest.mark.parametrize(
    ("parts", "is_worthwhile"),
    [
        ({"own_work": 10, "waiting": 0.5}, False),
        ({"own_work": 10, "waiting": 1, "transfers": 1}, True),
        ({"waiting": 0.005}, False),
        ({"own_work": 1, "building": 5}, True),
        ({"own_work": 1, "building": 5, "caches_binaries": True}, False),
    ],
)
def test_tuning_is_urged_only_where_there_is_time_to_save(parts, is_worthwhile):
    assert TimeProfile(**dict.fromkeys(LABELS, 0) | parts).is_worth_tuning == is_worthwhile
