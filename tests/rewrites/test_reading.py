"""Macros, conditionals and the corners of C, on the way into our tree and out again."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rewrites.written_specs import offered

from tunesmith.rewrites import text_of
from tunesmith.rewrites.layout import laid_out, tokens_of
from tunesmith.rewrites.parsing import read_kernel
from tunesmith.rewrites.printing import program_text
from tunesmith.rewrites.tree import NotRewritable
from tunesmith.specs.recorded import Recorded
from tunesmith.specs.rewriting import RESTRICT

TOKENS = 'a 1 1.f 0x1e+2 + - ++ -- * & && / ( ) [ ] { } ; , -> = == < << ! return \'"\' "a;b"'


def read(body, before="", options=()):
    kernel = read_kernel(f"{before}\nkernel void k(global int* a) {{\n{body}\n}}", options, "k")
    if kernel.obstacle:
        raise NotRewritable(kernel.obstacle)
    return program_text(kernel)


@given(st.lists(st.sampled_from(TOKENS.split()), max_size=12))
def test_laying_out_neither_joins_nor_loses_tokens(tokens):
    assert [each for each in tokens_of(laid_out(tokens)) if each != "\n"] == tokens


@pytest.mark.parametrize(
    ("before", "body", "expected"),
    [
        ("#define M -1", "a[0] = 2-M;", "a[0] = 2 - -1;"),
        ("#define A 1", "a[0] = A;\n#undef A\n#define A 2\na[1] = A;", "= 1;\n    a[1] = 2;"),
        ("#define AS(t, x) as_##t(x)", "a[0] = AS(int, FLT_MAX);", "as_int(FLT_MAX)"),
        ("#define F (1)\n#define G(x) x", "a[F] = G\\\n(3);", "a[(1)] = 3;"),
        ("#define N 4", "#pragma unroll N\nfor (;;) break;", "#pragma unroll 4\n    for (; ; )"),
        ("", "int x = 1, *p = &x, m[2][3];", "int x = 1;\n    int *p = &x;\n    int m[2][3];"),
        ("", "int x = 1; { int x = 2; a[x] = 0; } a[x] = 1;", "a[x_2] = 0;\n    }\n    a[x] = 1"),
        ("", "a[0] = (1 - (int2)(0)).x + '(';", "a[0] = (1 - (int2)(0)).x + '(';"),
        ("constant int c = 1;", "a[0] = c; int c = 2;", "a[0] = c;\n    int c_2 = 2;"),
        ("", "for (int i = 0, j = 1; ; i++) a[i] = j;", "int j = 1;\n        for (; ; i++)"),
    ],
)
def test_what_is_read_means_the_same(before, body, expected):
    assert expected in read(body, before)


def test_build_options_define_macros():
    assert "a[1] = 7;" in read("a[ONE] = N;", options=["-D N=7 -DONE"])


def test_a_driver_whose_macros_choose_other_code_cannot_build_it():
    before = (
        "#define WIDE defined(__NV_CL_C_VERSION)\n#if WIDE\n#define N 1\n#else\n#define N 2\n#endif"
    )
    found = read("a[0] = N;", before)
    assert "a[0] = 2;" in found
    assert "#define WIDE defined ( __NV_CL_C_VERSION )\n#if WIDE\n#error" in found


def test_a_conditional_that_only_enables_an_extension_needs_no_check():
    before = "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif"
    assert "#error" not in read("#ifdef MINE\na[0] = 1;\n#endif", before)


@pytest.mark.parametrize(
    "body",
    [
        "again: goto again;",
        'printf("a");',
        "a[0] = __LINE__;",
        "a[0] = ({ 1; });",
        "0[a] = 1;",
        "#pragma OPENCL FP_CONTRACT OFF\na[0] = 1;",
        "a[0] = " + "1 + " * 3000 + "1;",
    ],
    ids=range(7),
)
def test_a_kernel_that_the_tree_cannot_hold_is_left_as_it_is(body, caplog):
    with pytest.raises(NotRewritable):
        read(body)
    assert offered(f"kernel void k(global int* a) {{\n{body}\n}}").spec.rewriting is None
    assert "`k` is tuned as written: it" in caplog.text


@pytest.mark.parametrize(
    "body", ["a[0] = " + "a[1] + " * 150 + "1;", "if (a[0]) " * 75 + "a[0]++;"], ids=range(2)
)
def test_the_deepest_kernel_that_is_read_can_be_rewritten(body):
    code = f"kernel void k(global int* a) {{ a[get_global_id(0)] = 0; {body} }}"
    problem = offered(code)
    chosen = {name: values[1] for name, values in problem.spec.parameters.items()}
    assert "restrict a" in text_of(problem, chosen, {"n": 64})


@pytest.mark.parametrize(
    ("setting", "use", "is_defined"),
    [
        ("v.xyz = 1;", "v", False),
        ("v.lo = 1; v.s2 = 1;", "v.wwww", False),
        ("v.xyz = 1; v.w += 1;", "v", False),
        ("v.xyz = 1;", "v.xyzx", True),
        ("v.even = 1; v.s13 = 1;", "v", True),
        ("v = 1;", "v", True),
        ("fill(&v);", "v", True),
    ],
)
def test_a_result_with_a_lane_that_is_never_set_is_not_rewritten(setting, use, is_defined):
    code = f"""void fill(int4* v) {{ *v = 0; }}
        int4 make(void) {{ int4 v; {setting} return {use}; }}
        kernel void k(global int* a) {{ vstore4(make(), 0, a); }}"""
    assert bool(offered(code).spec.rewriting) == is_defined


@pytest.mark.parametrize(("channel_order", "is_defined"), [(0x10B0, True), (0x10B5, False)])
def test_an_image_with_one_channel_uses_one_lane(channel_order, is_defined):
    code = """kernel void k(write_only image2d_t to) {
        float4 pixel; pixel.x = 1; write_imagef(to, (int2)(get_global_id(0), 0), pixel); }"""
    image = {
        "type": 0x10F1,
        "channel_order": channel_order,
        "channel_type": 0x10DE,
        "shape": (8, 1),
    }
    launch = {"size": {"n": 64}, "arguments": [{"allocation": 0, "image": image}]}
    recorded = Recorded(folder="app", programs=["key"], launches=[launch])
    assert bool(offered(code, recorded=recorded).spec.rewriting) == is_defined


def test_each_value_of_a_spec_s_own_parameter_gets_its_own_text():
    code = "kernel void k(global int* a, global int* b) { b[0] = a[V]; }"
    problem = offered(code, parameters={"V": [1, 2]}, baseline={"V": 1})
    assert "a[2]" in text_of(problem, problem.spec.baseline | {"V": 2, RESTRICT: 1}, {"n": 64})


def test_reading_leaves_the_callers_signal_handlers_and_timer_alone():
    """In a new process, since libclang installs some handlers only once."""
    script = """
import signal
from tunesmith.rewrites.parsing import read_kernel
seen = []
signal.signal(signal.SIGUSR1, lambda *_: seen.append(1))
signal.setitimer(signal.ITIMER_PROF, 1000)
for _ in range(2):
    read_kernel("kernel void k(global int* a) { a[0] = 1; }", (), "k")
    signal.raise_signal(signal.SIGUSR1)
assert seen == [1, 1]
assert signal.getitimer(signal.ITIMER_PROF)[0] > 900
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_macro_that_drivers_read_differently_stops_the_rewrites_only_where_it_is_used():
    options = [r"""-DSEP='\n' -DSUM="1 + 2" """]
    assert "1 + 2" in read("a[0] = SUM;", options=options)
    with pytest.raises(NotRewritable, match="quoting"):
        read("a[0] = SEP;", options=options)
