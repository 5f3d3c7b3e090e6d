import json

import pytest
from extract.harness import Corpus, kernel, write

from tunesmith.syntax import limits

USES_ONE = kernel("k", "a[0] = one();")
ONE = "int one(void) { return 1; }\n"


def test_includes_as_people_write_them(tmp_path):
    write(tmp_path, {"lib/two.h": '#pragma once\n#include "two.h"\nint two(void) { return 2; }'})
    files = {
        "inc/one.h": f'#ifndef ONE_H\n#define ONE_H\n#include "../inc/one.h"\n{ONE}#endif\n',
        "k.cl": '\ufeff  #  include "inc\\one.h" // why\r\n#include <inc/one.h>\r\n'
        '/*\n#include "commented.h"\n*/\n#ifdef HOST\n#include <stdio.h>\n#endif\n'
        '#define NAME "two.h"\n#ifdef X\n#include NAME\n#else\n#include <two.h>\n#endif\n'
        + kernel("k", "a[0] = one() + two();"),
    }
    corpus = Corpus(tmp_path, files, include=[tmp_path / "lib"])
    assert not corpus.errors("k") and not corpus.errors("k", X=1)
    assert corpus.kernels["k"].code.count("int one") == 1
    assert "include" not in corpus.kernels["k"].code


def test_letter_case_counts_only_where_it_tells_headers_apart(tmp_path):
    files = {"Inc/One.H": ONE, "twin.h": ONE, "TWIN.h": ONE.replace("1", "2")}
    wanted = {"loose": "inc/one.h", "exact": "TWIN.h", "unclear": "Twin.h"}
    for name, header in wanted.items():
        files[f"{name}.cl"] = f'#include "{header}"\n' + kernel(name, "a[0] = one();")
    corpus = Corpus(tmp_path, files)
    assert "return 1" in corpus.kernels["loose"].code
    assert "return 2" in corpus.kernels["exact"].code
    assert "cannot find Twin.h" in corpus.rejected["unclear"]["reason"]


@pytest.mark.parametrize("name", ["../private.h", "../PRIVATE.h", "{folder}/private.h", "link.h"])
def test_includes_stay_inside_the_source(tmp_path, name):
    write(tmp_path, {"private.h": "#define WORD 12345\n", "private.cl": kernel("p", "a[12345];")})
    write(tmp_path, {"src/k.cl": f'#include "{name.format(folder=tmp_path)}"\n' + kernel("k")})
    (tmp_path / "src/link.h").symlink_to(tmp_path / "private.h")
    (tmp_path / "src/link.cl").symlink_to(tmp_path / "private.cl")
    corpus = Corpus(tmp_path)
    assert not corpus.kernels and b"12345" not in corpus.path.read_bytes()
    assert "under `include:`" in corpus.rejected["k"]["reason"]
    assert corpus.rejected["link.cl"]["status"] == "refused"


def test_an_include_that_the_host_strips(tmp_path):
    files = {"k.cl": '#include "editor.h"\n' + kernel("k")}
    assert "skip_includes: [editor.h]" in Corpus(tmp_path, files).rejected["k"]["reason"]
    assert "k" in Corpus(tmp_path, files, skip_includes="editor.h").kernels


