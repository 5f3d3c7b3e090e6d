"""Which form of a kernel each launch gets. The forms are marked: they add 100 or 1000 more."""

import subprocess
import sys

import pytest
from headers import fleets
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
    "new-buffer": 5 + CONSTANTS,
    "after-a-mistake": 5 + CONSTANTS,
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
    assert "shift: 1 passed through: it was not tuned with this source and" in place.stderr


def test_a_launch_is_replaced_once_however_the_program_reaches_its_loader(library, each_way_in):
    place, without = each_way_in
    assert place.run_tuned(library, "plain", without=without) == {"plain": 5 + CONSTANTS}
    assert place.stderr == "tunesmith: 1 of 1 launches were tuned\n  shift: 1 tuned\n"


def test_mistakes_meet_the_drivers_errors(library, place):
    assert place.run_tuned(library, *MISTAKES) == place.run(*MISTAKES)


def test_the_driver_gets_only_the_arguments_that_may_have_changed(library, place):
    counter = place.folder / "counter.so"
    build_shift(counter, "-shared", "-fPIC", source="count_arguments.cpp")
    place.environment["LD_PRELOAD"] = str(counter)
    source = place.folder / "shift.cl"
    source.write_text(source.read_text() + "// so that no tuned form sets arguments of its own")
    for scene, more in {"repeated": 0, "other-scalar": 1, "after-a-mistake": 2}.items():
        assert place.run_tuned(library, scene) == place.run(scene) | {"arguments": 4 + more}
    # Handles share generations, so the other buffer and the seed may be set again too.
    assert 4 + 1 <= place.run_tuned(library, "new-buffer")["arguments"] <= 4 + 3
    assert place.run("repeated")["arguments"] == 4 * 201


def test_an_edited_source_passes_through(library, place):
    source = place.folder / "shift.cl"
    source.write_text(source.read_text().replace("+ by", "- by"))
    assert place.run_tuned(library, "plain") == {"plain": -5}


def test_a_launch_passes_through_after_a_driver_update(place):
    [kernel] = place.record("plain").kernels
    library = marked_library(place.folder, kernel.program.key, driver="an older one")
    assert place.run_tuned(library, "plain") == {"plain": 5}
    assert "compared under another driver" in place.stderr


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


def test_a_warm_cache_is_recorded_and_tuned_and_keeps_its_entries(library, place):
    (place.folder / "shift.cl").rename(place.folder / "shift.txt")
    place.run("cached-by-driver")
    [entry] = place.folder.glob("driver-*")
    written = entry.stat().st_mtime_ns
    for _ in range(2):
        assert [each.name for each in place.record("cached-by-driver").kernels] == ["shift"]
    (place.folder / "shift.txt").unlink()  # so it cannot build again
    assert place.run_tuned(library, "cached-by-driver") == {"cached-by-driver": 5 + CONSTANTS}
    assert entry.stat().st_mtime_ns == written


def test_a_callback_loads_no_form_but_uses_one_that_is_loaded(library, place):
    assert place.run_tuned(library, "from-a-callback") == {"from-a-callback": 5}
    assert place.run_tuned(library, "plain", "from-a-callback")["from-a-callback"] == 5 + CONSTANTS


@pytest.mark.slow
def test_a_form_is_loaded_only_where_it_saves_more_than_it_costs(place):
    [kernel] = place.record("plain").kernels
    library = marked_library(place.folder, kernel.program.key, saved_ms=2)
    assert place.run_tuned(library, "plain") == {"plain": 5}
    # At 2 ms a launch, 150 launches pay for compiling.
    assert 0 < place.run_tuned(library, "plain", "threads")["threads"] < 60 * ANY_SIZE
    place.environment["TUNESMITH_LOAD_ALL"] = "1"
    assert place.run_tuned(library, "plain") == {"plain": 5 + CONSTANTS}
    del place.environment["TUNESMITH_LOAD_ALL"]
    assert place.run_tuned(library, "plain") == {"plain": 5 + CONSTANTS}
    place.environment["XDG_CACHE_HOME"] = str(place.folder / "empty")
    assert place.run_tuned(library, "plain", "repeated") == {"plain": 5, "repeated": 5 + CONSTANTS}


@pytest.mark.slow
def test_a_long_form_that_saves_little_is_not_loaded_though_it_is_cached(place, monkeypatch):
    [kernel] = place.record("plain").kernels
    unused = "".join(f"\nconstant int unused_{n} = {n};" for n in range(2000))
    monkeypatch.setattr(fleets, "SHIFT", fleets.SHIFT + unused)
    library = marked_library(place.folder, kernel.program.key, saved_ms=2)
    place.environment["TUNESMITH_LOAD_ALL"] = "1"
    assert place.run_tuned(library, "plain") == {"plain": 5 + CONSTANTS}
    del place.environment["TUNESMITH_LOAD_ALL"]
    assert place.run_tuned(library, "plain") == {"plain": 5}


@pytest.mark.slow
@pytest.mark.parametrize("sanitizers", ["address,undefined", "thread"])
def test_under_the_sanitizers(tmp_path, sanitizers):
    flags = (f"-fsanitize={sanitizers}", "-fno-sanitize-recover=all", "-Wall", "-Wextra", "-Werror")
    flags += ("-Wno-maybe-uninitialized",)  # g++ 12 errs about std::optional
    program = build_shift(tmp_path / "shift", *flags, loader=LOADERS["with layers"])
    place = Workplace(tmp_path, program)
    # Drivers leak, and synchronise in ways that the sanitizer cannot see.
    place.environment["ASAN_OPTIONS"] = "detect_leaks=0:alloc_dealloc_mismatch=0"
    place.environment["TSAN_OPTIONS"] = "ignore_noninstrumented_modules=1"
    scenes = [*MISTAKES, *EXPECTED]
    recording = place.record(*scenes, "cached", "cached", "steps", flags=flags)
    [key] = {it.program.key for it in recording.kernels if it.launches[0].launches > 50}
    library = marked_library(tmp_path, key, flags, saved_ms=1e6)
    place.run_tuned(library, "only-build")  # it exits while another thread compiles
    results = place.run_tuned(library, *scenes, "cached", "steps")
    assert results.items() >= EXPECTED.items()


def test_the_cache_is_warm_before_the_first_run(library, place):
    command = [sys.executable, "-m", "tunesmith.interposer.warming", library, "0", "1", "0"]
    assert b"built 2 " in subprocess.check_output(command, env=place.environment)

    def compiled():
        ours = {path: path.stat().st_ino for path in place.folder.glob("cache/*/tuned-1/*")}
        return ours, {*place.folder.glob("cache/pocl/**/*.so")}  # one for each work-group

    before, scenes = compiled(), ("plain", "other-scalar")
    assert place.run_tuned(library, *scenes) == {each: EXPECTED[each] for each in scenes}
    assert compiled() == before
