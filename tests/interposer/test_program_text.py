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
    assert "only to the compiler" in text_of(tmp_path, twice, "-DNAME=<a.h>")[1]


_QUOTING = "-D QUOTE(x)=#x -D TEXT(x)=QUOTE(x) -D WHERE=inc -DJOIN(a,b)=a##b"


@pytest.mark.parametrize(
    "source",
    [
        "#include TEXT(WHERE/a.h)",
        "#define NAME TEXT( WHERE/a.h ) // why\n#ifdef WHERE\n#include NAME /* so */\n#endif",
        "#include TEXT(JOIN(WHE, RE)/JOIN(,a).h)",
        "#ifndef WHERE\n#define WHERE other\n#endif\n#include TEXT(WHERE/a.h)",
        "#undef WHERE\n#define WHERE \\\n  inc/../inc\n#include TEXT(WHERE/a.h)",
        "#define inc inc\n#define PATH(f) <inc/f.h>\n#include PATH(a)",
    ],
)
def test_macros_may_put_a_files_name_together(text_of, tmp_path, source):
    (tmp_path / "inc").mkdir()
    (tmp_path / "inc/a.h").write_text("inside")
    _, doubt, _, text = text_of(tmp_path, source, f"-I. {_QUOTING}")
    assert not doubt and "#include" not in text
    assert preprocessed(tmp_path, source, "-I.", *_QUOTING.split()) == ["inside"]
    assert preprocessed(tmp_path, text, *_QUOTING.split()) == ["inside"]


def test_a_name_that_never_stops_growing_is_given_up(text_of, tmp_path):
    doubling = "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(60))
    nested = "#define F(x) x\n#include " + "F(" * 5000 + ")" * 5000
    for source in (doubling + "#include M60", nested):
        assert "only to the compiler" in text_of(tmp_path, source)[1]


def test_options_that_no_space_separates_are_in_doubt(text_of, tmp_path):
    assert all("no space" in text_of(tmp_path, "", f"-DA{each}-DB")[1] for each in "\t\n")
    assert text_of(tmp_path, "", "\n  -DA\n  -DB\n")[1:3] == ["", "-DA -DB"]


@pytest.mark.parametrize("seed", range(6))
def test_guarded_headers_may_all_include_each_other(text_of, tmp_path, seed):
    choices, count = random.Random(seed), 14
    forms = ['#include "{0}.h"'] * 30 + ['#ifdef ON\n#include "{0}.h"\n#else\noff\n#endif']
    guards = ("#ifndef H{0}\n#define H{0}\n{1}\n#endif // H", "/* a */\n#pragma once\n{1}")
    for n in range(count):
        others = choices.sample(range(count), count) if seed % 2 else range(n)
        lines = [choices.choice(forms).format(each) for each in others]
        body = "\n".join([*lines, f"in_{n}", "// filling" * 500])
        (tmp_path / f"{n}.h").write_text(choices.choice(guards).format(n, body))
    source = f'#if 0\n#include "3.h"\n#endif\n#include "{count - 1}.h"\n#include "3.h"'
    for options in ([], ["-DON"], ["-DH5"]):
        _, doubt, _, text = text_of(tmp_path, source, " ".join(options))
        assert not doubt and len(text) < 2 << 20
        assert preprocessed(tmp_path, text, *options) == preprocessed(tmp_path, source, *options)