def test_each_hopeless_file_is_refused_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PARSE_SECONDS", 0.3)
    doubling = "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(60))
    files = {
        "cycle.cl": '#include "cycle.cl"\n' + kernel("cycle"),
        "huge.cl": b" " * (limits.MAX_FILE_BYTES + 1),
        "deep.cl": '#include "0.h"\n' + kernel("deep"),
        **{f"{n}.h": f'#include "{n + 1}.h"\n' for n in range(70)},
        "ifs.cl": "#if 1\n" * 200 + kernel("ifs") + "#endif\n" * 200,
        "brackets.cl": kernel("brackets", f"a[0] = {'(' * 5000}1{')' * 5000};"),
        "signs.cl": kernel("signs", f"a[0] = {'~' * 200_000}1;"),
        "macros.cl": "#define M0\n" + doubling + kernel("macros", "M60;"),
        "wide.cl": kernel("wide").encode("utf-16"),
        "wide.cpp": f'auto text = R"({kernel("hosted")})";'.encode("utf-16"),
        "fine.cl": b"// caf\xe9\n" + kernel("fine", "/* \u00e9 */ a[0]\u00a0= 1;").encode(),
    }
    corpus = Corpus(tmp_path, files)
    assert [*corpus.kernels] == ["fine"] and "\u00e9" in corpus.kernels["fine"].code
    causes = {
        "cycle": "include cycle",
        "huge.cl": "larger than the limit",
        "deep.cl": "64 levels",
        "ifs.cl": "nested past the limit",
        "brackets": "nesting",
        "signs.cl": "",
        "macros.cl": "limit of 0.3 seconds",
        "wide.cl": "save it as UTF-8",
        "wide.cpp": "save it as UTF-8",
    }
    for name, cause in causes.items():
        assert cause in corpus.rejected[name]["reason"]


def test_a_kernel_borrows_from_its_siblings(tmp_path):
    files = {
        "common.cl": "#define WIDTH 4\ntypedef int word;\n",
        "a/helpers.cl": "word one(void) { return WIDTH; }\n" + kernel("helper"),
        "a/k.cl": USES_ONE,
        "a/declares.cl": "int one(void);\n" + kernel("declares", "a[0] = one();"),
        "b/far.cl": "int one(void) { return -1; }",
    }
    corpus = Corpus(tmp_path, files)
    assert corpus.kernels["k"].symbols == ("k", "one", "word") and not corpus.errors("k")
    assert corpus.kernels["k"].origin == "a/k.cl"
    assert "return WIDTH" in corpus.kernels["declares"].code


def test_nothing_is_guessed(tmp_path):
    files = {
        "own.cl": "#define TILE 16\n" + kernel("own", "a[0] = TILE;"),
        "elsewhere/values.cl": "#define TILE 32\n",
        "needy.cl": kernel("needy", "REAL x = TILE, y = x; REAL *p = &y; a[0] = *p;"),
        "demands.cl": "#ifndef SIZE\n#error set SIZE\n#endif\n"
        + kernel("demands")
        + "word w;\nSIZE_T x y;",
        "template.cl": kernel("template", "a[0] = ${value};"),
        "x.cl": ONE,
        "y.cl": ONE.replace("1", "2"),
        "k.cl": USES_ONE,
    }
    corpus = Corpus(tmp_path, files)
    assert [*corpus.kernels] == ["own"]
    needy = corpus.rejected["needy"]
    assert (needy["status"], json.loads(needy["missing"])) == ("needs_defines", ["REAL", "TILE"])
    assert "`defines: {REAL: ..., TILE: ...}`" in needy["reason"]
    assert "`defines: {SIZE: ...}`" in corpus.rejected["demands"]["reason"]
    assert "x.cl, y.cl define `one` differently" in corpus.rejected["k"]["reason"]
    assert "`${value}` is for its host" in corpus.rejected["template"]["reason"]
    mended = Corpus(tmp_path, defines={"REAL": "float", "TILE": 8, "SIZE": 1})
    assert mended.kernels["needy"].code.startswith("#define REAL float\n#define TILE 8\nkernel")
    assert "SIZE" not in mended.kernels["needy"].code and "demands" in mended.kernels


def test_only_what_changed_is_parsed_again(tmp_path):
    files = {f"{n}.cl": kernel(f"k{n}") for n in range(20)}
    files |= {"one.h": ONE, "k.cl": '#include "one.h"\n' + USES_ONE}
    assert Corpus(tmp_path, files).parsed == 21
    assert Corpus(tmp_path).parsed == 0
    assert Corpus(tmp_path, {"3.cl": kernel("renamed")}).parsed == 1
    corpus = Corpus(tmp_path, {"one.h": ONE.replace("1", "7")})
    assert corpus.parsed == 1 and "7" in corpus.kernels["k"].code and len(corpus.all) == 21
    (tmp_path / "results/cache/extract/mine.db").write_text("damaged")
    assert Corpus(tmp_path).parsed == 21


