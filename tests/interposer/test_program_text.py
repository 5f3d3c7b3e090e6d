"""A program's one text means what its source and its included files meant."""

import random
import subprocess
from pathlib import Path

import pytest
from cpp_toolchain import compile_program
from record.shifting import PROGRAMS

import tunesmith

_LINES = (
    '#include "{}.h"',
    "  #  include <{}.h> // why",
    '/* \n#include "{}.h"\n*/',
    '// #include "{}.h"',
    '#if 0\n#include "{}.h"\n#include "missing.h"\n#endif',
    '"/*" {}\r',
    "'\"' {} /* ' */",
)


@pytest.fixture(scope="module")
def text_of(tmp_path_factory):
    runtime = Path(tunesmith.__file__).parent / "shared_cpp"
    target = tmp_path_factory.mktemp("text") / "print_text"
    compile_program(
        [PROGRAMS / "print_text.cpp"], runtime, target, "-D_GLIBCXX_ASSERTIONS", opencl=False
    )

    def text_of(folder, source, options=""):
        printed = subprocess.check_output([target, options], input=source.encode(), cwd=folder)
        return printed.decode().split("\n", 3)

    return text_of


def preprocessed(folder, source, *options):
    command = ["g++", "-xc++", "-E", "-P", "-w", *options, "-"]
    return subprocess.check_output(command, input=source, cwd=folder, text=True).split()


@pytest.mark.parametrize("seed", range(12))
def test_the_preprocessor_sees_no_difference(text_of, tmp_path, seed):
    choices = random.Random(seed)
    (tmp_path / "inc").mkdir()

    def body():
        return "\n".join(choices.choice(_LINES).format(choices.choice("abc")) for _ in range(4))

    for name in "abc":
        guards = (f"#ifndef _{name}\n#define _{name}\n{{}}\n#endif", "#pragma once\n{}")
        text = choices.choice(guards).format(f"{body()}\nin_{name}")
        (tmp_path / "inc" / f"{name}.h").write_text(choices.choice(("", "\ufeff")) + text)
    source = body()
    _, doubt, options, text = text_of(tmp_path, source, '-DA=1  -I "inc" -w')
    assert (doubt, options) == ("", "-DA=1 -w")
    assert preprocessed(tmp_path, text) == preprocessed(tmp_path, source, "-Iinc")


def test_the_key_follows_included_contents_and_not_their_place(text_of, tmp_path):
    for folder, content in (("one", "1"), ("two", "1"), ("three", "3")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "a.h").write_text(content)
    one, two, three = (
        text_of(tmp_path, '#include "a.h"', f"-I{it}")[0] for it in ("one", "two", "three")
    )
    assert one == two != three
    (tmp_path / "a.h").write_text("4")
    assert "two files" in text_of(tmp_path, '#include "a.h"', "-Ione")[1]


def test_a_macro_may_name_a_file_unless_it_has_several_definitions(text_of, tmp_path):
    (tmp_path / "a.h").write_text("inside")
    assert "inside" in text_of(tmp_path, '#define NAME "a.h"\n#include NAME')[3]
    assert "inside" in text_of(tmp_path, "#include NAME", "-DNAME=<a.h>")[3]
    twice = '#ifdef B\n#undef NAME\n#define NAME "b.h"\n#endif\n#include NAME'
    assert "computes" in text_of(tmp_path, twice, "-DNAME=<a.h>")[1]
