"""Each rewrite is made where it is safe, and refused where it is not."""

import re

import pytest
from rewrites.written_specs import offered

from tunesmith.rewrites import assumptions, text_of
from tunesmith.specs import rewriting as rw
from tunesmith.specs.bindings import extents_of, offset_of
from tunesmith.specs.rewriting import Assumptions

HEAD = "kernel void k(global float* a, global float* b, int n, float s) { int i = get_global_id(0);"
AHEAD = {rw.RESTRICT: 1, rw.PREFETCH: 1}


def kernel(body, before="", **keys):
    return offered(f"{before}\n{HEAD}\n{body}\n}}", **keys)


def text(problem, chosen):
    return text_of(problem, problem.spec.baseline | chosen, problem.spec.sizes[0])


def assumed(problem, chosen):
    return assumptions(problem, problem.spec.baseline | chosen, problem.spec.sizes[0])


def test_the_baseline_is_the_original_and_assumes_nothing():
    problem = kernel("b[i] = a[i] * n; // as written")
    assert text(problem, {}) == problem.code
    assert assumed(problem, {}) == Assumptions()


def test_a_spec_gets_rewrites_only_on_request():
    assert kernel("b[i] = a[i];", rewrites=None).spec.parameters == {}


def test_restrict_and_const_follow_what_is_written():
    problem = kernel("b[i] = a[i];")
    assert "const global float * restrict a,\n    global float * restrict b" in text(problem, AHEAD)
    assert assumed(problem, AHEAD) == Assumptions(disjoint=[(0, 1)])


def test_buffers_that_are_only_read_may_overlap():
    code = "kernel void k(global int* a, global int* b, global int* c) { c[0] = a[0] + b[0]; }"
    assert assumed(offered(code), AHEAD).disjoint == ((0, 2), (1, 2))


@pytest.mark.parametrize(
    "store",
    [
        "global float* p = a + 1; *p = 0;",
        "global float* p = n ? a : b; p[0] = 0;",
        "set(a);",
        "vstore4((float4)(0), 0, a);",
        "*(global float*)(size_t)a = 0;",
        "struct { global float* p; } h = {a}; *h.p = 0;",
        "global float* p = a; global float** q = &p; **q = 0;",
        "*same(a) = 0;",
        "(&a[i])[1]++;",
    ],
)
def test_a_store_is_seen_through_any_pointer(store):
    helpers = (
        "void set(global float* p) { *p = 0; } global float* same(global float* p) { return p; }"
    )
    problem = kernel(f"s = b[i]; {store} s += a[3];", helpers)
    assert assumed(problem, AHEAD).disjoint == ((0, 1),)
    assert "s += a[3]" in text(problem, AHEAD)


@pytest.mark.parametrize("talk", ["barrier(CLK_GLOBAL_MEM_FENCE);", "wait();"])
def test_a_kernel_with_barriers_keeps_its_grid_and_its_written_buffers(talk):
    helper = "void wait(void) { mem_fence(CLK_GLOBAL_MEM_FENCE); }"
    body = f"for (int j = 0; j < n; j++) {{ b[i] += a[j]; {talk} }} b[get_local_size(0)] = 0;"
    problem = kernel(body, helper)
    assert not problem.spec.parameters.keys() & {*rw.ITEMS, rw.PAD, rw.SWAP, rw.REGISTERS}
    found = text(problem, {rw.RESTRICT: 1, rw.FIXED_GROUP: 1, rw.UNROLL: 4})
    assert re.findall(r"restrict (\w)", found) == ["a"]
    assert "reqd_work_group_size(8, 1, 1)" in found
    assert "#pragma unroll 4" in found
    assert "get_local_size" not in found


def test_integers_become_constants_and_floats_never():
    problem = kernel("if (i < n) b[i] = s * a[get_global_size(0) - 1];")
    assert "i < 64" in text(problem, {rw.CONSTANTS: 1})
    assert "s * a[((size_t)64L) - 1]" in text(problem, {rw.CONSTANTS: 1})
    assert assumed(problem, {rw.CONSTANTS: 1}) == Assumptions(
        scalars={2: "40000000"}, sizes={"n": 64}
    )


@pytest.mark.parametrize(
    "body",
    [
        "b[i] = a[i] / n;",
        "b[i] /= n;",
        "int m = 2 * n; b[i] = a[i] * sqrt((float)m);",
        "for (int j = 0; j < n; j++) b[i] += exp((float)j);",
        "b[i] += n > 3 ? a[i] * s : 0.0f;",
        "n++; b[n] = 0;",
    ],
)
def test_an_integer_that_could_change_a_rounding_is_no_constant(body):
    assert rw.CONSTANTS not in kernel(body).spec.parameters


