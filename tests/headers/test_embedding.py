"""C++ and Python see each kernel's text exactly, whatever it holds and whatever it is called."""

import random
import runpy
import shutil

import pytest
from cpp_programs import compile_program, run
from headers.fleets import PROGRAMS, Fleet
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from tunesmith.headers.catalog import read_catalog
from tunesmith.headers.names import Claim, assign_keys, identifier
from tunesmith.headers.pieces import share_pieces
from tunesmith.settings.headers import HeaderSettings

SHARED = "".join(
    f"float shared_{n}(float x) {{\n  return x * {n}.5f + x;\n}}\n\n" for n in range(40)
)
HOSTILE = '*/ "\\\n#error injected ??/\r\u2028\0 \\'
TEXTS = {
    "class": 'R"(raw)" )__krnl" )" ??/ ??= ???! \\\n \\x41 \\u0041 \0007 \r\n\r\t\x1a\x7f',
    "errno": "// Ünïcödé ✓ 𝄞 \u202e\n",
    "USERS_MACRO": "",
    "_Pragma": "a?" * 50_000,
    "Kernel": "".join(f"int v{n} = {n}; // padding\n" for n in range(40_000)),
    "detail": SHARED + "kernel void detail() {}",
    "one": "// first\n" + SHARED + "kernel void one() {}\n",
    "defined": SHARED,
    HOSTILE: "no newline at the end\\",
}


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_sources_are_exact_in_two_units_and_namespaces(tmp_path, compiler):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    rng, one, two = random.Random(0), Fleet(tmp_path), Fleet(tmp_path)
    alphabet = ['"', "\\", "?", "/", "\n", "\r", "0", "7", "\0", "é", "x", "u", "(", ")"]
    texts = TEXTS | {f"r{n}": "".join(rng.choices(alphabet, k=n * 20)) for n in range(60)}
    for name, text in texts.items():
        one.embed(name, text, origin=HOSTILE)
    two.shortlist(HOSTILE, (), {}, {"class": '"??/', HOSTILE: 1})
    two.shortlist(HOSTILE, ("cpu", HOSTILE, HOSTILE, HOSTILE), {}, {"class": HOSTILE})
    two.write("two")
    include = one.write("one")
    other = tmp_path / "other.cpp"
    other.write_text(
        "#include <one/kernels.hpp>\n"
        "const one::Source* in_another_unit() { return &one::sources::class_; }\n"
    )
    sources, flags = [PROGRAMS / "dump_sources.cpp", other], ("-trigraphs", "-DUSERS_MACRO=5")
    program = compile_program(
        sources, include, tmp_path / "dump", *flags, compiler=compiler, opencl=False
    )
    assert run(program, tmp_path / "source_") == '-Dclass="??/'
    for number, key in enumerate(read_catalog(*one.databases)):
        assert (tmp_path / f"source_{number}").read_bytes() == texts[key].encode()
    module = runpy.run_path(tmp_path / "python" / "one.py")
    assert {key: module["source"](key) for key in module["KERNELS"]} == texts
    assert (include / "one" / "kernels.hpp").read_text().count("float shared_17(") == 1


@given(
    st.lists(st.lists(st.sampled_from([b"}\n", b"\n", b"a" * 70 + b"\n", b"b" * 30 + b"\r", b"c"])))
)
def test_pieces_join_to_their_texts(lines):
    texts = [*map(b"".join, lines)]
    pieces, indices = share_pieces(texts)
    assert [b"".join(pieces[index] for index in each) for each in indices] == texts


def test_namesakes_stay_apart_and_local_kernels_keep_the_plain_name():
    claims = [
        Claim("gemm", "", "gemm.cl", "1", local=True),
        Claim("gemm", "", "gemm.cl", "2", local=False),
        Claim("gemm", "fp16", "gemm.cl", "3", local=True),
        Claim("sum", "", "a/rows.cl", "4", local=True),
        Claim("sum", "", "a/columns.cl", "5", local=True),
        Claim("sum", "", "", "6", local=False),
    ]
    keys = ["gemm", "gemm_imported", "gemm_fp16", "sum_rows", "sum_columns", "sum_imported"]
    assert assign_keys(claims) == keys


_WORDS = st.sampled_from(["", "a", "a_b", "b", "int", "int_", "a b", "imported", "9"])


@given(st.lists(st.tuples(_WORDS, _WORDS, _WORDS, st.booleans()), max_size=12))
def test_every_kernel_gets_an_identifier_of_its_own(fields):
    claims = [Claim(*each[:3], str(number), each[3]) for number, each in enumerate(fields)]
    symbols = {identifier(key) for key in assign_keys(claims)}
    assert len(symbols) == len(claims)
    assert all(each.isidentifier() and "__" not in each and each != "int" for each in symbols)


@pytest.mark.parametrize("name", ["class", "std", "linux", "a::b", "_Mine"])
def test_a_namespace_that_would_not_compile_is_refused(name):
    with pytest.raises(ValidationError):
        HeaderSettings(namespace=name)
