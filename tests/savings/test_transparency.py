"""With every saving forced on, a program sees what it sees without them."""

import re
from ctypes.util import find_library
from pathlib import Path

import pytest
from cpp_toolchain import compile_program, run

from tunesmith.interposer.compiling import untuned_library
from tunesmith.interposer.environment import with_interposer

PROGRAMS = Path(__file__).parent / "programs"
SCENES = re.findall(r"(?m)^ +SCENE\((\w+)\)", (PROGRAMS / "scenes.cpp").read_text())
EVERYTHING = "buffers=1,queues=1,threads=3,piece=2048,threshold=1,stream=1,nonblocking=1,uploads=1"
# Drivers leak, and synchronise in ways that the sanitizer cannot see.
SANITIZERS = {
    "ASAN_OPTIONS": "detect_leaks=0:alloc_dealloc_mismatch=0",
    "TSAN_OPTIONS": "ignore_noninstrumented_modules=1:halt_on_error=1",
}


def saving(flags=(), savings=EVERYTHING):
    own = {"TUNESMITH_SAVINGS": savings, "TUNESMITH_STATISTICS": "1"}
    return with_interposer(SANITIZERS, untuned_library(flags)) | own


def build_scenes(folder, *flags):
    shared = ("-shared", "-fPIC", *flags)
    meter = compile_program([PROGRAMS / "meter.cpp"], PROGRAMS, folder / "libmeter.so", *shared)
    return compile_program([PROGRAMS / "scenes.cpp", meter], PROGRAMS, folder / "scenes", *flags)


def build_random_calls(folder, *flags):
    flags = ("-Wno-ignored-attributes", *flags)
    return compile_program([PROGRAMS / "random_calls.cpp"], PROGRAMS, folder / "calls", *flags)


def transcript_and_counts(program, *arguments, environment):
    printed, own_line = run(program, *arguments, environment=environment), r"tunesmith: .*\n"
    return re.sub(own_line, "", printed).splitlines(), re.findall(own_line, printed)


def check_random_calls(program, *arguments, library, driver=()):
    plain, _ = transcript_and_counts(program, *arguments, environment=SANITIZERS | dict(driver))
    own, [counts] = transcript_and_counts(program, *arguments, environment=library | dict(driver))
    assert own == plain
    reused, _, staged = map(int, re.findall(r"\d+", counts)[:3])
    assert min(reused, staged) > 10


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    return build_scenes(tmp_path_factory.mktemp("scenes"))


@pytest.fixture(scope="module")
def random_calls(tmp_path_factory):
    return build_random_calls(tmp_path_factory.mktemp("calls"))


@pytest.mark.parametrize("scene", SCENES)
def test_scene(scenes, scene):
    run(scenes, scene, environment=saving())


@pytest.mark.parametrize("stream", [0, 1])
def test_pieces_of_megabytes(scenes, stream):
    settings = f"threads=3,piece={2 << 20},stream={stream}"
    run(scenes, "large_transfers_arrive_whole", environment=saving(savings=settings))


def test_random_calls(random_calls):
    check_random_calls(random_calls, 0, 4, 100, "turns", library=saving())


def test_a_program_that_moves_little_pins_nothing(random_calls):
    def staged(after):
        environment = saving(savings=f"{EVERYTHING},after={after}")
        _, [counts] = transcript_and_counts(
            random_calls, 0, 1, 100, "turns", environment=environment
        )
        return int(re.search(r"(\d+) transfers", counts)[1])

    assert staged(100_000) > staged(1 << 30) == 0


@pytest.mark.parametrize("savings", ["off", "buffers=yes", "threds=2", "threads=2,piece=0"])
def test_savings_are_off_when_asked_or_misspelt(random_calls, savings):
    environment = saving(savings=savings)
    _, said = transcript_and_counts(random_calls, 0, 1, 5, "turns", environment=environment)
    assert [f"`{savings}`" in line for line in said] == ([] if savings == "off" else [True])


@pytest.mark.slow
@pytest.mark.parametrize("sanitizers", ["address,undefined", "thread"])
def test_on_threads_under_the_sanitizers(tmp_path, sanitizers):
    """On PoCL, since Intel's runtime crashes or hangs in these sequences without any library."""
    if not (pocl := find_library("pocl")):
        pytest.skip("it needs Debian's libpocl2")
    flags = (f"-fsanitize={sanitizers}", "-fno-sanitize-recover=all", "-Wall", "-Wextra", "-Werror")
    library, driver = saving(flags), {"OCL_ICD_VENDORS": pocl}
    program = build_random_calls(tmp_path, *flags)
    check_random_calls(program, 4, 4, 150, "threads", library=library, driver=driver)
    scenes = build_scenes(tmp_path, *flags)
    for scene in SCENES:
        run(scenes, scene, environment=library | driver)
