"""Which form of a kernel each launch gets. The forms are marked: they add 100 or 1000 more."""

import subprocess
import sys

import pytest
from record.shifting import LOADERS, Workplace, build_shift, marked_library

ANY_SIZE, CONSTANTS = 100, 1000
EXPECTED = {
    "plain": 5 + CONSTANTS,
    "events": 5 + CONSTANTS,
    "other-scalar": 7 + ANY_SIZE,
    "other-grid": 5 + ANY_SIZE,
    "offset": 5 + ANY_SIZE,
    "threads": 200 * ANY_SIZE,
    "same-buffer": 5,
    "sub-buffer": 5,
    "prime-grid": 5,
    "properties": 0,
    "options": 5,
}
MISTAKES = ("bad-group", "bad-waits", "unset")


@pytest.fixture(scope="module")
def library(tmp_path_factory, shift_programs):
    folder = tmp_path_factory.mktemp("tuned")
    [kernel] = Workplace(folder, shift_programs["with layers"]).record("plain").kernels
    return marked_library(folder, kernel.program.key)


def test_each_launch_gets_the_best_form_that_it_allows(library, place):
    assert place.run_tuned(library, *EXPECTED) == EXPECTED
    assert "shift: 1 passed through: a kernel of its name was tuned, but with" in place.stderr


def test_a_launch_is_replaced_once_however_the_program_reaches_its_loader(library, each_way_in):
    place, without = each_way_in
    assert place.run_tuned(library, "plain", without=without) == {"plain": 5 + CONSTANTS}
    assert place.stderr == "tunesmith: 1 of 1 launches were tuned\n  shift: 1 tuned\n"


def test_mistakes_meet_the_drivers_errors(library, place):
    assert place.run_tuned(library, *MISTAKES) == place.run(*MISTAKES)


def test_an_edited_source_passes_through(library, place):
    source = place.folder / "shift.cl"
    source.write_text(source.read_text().replace("+ by", "- by"))
    assert place.run_tuned(library, "plain") == {"plain": -5}


def test_binaries_that_the_program_or_we_have_cached_serve_unless_damaged(library, place):
    for _ in range(2):
        assert place.run_tuned(library, "cached") == {"cached": 5 + CONSTANTS}
    binaries = list(place.folder.glob("cache/tunesmith/tuned-1/*"))
    assert len(binaries) == 1  # only the form that it used
    for path in binaries:
        path.write_bytes(path.read_bytes()[:-100])
    assert place.run_tuned(library, "cached") == {"cached": 5 + CONSTANTS}
    [origin] = place.folder.glob("cache/tunesmith/origins-2/*")
    origin.write_bytes(origin.read_bytes()[:-1])
    assert place.run_tuned(library, "cached") == {"cached": 5}


@pytest.mark.slow
@pytest.mark.parametrize("sanitizers", ["address,undefined", "thread"])
def test_under_the_sanitizers(tmp_path, sanitizers):
    flags = (f"-fsanitize={sanitizers}", "-fno-sanitize-recover=all", "-Wall", "-Wextra", "-Werror")
    program = build_shift(tmp_path / "shift", *flags, loader=LOADERS["with layers"])
    place = Workplace(tmp_path, program)
    # Drivers leak, and synchronise in ways that the sanitizer cannot see.
    place.environment["ASAN_OPTIONS"] = "detect_leaks=0:alloc_dealloc_mismatch=0"
    place.environment["TSAN_OPTIONS"] = "ignore_noninstrumented_modules=1"
    scenes = [*MISTAKES, *EXPECTED]
    recording = place.record(*scenes, "cached", "cached", "steps", flags=flags)
    [key] = {it.program.key for it in recording.kernels if it.launches[0].launches > 50}
    results = place.run_tuned(marked_library(tmp_path, key, flags), *scenes, "cached", "steps")
    assert results.items() >= EXPECTED.items()


def test_the_cache_is_warm_before_the_first_run(library, place):
    command = [sys.executable, "-m", "tunesmith.interposer.warming", library, "0", "1"]
    assert b"built 2 " in subprocess.check_output(command, env=place.environment)
    binaries = {path: path.stat().st_ino for path in place.folder.glob("cache/*/tuned-1/*")}
    assert place.run_tuned(library, "plain") == {"plain": 5 + CONSTANTS}
    assert binaries == {it: it.stat().st_ino for it in place.folder.glob("cache/*/tuned-1/*")}