@pytest.mark.parametrize(
    ("loop", "is_kept"),
    [
        ("b[i] += a[j];", True),
        ("b[2 * i] += a[j]; b[2 * i + 1] -= b[2 * i];", True),
        ("b[i] += b[j];", False),
        ("if (a[j] > 0) b[i] += 1;", False),
        ("b[i] += 1; if (a[j] > 0) return;", False),
        ("b[i] += 1; i++;", False),
        ("b[i] += *b;", False),
        ("b[(int)a[0]] += 1; a[j] = 0;", False),
    ],
)
def test_only_an_element_that_nothing_else_can_reach_is_kept_in_a_register(loop, is_kept):
    problem = kernel(f"for (int j = 0; j < n; j++) {{ {loop} }}")
    assert (rw.REGISTERS in problem.spec.parameters) == is_kept


@pytest.mark.parametrize("head", ["while (b[i] < 5)", "for (int j = b[i]; j < n; j++)"])
def test_an_element_that_the_loop_s_head_reads_stays_in_memory(head):
    assert rw.REGISTERS not in kernel(f"{head} b[i] += 1;").spec.parameters


def test_a_load_passes_only_the_stores_to_other_elements():
    found = text(kernel("b[i] = 1; s = b[i + 1]; s += b[n]; s -= b[i]; a[0] = s;"), AHEAD)
    assert found.index("b[i + 1]") < found.index("b[i] = 1") < found.index("b[n]")
    assert "s -= b[i]" in found


def test_vector_loads_need_an_aligned_index():
    chosen = AHEAD | {rw.VECTORS: 1, rw.UNROLL: 4}
    problem = kernel("for (int j = 0; j < n; j++) s += a[i * n + j]; b[i] = s;")
    assert assumed(problem, chosen).aligned == {}
    assert assumed(problem, chosen | {rw.CONSTANTS: 1}).aligned == {0: 16}


def test_merged_items_share_their_loop_and_its_load():
    problem = kernel("if (i < n) for (int j = 0; j < n; j++) b[i] += a[j] * a[j * n + i];")
    chosen = AHEAD | {rw.REGISTERS: 1, rw.ITEMS[0]: 4, rw.MERGE: 1}
    merged = text(problem, chosen).partition("one_by_one:")[0]
    assert (merged.count("for ("), merged.count("a[j]"), merged.count("a[j * n + ")) == (1, 1, 4)
    assert assumed(problem, chosen).no_offset


def test_neighbouring_items_read_each_pixel_of_a_stencil_once():
    code = """kernel void k(read_only image2d_t a, write_only image2d_t b, int n) {
        const sampler_t s = CLK_ADDRESS_CLAMP;
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        float4 sum = 0;
        for (int y = -(n / 2); y <= n / 2; y++)
            for (int x = -1; x <= 1; x++) sum += read_imagef(a, s, at + (int2)(x, y));
        write_imagef(b, at, sum);
    }"""
    problem = offered(code, sizes=[{"n": 3}], local=[1, 1], **{"global": [8, 8]})
    chosen = AHEAD | {rw.CONSTANTS: 1, rw.FULL_UNROLL: 1, rw.MERGE: 1}
    chosen |= {rw.ITEMS[0]: 4, rw.ITEMS[1]: 2}
    assert text(problem, chosen).count("read_imagef") == (4 + 2) * (2 + 2)
    assert assumed(problem, chosen).disjoint == ((0, 1),)


def test_items_that_may_return_after_a_store_are_not_merged():
    problem = kernel("b[i] = 0; if (a[i] > 0) return; b[i] = 1;")
    assert rw.ITEMS[0] in problem.spec.parameters
    assert rw.MERGE not in problem.spec.parameters


@pytest.mark.parametrize(
    "body",
    ["b[n && place()] = 0;", "b[get_global_id(n)] = 0;", "b[atomic_inc((global int*)a)] = i;"],
)
def test_the_grid_stays_unless_each_item_can_be_told_its_place(body):
    helper = "int place(void) { return get_global_id(0); }" * ("place" in body)
    assert not kernel(body, helper).spec.parameters.keys() & {*rw.ITEMS, rw.PAD}


def test_a_prime_size_needs_a_padded_grid():
    problem = kernel("b[i] = a[i];", sizes=[{"n": 101}])
    values = problem.spec.baseline | {"n": 101, rw.ITEMS[0]: 4}
    assert not all(each.holds(values) for each in problem.spec.constraints)
    values[rw.PAD] = 1
    assert all(each.holds(values) for each in problem.spec.constraints)
    assert extents_of(problem.launches[0], values) == ((32,), (8,))
    assert offset_of(problem.launches[0], values) == (101,)