def test_a_header_of_opencl_lends_and_other_programs_keep_their_macros(tmp_path):
    files = {
        "shared.h": "#define SCALE 2\nconstant int two = SCALE;\n",
        "host.h": "#define WIDTH 640 // not __global\n",
        "k.cl": kernel("k", "a[0] = two * SCALE;") + kernel("wide", "a[0] = WIDTH;"),
        "own.cl": "#define CONVERT(x) (x)\nT f(T x) { return x; }\nconst T;\n" + kernel("own"),
        "needy.cl": kernel("needy", "T x = 1; a[0] = CONVERT(x);"),
        "cuda.py": 's = "#define SIZE(a) 4\\n__device__ int g() { return 1; }" # __kernel',
        "sized.cl": kernel("sized", "a[0] = SIZE(a);"),
    }
    corpus = Corpus(tmp_path, files)
    assert not corpus.errors("k")
    missing = {name: json.loads(row["missing"]) for name, row in corpus.rejected.items()}
    assert missing == {"wide": ["WIDTH"], "needy": ["T", "CONVERT"], "sized": ["SIZE"]}
    mended = Corpus(tmp_path, defines={"SIZE(p)": "p[1]"})
    assert "#define SIZE(p) p[1]" in mended.kernels["sized"].code


def test_literals_share_their_macros_and_a_large_source_goes_in_portions(tmp_path, monkeypatch):
    monkeypatch.setattr("tunesmith.extract.readings._BYTES_AT_ONCE", 1)
    first, second = "#define F(x) x\n" + kernel("j"), kernel("k", "a[0] = F(1);")
    corpus = Corpus(tmp_path, {"host.cpp": f'auto a = R"({first})"; auto b = R"({second})";'})
    assert {*corpus.kernels} == {"j", "k"}


def test_what_is_borrowed_may_name_the_kernel(tmp_path):
    files = {
        "names.cl": "#define JOIN(a, b) a##_##b\n#define NAME(a, b) JOIN(a, b)\n#define T int\n",
        "k.cl": kernel("NAME(add, T)", parameters="global T* a"),
    }
    corpus = Corpus(tmp_path, files)
    assert [*corpus.kernels] == ["add_int"] and not corpus.rejected


def test_an_include_whose_name_a_macro_quotes(tmp_path):
    files = {"lib/one.h": ONE, "k.cl": "#include QUOTE(FOLDER/one.h)\n" + USES_ONE}
    assert "k" in Corpus(tmp_path, files, defines={"FOLDER": "lib"}).kernels


def test_an_error_directive_names_the_macros_that_avoid_it(tmp_path):
    choice = "#ifdef WRAP\n#elif EDGE == 1 && !defined(cl_khr_fp16)\n#else\n{}\n#endif\n"
    files = {
        "k.cl": choice.format("#error no border") + kernel("k"),
        "lost.cl": choice.format('#include "gone.h"') + kernel("lost"),
    }
    rejected = Corpus(tmp_path, files).rejected
    assert "`defines: {EDGE: ..., WRAP: ...}`" in rejected["k"]["reason"]
    assert rejected["lost"]["reason"].startswith("lost.cl:4: cannot find gone.h")
    assert rejected["lost"]["status"] == "compile_error"


def test_what_drivers_take_beyond_plain_opencl(tmp_path):
    unused = "int fast(int x);\n" + kernel("unused", "\n#ifdef FAST\na[0] = fast(1);\n#endif\n")
    files = {
        "k.cl": unused + kernel("used", "a[0] = fast(1);"),
        "intel.cl": kernel("intel", "a[0] = intel_sub_group_shuffle(a[1], 0u);"),
        "ptx.cl": kernel("ptx", 'asm("mov.u32 %0, %%laneid;" : "=r"(a[0]));'),
        "two.cl": kernel("two", "a[0] = work_group_reduce_add(1);"),
    }
    corpus = Corpus(tmp_path, files)
    assert {*corpus.kernels} == {"unused", "intel", "ptx"}
    assert "no body" in corpus.rejected["used"]["reason"]
    assert "`options: [-cl-std=CL2.0]`" in corpus.rejected["two"]["reason"]
