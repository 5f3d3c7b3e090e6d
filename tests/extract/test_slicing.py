import tempfile
from pathlib import Path

import pytest
from extract.harness import Corpus, kernel
from hypothesis import given, settings
from hypothesis import strategies as st

from tunesmith.extract.parsing.analysis import analyse
from tunesmith.extract.parsing.requests import Request
from tunesmith.syntax.compiler import Compiler

LIBRARY = """
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define USED 2
#define UNUSED 3
typedef struct pair { int first, second; } pair_t;
enum mode { FAST, SLOW };
constant int table[] = {1, 2}, other = 3;
int unused(int x) { return x * UNUSED; } /* } */
int inner(int x);
int outer(pair_t p) { return inner(p.first) + table[FAST]; }
int inner(int x) { return x * USED; }
"""


@pytest.fixture(scope="module")
def compiler():
    with tempfile.TemporaryDirectory() as scratch:
        yield Compiler(Path(scratch))


def findings(compiler, text, parameters=None, **request):
    request["parameters"] = {k: tuple(map(str, v)) for k, v in (parameters or {}).items()}
    return {each.name: each for each in analyse(Request(text=text, **request), compiler).findings}


def errors(compiler, code, **macros):
    prelude = "".join(f"#define {name} {value}\n" for name, value in macros.items())
    return [each.message for each in compiler.parse(prelude + code).errors]


def test_a_kernel_carries_just_what_it_needs(compiler):
    text = LIBRARY + kernel("k", "pair_t p = {1, 2}; a[0] = outer(p);") + kernel("plain")
    found = findings(compiler, text)
    code = found["k"].code
    assert not errors(compiler, code)
    assert "unused" not in code.lower() and "plain" not in code and "cl_khr_fp64" in code
    assert {*found["k"].symbols} == {
        *("k", "outer", "inner", "pair", "pair_t", "mode", "FAST", "SLOW", "table", "other")
    }
    assert found["plain"].symbols == ("plain",)


def test_editing_one_kernel_leaves_the_others_byte_for_byte(compiler):
    second = "#undef N\n#define N 2\n" + kernel("second", "int sum = N; a[0] = sum;")
    before = findings(compiler, "#define N 1\n" + kernel("sum", "a[0] = N;") + second)
    after = findings(compiler, "// new\n\n#define N 5\n" + kernel("sum", "a[1] = N;\n\n") + second)
    assert before["second"].code == after["second"].code
    assert before["sum"].code != after["sum"].code


def test_a_kernel_that_another_calls_comes_along(compiler):
    text = "#define CALL(f) f(a)\n" + kernel("base") + kernel("k", "CALL(base);")
    assert findings(compiler, text)["k"].symbols == ("base", "k")


def test_a_long_kernel_is_never_cut(compiler):
    body = "".join(f"a[{index}] = '}}';\n" for index in range(2000))
    assert findings(compiler, kernel("k", body))["k"].code == kernel("k", body)


def test_kernels_that_macros_make(compiler):
    text = """
#define HELPERS(T) typedef T T##_t; T twice_##T(T x) { return 2 * x; }
#define MAKE(T) kernel void scale_##T(global T##_t* a) { a[0] = twice_##T(a[0]); }
#define WRAP(name, body) kernel void name(global int* a) body
HELPERS(int)
HELPERS(float)
MAKE(int) MAKE(float)
WRAP(wrapped, { a[0] = 1; })
"""
    found = findings(compiler, text)
    assert {*found} == {"scale_int", "scale_float", "wrapped"}
    assert found["scale_int"].symbols == ("int_t", "scale_int", "twice_int")
    assert not any(errors(compiler, each.code) for each in found.values())


OTHER_VALUES = """
#ifndef MODE
#define MODE 1
#endif
#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
#define MAKE(name) int name(int x) { return x + 3; }
#define STEP_1 1
#define STEP_2 2
#define STEP_3 3
int pick_1(int x) { return x; }
int pick_2(int x) { return -x; }
int pick_3(int x) { return 0; }
int pick_9(int x) { return 9; }
int only_for_two(int x) { return x; }
#if MODE == 2
typedef struct { int v; } box;
enum { BOXED = 1 };
int load(int x) { box b = {only_for_two(x)}; return b.v + BOXED; }
#elif MODE == 3
MAKE(load)
#else
#define load(x) (x)
#endif
#if MODE > 3
#error too large
#endif
#if MODE == 2
int split(long x) {
#else
int split(int x) {
#endif
    return x;
}
#if MODE == 3
__attribute__((reqd_work_group_size(MODE * 2, 1, 1)))
#endif
kernel void k(global int* a) { a[0] = split(JOIN(pick_, MODE)(load(a[0]))) + JOIN(STEP_, MODE); }
kernel void after(global int* a) {}
"""


