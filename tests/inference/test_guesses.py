"""Inference alone, on kernels that the real extraction has read."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tunesmith.extract.parsing.analysis import analyse
from tunesmith.extract.parsing.requests import Request
from tunesmith.inference.body import Body
from tunesmith.inference.completion import IncompleteError, complete
from tunesmith.inference.loop_nests import loop_nests
from tunesmith.inference.macros import tunable_macros
from tunesmith.specs.bindings import extents_of
from tunesmith.specs.kernel import Kernel
from tunesmith.specs.loading import spec_from
from tunesmith.specs.space import Space
from tunesmith.syntax.compiler import Compiler

SCALE = """kernel void k(global float* a, int n) {
    int i = get_global_id(0);
    if (i < n) a[i] *= 2;
}"""
CALLS = "int g() { return get_group_id(0); } int f() { return g(); }"
JOIN = "#define J(a, b) a##b"
INDIRECT = "\n#define J(a, b) P(a, b)"
PLANE = """kernel void k(global float* a, int cols, int lines) {
    const int i = get_global_id(0), j = get_global_id(1);
    if (i >= cols || j >= lines) return;
    a[j * cols + i] *= 2;
}"""


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clang")
    compiler = Compiler(folder)

    def read(code, **spec):
        findings = analyse(Request(text=code + "\n"), compiler).findings
        [found] = [each for each in findings if each.name == "k"]
        assert found.status == "ok", found.reason
        stated = spec_from({"kernel": "k"} | spec, folder / "k.tune.yaml") if spec else None
        fields = {"code": found.code, "signatures": found.signatures, "spec": stated}
        return Kernel(id="k", name="k", origin="k.cl", **fields)

    return read


def guess(kernel, sizes=None, mode="normal"):
    return complete(kernel, sizes, mode)


def configurations(problem, size):
    space = Space(problem.spec.parameters, problem.spec.constraints, size)
    return [dict(zip(space.names, r, strict=True)) for b in space.batches() for r in b.tolist()]


def with_line(line, before=""):
    return f"""{before}
    kernel void k(global int* a, global int* b) {{ int i = get_global_id(0); {line} }}"""


@pytest.mark.parametrize(
    ("code", "word"),
    [
        (with_line("a[i] = get_local_id(0);"), "get_local_id"),
        (with_line("a[i] = get_num_groups(0);"), "get_num_groups"),
        (with_line("a[i] = 1; barrier(CLK_GLOBAL_MEM_FENCE);"), "barrier"),
        (with_line("__local int t[4]; t[0] = 1; a[i] = t[0];"), "__local"),
        (with_line("a[i] = f();", CALLS), "get_group_id"),
        (with_line("a[i] = ID;", "#define ID get_local_size(0)"), "get_local_size"),
        (with_line("a[i] = ID(group);", "#define ID(w) get_##w##_id(0)"), "get_group_id"),
        (with_line("a[i] = get_lo\\\ncal_id(0);"), "get_local_id"),
        (with_line("\n#ifdef FAST\na[i] = sub_group_reduce_add(i);\n#endif\n"), "sub_group"),
        (with_line("\n#ifdef FAST\na[i] = work_group_all(i);\n#endif\n"), "work_group_all"),
        (with_line("\n#ifdef F\nJ(sub_gr, oup_any)(i);\n#endif\n", JOIN), "sub_group"),
        (with_line("a[i] = 1;", "__attribute__((reqd_work_group_size(8, 1, 1)))"), "reqd_"),
        (with_line("a[atomic_inc(b)] = i;"), "atomic_inc"),
        (with_line("a[i] = (int)atomic_inc(b);"), "atomic_inc"),
        (with_line("a[i] = NEXT", "#define NEXT atomic_inc(b);"), "atomic_inc"),
        (with_line("atomic_xchg(b, i);"), "atomic_xchg"),
        (with_line("atomic_min(b, i); atomic_min((global uint*)b, -i);"), "atomic_min"),
        (with_line("atomic_inc(b);\n#ifdef F\na[i] = b[0];\n#endif\n"), "atomic_inc"),
        (
            with_line("J(J(l, o), J(c, J(a, l))) int t[4];", JOIN.replace("J", "P") + INDIRECT),
            "local",
        ),
        (with_line("atomic_add(b, i); atomic_max(b, i);"), "atomic_add"),
        (with_line("atomic_add(b, 1); a[i] = b[0];"), "atomic_add"),
        (with_line("atomic_add(b, 1), a[i] = *(b);"), "atomic_add"),
        (with_line("atomic_add(b + 1, b[0]);"), "atomic_add"),
        (with_line('printf("%d", i); a[i] = 1;'), "printf"),
        ("kernel void k(global int* a) { a[0] = 1; }", "single item"),
    ],
)
def test_any_doubt_leaves_the_work_group_size_alone(read, code, word):
    assert word in guess(read(code)).left_alone


@pytest.mark.parametrize(
    "code",
    [
        with_line(
            "a[i] = get_global_size(0); /* barrier() */ int localised = 0; // get_local_id\n"
        ),
        with_line("if (i > 2) atomic_inc(&b[a[i]]); else atomic_add(b + 1, 2);"),
        with_line("a[i] = 1;", "kernel void other(global int* a) { a[get_local_id(0)] = 1; }"),
        with_line("a[i] = 1;", "__attribute__((work_group_size_hint(8, 1, 1)))"),
        with_line("int l = 1, o = 2, c = 3; J(a, )[i] = l + o + c;", JOIN),
        with_line("\n#ifdef F\na[0] = 1;\n#endif\nint l, o, c; J(a, )[i] = l = o = c = 1;", JOIN),
        with_line("count(b, a[i]);", "void count(global int* to, int at) { atomic_inc(to + at); }"),
        with_line("a[i] = 1; goto end; a[i] = 2; end: ;"),
    ],
)
def test_indifferent_kernels_are_tuned(read, code):
    assert guess(read(code)).left_alone is None


def test_extents_come_from_guards_and_names(read):
    code = """typedef struct { int a; float b; } S;
    kernel void k(read_only image2d_t in, write_only image2d_t out, sampler_t s, constant S* c,
                  int u, int imageHeight, int x_offset, int radius, float gain, int x) {
        int i = get_global_id(0), j = get_global_id(1);
        if (i >= u) return;
        write_imagei(out, (int2)(i, j), (int4)(read_imageui(in, s, (int2)(i, j)).x));
    }"""
    spec = guess(read(code)).problem.spec
    values = {name: str(each.value) for name, each in spec.arguments.items() if each.value}
    assert 0 < float(values.pop("gain")) < 1
    assert values == {"u": "x", "imageHeight": "y", "x_offset": "0", "radius": "1", "x": "1"}
    assert spec.arguments["in"].format == "R/UNSIGNED_INT32"
    assert spec.arguments["out"].format == "RGBA/SIGNED_INT32"
    assert spec.arguments["c"].count.value({}) * 8 <= 65536


def test_buffers_cover_strided_indices(read):
    spec = guess(read(with_line("int at = 12 * i; a[at + 11] = b[i];"))).problem.spec
    [size] = spec.sizes
    assert spec.arguments["a"].count.value(size) >= 12 * size["x"]
    assert spec.arguments["b"].count.value(size) < 4 * size["x"]


@pytest.mark.parametrize("index", ["i * 3 + 2", "mad24(i, 3, 2)"])
def test_a_stride_may_follow_the_id(read, index):
    spec = guess(read(with_line(f"a[{index}] = 1;"))).problem.spec
    assert spec.arguments["a"].count.value(spec.sizes[0]) >= 3 * spec.sizes[0]["x"]


def test_guesses_follow_arguments_into_helpers_and_through_local_memory(read):
    code = """bool is_outside(int at, int end) { return at >= end; }
    kernel void k(global int* order, global int* plain, local int* copy, int u) {
        if (is_outside(get_global_id(0), u)) return;
        copy[0] = order[0];
        plain[copy[0]] += 1;
    }"""
    arguments = guess(read(code)).problem.spec.arguments
    assert str(arguments["u"].value) == "x"
    assert arguments["order"].range[1] == 16 < arguments["plain"].range[1]


def test_a_step_that_parts_rows_is_a_stride(read):
    code = """kernel void k(global uchar* src, int srcStep, global uchar* dst, int dst_step,
                            int rowsPerWI, int step) {
        int x = get_global_id(0), y = get_global_id(1) * rowsPerWI;
        *(global float*)(dst + mad24(y, dst_step, x * 4)) = src[y * srcStep + x] + step;
    }"""
    spec = guess(read(code)).problem.spec
    values = {name: str(each.value) for name, each in spec.arguments.items() if each.value}
    assert values == {"srcStep": "x", "dst_step": "16 * x", "rowsPerWI": "1", "step": "1"}
    assert spec.arguments["dst"].count.value({"x": 999, "y": 999}) >= 16 * 999 * 999


def test_a_loop_over_an_extent_makes_the_launch_smaller(read):
    code = """kernel void k(global float* a, int n) {
        for (int j = 0; j < n; j++) a[get_global_id(0)] += j; }"""
    assert guess(read(code)).problem.spec.sizes[0]["x"] ** 2 <= 1 << 24
    assert guess(read(SCALE)).problem.spec.sizes[0]["x"] == 1 << 20
    loops = "for (int i=0;i<n;i++) for (int j=0;j<4;j++) {} for (int k=0;k<n;k++) {}"
    body = Body(f"kernel void k(int n) {{ {loops} }}", "k")
    assert loop_nests(body, ["n"]) == {(1, 0), (1, 1), (4, 1)}


@settings(max_examples=15)
@given(x=st.integers(1, 5000), y=st.integers(1, 500))
def test_every_work_group_divides_the_grid(read, x, y):
    size = {"x": x, "y": y}
    problem = guess(read(PLANE), [size]).problem
    found = configurations(problem, size)
    assert problem.inferred
    assert problem.spec.baseline == {"LOCAL_X": 0, "LOCAL_Y": 0, "LOCAL_Z": 0}
    assert found.count(problem.spec.baseline) == 1 < len(found)
    for each in filter(problem.spec.baseline.__ne__, found):
        grid, group = extents_of(problem.launches[0], size | each)
        assert grid == (x, y)
        assert (x % group[0], y % group[1], each["LOCAL_Z"]) == (0, 0, 1)


def test_modes_and_sizes_change_the_lists_and_not_the_version(read):
    problems = [guess(read(PLANE), None, m).problem for m in ("rapid", "normal", "exhaustive")]
    counts = [len(configurations(each, each.spec.sizes[0])) for each in problems]
    assert counts[0] < counts[1] < counts[2]
    problems.append(guess(read(PLANE), [{"y": 10, "x": 30}]).problem)
    assert len({each.version for each in problems}) == 1


def test_a_guard_ties_a_specs_sizes_to_the_launch(read):
    problem = guess(read(PLANE, sizes=[{"lines": 32, "cols": 64}])).problem
    assert [*map(str, problem.spec.global_size)] == ["cols", "lines"]
    assert problem.guessed == ("a",)
    assert not problem.inferred


def test_a_spec_of_arguments_alone_still_tunes_the_work_group(read):
    stated = {"a": {"count": 65536}, "b": {"range": [0, 65536]}}
    problem = guess(read(with_line("b[i] = a[b[i]];"), arguments=stated)).problem
    assert problem.inferred and "LOCAL_X" in problem.spec.parameters
    assert problem.spec.arguments["a"].count.value({}) == 65536
    assert problem.spec.arguments["b"].range == (0, 65536)
    assert problem.guessed == ("b",)


def test_stated_arguments_are_kept(read):
    stated = {"sizes": [{"m": 64}], "global": "m", "arguments": {"a": {"fill": "ones"}}}
    arguments = guess(read(SCALE, **stated)).problem.spec.arguments
    assert (arguments["a"].fill, str(arguments["n"].value)) == ("ones", "m")
    assert arguments["a"].count.value({"m": 64}) >= 64


@pytest.mark.parametrize(
    ("code", "spec", "key"),
    [
        (with_line("a[i] = get_local_id(0);"), {"parameters": {"P": [1]}}, "`global` and `local`"),
        (with_line("a[i] = 1;"), {"sizes": [{"n": 8}]}, "`global`"),
        (SCALE.replace("= get", "= 4 * get"), {"sizes": [{"n": 8}]}, "`global`"),
        (SCALE.replace("if (i", "i /= 4; if (i"), {"sizes": [{"n": 8}]}, "`global`"),
        (SCALE, {"local": [4, 4]}, "`global`"),
        (
            "kernel void k(global int* a, local int* t) { a[0] = t[0]; }",
            {"parameters": {"P": [1, 2]}, "global": 8, "local": "P"},
            "`arguments.t.count`",
        ),
    ],
)
def test_an_unsound_guess_names_the_key_to_add(read, code, spec, key):
    with pytest.raises(IncompleteError) as error:
        guess(read(code, **spec))
    assert f"add {key}" in error.value.reason


def test_macros_that_look_tunable():
    defaults = {"TILE": 16, "RADIUS": 3, "USE_FMA": 1, "U": 2, "BLOCK_UNUSED": 8}
    head = "".join(f"#ifndef {k}\n#define {k} {v} // note\n#endif\n" for k, v in defaults.items())
    body = Body(f"{head}#if USE_FMA\n#pragma unroll U\nf(TILE, RADIUS);\n#endif\n", "k")
    assert tunable_macros(body) == {
        "TILE": [4, 8, 16, 32, 64],
        "USE_FMA": [0, 1],
        "U": [1, 2, 4, 8],
    }


def test_a_sparse_matrixs_row_starts_ascend(read):
    rows = "for (int j = a[i]; j < a[i + 1]; j++) b[j] = i;"
    neighbours = "for (int j = 0; j < 2; j++) b[i] += a[i] - a[i + 1];"
    for line, fill in ((rows, "index"), (neighbours, "random")):
        arguments = guess(read(with_line(line))).problem.spec.arguments
        assert (arguments["a"].fill, arguments["b"].fill) == (fill, "random")


def test_a_loops_bound_is_an_extent_unless_its_name_says_otherwise(read):
    code = """kernel void k(global float* a, global float* c, int ni, int nj, int nk, int radius) {
        int j = get_global_id(0), i = get_global_id(1);
        if (i < ni && j < nj)
            for (int k = 0; k < nk; k++)
                for (int r = 0; r < radius; r++) c[i * nj + j] += a[i * nk + k];
    }"""
    spec = guess(read(code)).problem.spec
    [size] = spec.sizes
    assert spec.arguments["nk"].value.value(size) == size["x"] >= 64
    assert spec.arguments["radius"].value.value(size) == 1


def test_two_extents_that_multiply_an_index_mean_three_dimensions(read):
    code = """kernel void k(global float* a, int nq, int np, int ns) {
        int p = get_global_id(0), q = get_global_id(1);
        if (p < np && q < nq)
            for (int s = 1; s < ns; s++) a[q * np + p] += a[s * (nq * np) + q * np + p];
    }"""
    spec = guess(read(code)).problem.spec
    [size] = spec.sizes
    assert spec.arguments["a"].count.value(size) >= size["x"] ** 3
