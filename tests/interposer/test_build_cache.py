"""A program cannot tell that its build came from the cache, and never gets a stale one."""

import os
import random
import re
import resource
import subprocess
from functools import partial
from pathlib import Path

import pytest
from cpp_programs import needs_icd_header
from cpp_toolchain import compile_program

import tunesmith.interposer
from tunesmith.interposer.compiling import untuned_library
from tunesmith.interposer.environment import with_interposer
from tunesmith.opencl.drivers import program_environment

pytestmark = needs_icd_header

PROGRAMS = Path(__file__).parent / "programs"
SOURCE = """#include "factor.h"
#ifndef EXTRA
#define EXTRA 0
#endif
#warning for the log
__attribute__((reqd_work_group_size(1, 1, 1)))
kernel void scale(global int* restrict to, const int by) { *to = by * FACTOR + EXTRA; }
kernel void other(constant float4* a, local volatile uint* b) {}
"""
OPTIONS = "-I include -cl-kernel-arg-info"


class Builder:
    def __init__(self, program, folder, flags=()):
        self.program, self.folder, self.flags = program, folder, flags
        (folder / "include").mkdir()
        (folder / "include/factor.h").write_text("#define FACTOR 2\n")
        (folder / "main.cl").write_text(SOURCE)

    def ask(self, options=OPTIONS, *more, plain=False, preexec_fn=None, **variables):
        """Whether it was compiled or cached, and all the answers."""
        environment = program_environment() | {"XDG_CACHE_HOME": str(self.folder / "cache")}
        environment |= {"POCL_CACHE_DIR": str(self.folder / "pocl")}
        environment |= {"TUNESMITH_SAVINGS": "builds=1"} | variables
        if not plain:
            environment = with_interposer(environment, untuned_library(self.flags))
        command = [self.program, options, *more]
        printed = subprocess.check_output(
            command, cwd=self.folder, env=environment, text=True, timeout=120, preexec_fn=preexec_fn
        )
        printed = re.sub(r"tempfile_\w+", "", printed)  # PoCL's logs name one
        how, *answers = printed.splitlines()
        return [how, answers]

    @property
    def entries(self):
        return [*self.folder.glob("cache/tunesmith/builds-1/*")]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    target = tmp_path_factory.mktemp("builds") / "ask"
    return compile_program([PROGRAMS / "ask_builds.cpp"], PROGRAMS, target, "-w")


@pytest.fixture
def builder(program, tmp_path):
    return Builder(program, tmp_path)


def test_every_answer_is_the_drivers_own(builder):
    _, answers = builder.ask(plain=True)
    assert "for the log" in str(answers)
    assert answers[-3:] == ["result 6", "result 6", "result 106"]
    assert builder.ask() == ["compiled", answers]
    assert builder.ask() == ["cached", answers]
    assert builder.ask(OPTIONS, "with a callback") == ["cached", answers]
    assert {
        each.stat().st_mode & 0o77 for each in (*builder.entries, builder.entries[0].parent)
    } == {0}


def test_whatever_changes_the_build_changes_the_key(builder):
    builder.ask()
    assert builder.ask(f"{OPTIONS} -DEXTRA=1")[0] == "compiled"
    assert builder.ask(CL_CONFIG_USE_VECTORIZER="False")[0] == "compiled"
    (builder.folder / "include/factor.h").write_text("#define FACTOR 5\n")
    assert "result 15" in builder.ask()[1]


@pytest.mark.parametrize(
    "more", ["constant char when[] = __TIME__;", "#if 0\n#include <unseen.h>\n#endif", "#error"]
)
def test_a_build_that_no_key_could_cover_is_not_kept(builder, more):
    (builder.folder / "main.cl").write_text(SOURCE + more)
    builder.ask()
    assert not builder.entries


def test_an_entry_that_cannot_be_trusted_is_built_again(builder):
    _, answers = builder.ask()
    rng = random.Random(0)

    def flip(path):
        content = bytearray(path.read_bytes())
        content[rng.randrange(len(content))] ^= 1
        path.write_bytes(content)

    def swap(path):  # whole, but for another key
        if path == (entries := sorted(builder.entries))[0]:
            first, second = (each.read_bytes() for each in entries)
            entries[0].write_bytes(second)
            entries[1].write_bytes(first)

    builder.ask()  # the rebuild with EXTRA is an entry too
    for damage in (flip, swap, lambda path: os.truncate(path, 100), lambda path: path.chmod(0o666)):
        for entry in builder.entries:
            damage(entry)
        assert builder.ask() == ["compiled", answers]
    assert builder.ask() == ["cached", answers]


def test_it_keeps_nothing_when_it_is_off_or_cannot_write(builder):
    builder.ask(TUNESMITH_SAVINGS="off")
    assert "result 6" in builder.ask(XDG_CACHE_HOME=str(builder.folder / "main.cl"))[1]
    assert not builder.entries


def test_a_limit_on_the_size_of_files_costs_only_the_entry(builder):
    """The limit leaves room for PoCL's copy of the source, and none for a binary beside it."""
    most_bytes = 1 << 22
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (most_bytes, most_bytes))
    (builder.folder / "main.cl").write_text(SOURCE.ljust(most_bytes - 1000))
    assert builder.ask(preexec_fn=limit) == builder.ask(plain=True)
    assert not builder.entries
    builder.ask()
    assert builder.entries


def test_a_cache_stays_within_its_limit_and_keeps_what_is_used(tmp_path):
    sources = Path(tunesmith.interposer.__file__).parent / "cpp"
    fill = compile_program([PROGRAMS / "fill_cache.cpp"], sources, tmp_path / "fill", opencl=False)
    subprocess.run(fill, env={"XDG_CACHE_HOME": str(tmp_path)}, check=True)
    assert 2**15 < sum(each.stat().st_size for each in tmp_path.glob("tunesmith/test/*")) <= 2**16


@pytest.mark.slow
def test_under_the_sanitizers(tmp_path):
    flags = (
        "-fsanitize=address,undefined",
        "-fno-sanitize-recover=all",
        "-Wall",
        "-Wextra",
        "-Werror",
    )
    program = compile_program(
        [PROGRAMS / "ask_builds.cpp"], PROGRAMS, tmp_path / "ask", *flags[:2], "-w"
    )
    builder = Builder(program, tmp_path, flags)
    for expected in ("compiled", "cached"):
        assert builder.ask(ASAN_OPTIONS="detect_leaks=0:alloc_dealloc_mismatch=0")[0] == expected