@pytest.mark.parametrize("baseline", [1, 2, 3])
def test_code_that_another_value_enables_survives(compiler, baseline):
    found = findings(compiler, OTHER_VALUES, parameters={"MODE": (baseline, 1, 2, 3)})["k"]
    assert "define MODE" not in found.code and "pick_9" not in found.code
    assert "after" not in found.code
    for value in (1, 2, 3):
        assert not errors(compiler, found.code, MODE=value)
    assert "too large" in errors(compiler, found.code, MODE=4)
    assert {"box", "BOXED", "only_for_two", "load", "split"} <= {*found.symbols}
    size = found.signatures["k"].required_local_size
    assert size == ((6, 1, 1) if baseline == 3 else None)


def test_code_shared_with_a_host_is_read_as_a_driver_would(compiler):
    text = "#ifdef __OPENCL_VERSION__\ntypedef uint word;\n#else\nusing word = unsigned;\n#endif\n"
    assert findings(compiler, text + kernel("k", "", "global word* a"))["k"].status == "ok"


def test_a_macro_defined_inside_another_kernel(compiler):
    text = kernel("first", "\n#define N 4\na[0] = N;") + kernel("second", "a[0] = N;")
    assert findings(compiler, text)["second"].code == "#define N 4\n" + kernel(
        "second", "a[0] = N;"
    )


def test_a_broken_kernel_spoils_no_other(tmp_path):
    files = {
        "typo.cl": kernel("bad", "a[0] = 1 +;") + kernel("good"),
        "brace.cl": "kernel void open(global int* a) { if (a[0]) {\n}\n" + kernel("swallowed"),
        "off.cl": f"#ifdef WANTED\n{kernel('off')}#endif\n#if 0\n{kernel('dead')}#endif\n",
    }
    corpus = Corpus(tmp_path, files)
    assert {*corpus.kernels} == {"good", "swallowed"}
    statuses = {name: row["status"] for name, row in corpus.rejected.items()}
    assert statuses == {"bad": "compile_error", "open": "truncated", "off": "disabled"}
    assert corpus.rejected["bad"]["reason"] == "typo.cl:2: expected expression"
    assert "#ifdef WANTED" in corpus.rejected["off"]["reason"]


def test_signatures(compiler):
    text = """
typedef float real;
typedef struct { char tag; float3 at; struct { short x[2]; } in[2]; } item;
__attribute__((reqd_work_group_size(8, 4, 1)))
kernel void k(global const real* restrict a, global item* b, local uint4* c, constant half* d,
              read_only image2d_t e, write_only image3d_t f, sampler_t g, float3 h,
              global void* i, global int j[]) {}
"""
    signature = findings(compiler, text)["k"].signatures["k"]
    assert [(p.kind, p.type.spelling, p.type.size, p.writable) for p in signature.parameters] == [
        ("global", "float", 4, False),
        ("global", "item", 48, True),
        ("local", "uint4", 16, False),
        ("constant", "half", 2, False),
        ("image", "image2d_t", 0, False),
        ("image", "image3d_t", 0, True),
        ("sampler", "sampler_t", 0, False),
        ("value", "float3", 16, False),
        ("global", "void", 1, True),
        ("global", "int", 4, True),
    ]
    assert [
        (m.name, m.offset, m.scalar, m.count) for m in signature.parameters[1].type.members
    ] == [
        ("tag", 0, "char", 1),
        ("at", 16, "float", 3),
        ("in[0].x", 32, "short", 2),
        ("in[1].x", 36, "short", 2),
    ]
    assert signature.required_local_size == (8, 4, 1)


FORMS = [
    "#define d{n}() ({value})",
    "int d{n}(void) {{ return {value}; }} // {{",
    "#if P == {p}\nint d{n}(void) {{ return {value}; }}\n#else\n#define d{n}() 0\n#endif",
    "#if P != {p}\n#define d{n}() 1\n#else\nstatic int\nd{n}() {{\n return {value};\n}}\n#endif",
    "int d{n}(void) {{\n#if P == {p}\nreturn {value}; }}\n#else\nreturn '{{'; }}\n#endif",
    "#if P == {p}\nlong d{n}(void) {{ int x;\n#else\nint d{n}(void) {{\n#endif\nreturn {value}; }}",
    "#if P == {p}\nMAKE({n}, {value})\n#else\nMAKE({n}, 0)\n#endif",
    "#define d{n}() bad\n#undef d{n}\n#define d{n}() \\\n ({value})",
    "#if P == {p}\ntypedef struct {{ int v; }} t{n};\n#else\ntypedef int t{n};\n#endif\n"
    "#define d{n}() (sizeof(t{n}) + {value})",
]


@settings(max_examples=60)
@given(
    st.lists(st.tuples(st.sampled_from(FORMS), st.integers(0, 1), st.integers(0, 7)), max_size=7)
)
def test_a_slice_compiles_under_every_value(compiler, definitions):
    text = "#define MAKE(n, value) int d##n(void) { return value; }\nint d0(void) { return 0; }\n"
    for n, (form, p, used) in enumerate(definitions, 1):
        text += form.format(n=n, p=p, value=f"d{used % n}()") + "\n"
    text += kernel("other") + kernel("k", f"a[0] = d{len(definitions)}();")
    code = findings(compiler, text, parameters={"P": (0, 1)})["k"].code
    assert "other" not in code
    assert not errors(compiler, code, P=0) and not errors(compiler, code, P=1)