def test_relaxed_maths_needs_a_tolerance():
    body = "b[i] = exp(a[i]) / s;"
    assert rw.RELAXED not in kernel(body).spec.parameters
    assert rw.RELAXED not in kernel(body, tolerance={"relative": 0}).spec.parameters
    found = text(kernel(body, tolerance={"relative": 1e-3}), {rw.RELAXED: 1})
    assert "native_divide((float)(native_exp(a[i]))" in found


def test_indices_that_differ_by_a_multiple_of_two_to_the_32_are_other_elements():
    problem = kernel("b[i] = a[i] + a[i + 4294967296UL] + a[(long)i] + a[i + 0UL];")
    found = text(problem, AHEAD)
    assert "= a[i + 4294967296UL];" in found
    assert found.count("= a[") == 4  # nor is an index of one type taken for that of another


def test_lanes_of_a_vector_load_are_true_neighbours():
    body = "long j = 4L * i; b[i] = a[j] + a[j + 1] + a[j + 2] + a[j + {}];"
    for last, aligned in (("3", {0: 16}), ("4294967299L", {})):
        assert assumed(kernel(body.format(last)), AHEAD | {rw.VECTORS: 1}).aligned == aligned


def test_an_index_with_an_effect_is_kept_even_where_its_value_is_not_needed():
    body = "int t = 0; for (int j = 0; j < 99; j++) { b[i] += 1; b[i + n * t++] += 2; } a[i] = t;"
    problem = kernel(body.replace("a[i] = t", "a[t] = 0"), sizes=[{"n": 0}], **{"global": 64})
    assert "t++" in text(problem, {rw.RESTRICT: 1, rw.CONSTANTS: 1, rw.REGISTERS: 1})


@pytest.mark.parametrize(
    "talk", ["atomic_inc((global int*)b + 9);", "s = *(volatile global float*)(b + 9);"]
)
def test_a_buffer_through_which_items_may_talk_is_not_restricted(talk):
    problem = kernel(f"b[i] = a[i]; {talk}")
    assert re.findall(r"restrict (\w)", text(problem, {rw.RESTRICT: 1})) == ["a"]


def test_atomics_in_one_buffer_keep_the_sums_of_another_in_memory():
    body = "for (int j = 0; j < n; j++) { b[i] += 1; atomic_xchg((global int*)a, j); }"
    assert rw.REGISTERS not in kernel(body).spec.parameters


def test_each_volatile_load_is_made():
    code = """kernel void k(volatile global int* a, global int* b) {
        b[get_global_id(0)] = a[0] + a[0]; }"""
    assert text(offered(code), AHEAD).count("a[0]") == 2
    assert text(kernel("volatile int j = i; b[i] = a[j] + a[j];"), AHEAD).count("a[j]") == 2


def test_each_item_makes_its_own_atomic_operation():
    code = "kernel void k(global int* a) { if (get_global_id(0) < 99) {} atomic_inc(a); }"
    assert text(offered(code), {rw.ITEMS[0]: 4, rw.MERGE: 1}).count("atomic_inc") == 4


@pytest.mark.parametrize("narrow", ["uchar", "short", "bool"])
def test_a_narrow_integer_may_wrap_around(narrow):
    body = f"{narrow} j = i + 65536; b[i] = 1; s = b[j]; s += a[i] + a[({narrow})i]; b[i] += s;"
    found = text(kernel(body), AHEAD)
    assert found.index("b[i] = 1") < found.index("b[j]")
    assert f"a[({narrow})i]" in found


def test_a_narrow_counter_is_not_counted_with():
    problem = kernel("for (uchar j = 250; j < n; j += 2) s += a[j]; b[i] = s;")
    assert text(problem, AHEAD | {rw.UNROLL: 4}).count("a[") == 1


@pytest.mark.parametrize("same", ["a[(i << 2) + n]", "a[mad24(i, 4, n)]", "*(a + (n + i * 4))"])
def test_an_element_is_loaded_once_however_its_index_is_spelt(same):
    assert text(kernel(f"b[i] = a[4 * i + n] * {same};"), AHEAD).count("a[") == 1


def test_a_parameter_that_hides_a_name_of_the_program_is_still_seen_to_be_written():
    problem = kernel("b[i] = a[i];", "constant int b = 1;")
    assert assumed(problem, AHEAD).disjoint == ((0, 1),)
