"""The rewrites for what real programs do: helpers, short loop nests, group ids, few work-items."""

import pickle
import re

import pytest
from rewrites.test_preconditions import AHEAD, assumed, kernel, text
from rewrites.written_specs import offered

from tunesmith.rewrites import describe, promises_of
from tunesmith.rewrites.catalog import REWRITES
from tunesmith.rewrites.parsing import read_kernel
from tunesmith.rewrites.printing import program_text
from tunesmith.rewrites.tree import Barrier, DeclareShared, Element, For, Reduce
from tunesmith.specs import rewriting as rw
from tunesmith.specs.bindings import extents_of

SORT = """void sort(float* list, int count) {
    for (int i = 0; i < count; i++) {
        int j;
        float value = list[i];
        for (j = i - 1; j >= 0 && value < list[j]; j--) list[j + 1] = list[j];
        list[j + 1] = value;
    }
}"""


def own_text(problem, chosen):
    """Of the kernel, without its helpers."""
    return text(problem, chosen).partition("kernel void k")[2]


def test_the_tree_knows_bounds_address_spaces_barriers_and_reductions():
    code = """kernel void k(global float4* a, int n) {
        local int tile[4][8];
        for (int i = n; i >= 2; i -= 3) *(a + i) += tile[0][1];
        barrier(CLK_LOCAL_MEM_FENCE);
    }"""
    tree = pickle.loads(pickle.dumps(read_kernel(code, (), "k")))
    [loop], [element], [shared] = (tree.body.find(each) for each in (For, Element, DeclareShared))
    assert [*map(str, loop.bounds)] == ["i", "n", ">=", "2", "-3"]
    assert (element.buffer, element.space, element.type.name) == ("a", "global", "float4")
    [tile] = shared.names
    assert (tile.space, tile.type.length, tile.type.element.length) == ("local", 4, 8)
    assert loop.body.find(Reduce)[0].target is element
    assert isinstance(tree.body.statements[-1], Barrier)
    assert "a[i] += tile[0][1];" in program_text(tree)


def test_each_parameter_belongs_to_one_rewrite_which_has_words_for_it():
    assert sorted(name for each in REWRITES for name in each.parameters) == sorted(rw.NEUTRAL)
    assert len({describe({name: 2}) for name in rw.NEUTRAL}) == len(rw.NEUTRAL)


def test_the_checks_are_told_what_a_rewrite_promises():
    assert promises_of(AHEAD) == promises_of({}) == (True, False, True)
    assert not promises_of({rw.RELAXED: 1}).keeps_bits
    assert promises_of({rw.REGROUP: 1}) == (True, True, False)


def test_a_helper_s_loop_and_its_ids_are_rewritten():
    helpers = """int place(void) { return get_global_id(0); }
    void add(global float* to, global float* from, int count) {
        if (count < 1) return;
        for (int j = 0; j < count; j++) to[place()] += from[j];
    }"""
    problem = kernel("add(b, a, n);", helpers)
    assert problem.spec.parameters.keys() >= {rw.CONSTANTS, rw.UNROLL, rw.ITEMS[0], rw.MERGE}
    found = own_text(problem, {rw.CONSTANTS: 1})
    assert "< 64" in found and "add(" not in found and "place(" not in found


@pytest.mark.parametrize(
    "body",
    [
        "b[i] = s + take(&s);",
        "b[i] = n > 0 ? take(&s) : 0;",
        "b[i] = (s = 2, take(&s));",
        "b[i] = a[0] + clear(a);",
        "b[i] = first(a, n);",
        "float floor = 1; b[i] = floor + rounded(&s);",
    ],
)
def test_a_call_stays_where_moving_it_could_change_the_result(body):
    helpers = """float take(float* v) { float f = *v; *v = 0; return f; }
    float clear(global float* p) { p[0] = 0; return 1; }
    float rounded(float* v) { return *v = floor(*v); }
    float first(global float* p, int n) {
        for (int j = 0; j < n; j++) if (p[j] > 0) return p[j];
        return 0;
    }"""
    assert re.search(
        r"(take|clear|first|rounded)\(", own_text(kernel(body, helpers), {rw.FIXED_GROUP: 1})
    )


def test_neighbouring_items_share_the_calls_of_a_helper_that_only_reads():
    helper = "float at(global float* p, int j) { return j < 0 ? 0 : p[j]; }"
    problem = kernel("b[i] = at(a, i - 1) + at(a, i) + at(a, i + 1);", helper)
    assert own_text(problem, AHEAD | {rw.ITEMS[0]: 4, rw.MERGE: 1}).count("at(a") == 4 + 2
    assert own_text(kernel("a[i] = 0; b[i] = at(a, i);", helper), AHEAD).count("a_ahead") == 0


def test_a_small_sort_has_no_loop_and_no_index_left_to_work_out():
    body = """float list[5]; int count = 0;
    for (int j = -n; j <= n; j++) list[count++] = a[i + j];
    sort(list, count);
    b[i] = list[count / 2];"""
    problem = kernel(body, SORT, sizes=[{"n": 2}], **{"global": 64})
    found = own_text(problem, {rw.CONSTANTS: 1, rw.FULL_UNROLL: 1})
    assert "for (" not in found and "if (" not in found
    assert {*re.findall(r"list\[(.*?)\]", found)} == {*"012345"}


@pytest.mark.parametrize(
    "loop",
    [
        "for (int j = 0; j < 4 && a[j] > 0; j++) s += 1;",  # a[3] may not exist
        "float t[2] = {1, s}; for (int j = 0; j < 4 && t[j] > 0; j++) s = s + 1;",
        "int t[4] = {n}; for (int j = 0; j < 4 && t[j] > 0; j++) n = n / t[j];",
        "for (int j = 0; j < 4; j++) { if (a[j] > 0) break; s += 1; }",
        "for (int j = 0; j < 4; j++) j += n;",
        "for (int j = 0; j < 4; j++) s += exp((float)j);",
        "int count = 0; for (int j = 0; j < 3; j++) count++; s /= count;",
    ],
)
def test_a_loop_stays_where_writing_it_out_could_change_the_result(loop):
    assert rw.FULL_UNROLL not in kernel(f"{loop} b[i] = s;").spec.parameters


def test_a_written_out_counter_reaches_a_switch_and_a_do_loop():
    body = (
        "for (int j = 7; j < 9; j++) { switch (j) { case 7: s++; } do s += a[j]; while (s < 0); }"
    )
    found = text(kernel(f"{body} b[i] = s;"), {rw.FULL_UNROLL: 1})
    assert "switch (8)" in found and "a[8]" in found and not re.search(r"\bj\b", found)


def test_known_integers_follow_the_conversions_of_c():
    body = "int m = -4; m /= 2u; uchar c = 255; c++; for (int j = 0; j < 1; j++) b[c + j] = a[m];"
    found = text(kernel(body), {rw.FULL_UNROLL: 1})
    assert "a[(-2)]" not in found and "b[256]" not in found


def test_an_enumerator_in_a_helper_is_not_taken_for_an_argument():
    problem = kernel("put(b);", "enum { n = 3 }; void put(global float* to) { to[0] = n; }")
    assert "put(b)" in own_text(problem, {rw.FIXED_GROUP: 1})


def test_a_loop_across_the_whole_grid_is_unrolled_once_its_step_is_known():
    body = "int all = get_global_size(0); for (long j = i; j < 9 * n; j += all) b[j] = a[j];"
    found = text(kernel(body), AHEAD | {rw.CONSTANTS: 1, rw.UNROLL: 2})
    assert found.index("a[(j + 64)]") < found.index("b[j] =")


def test_ids_of_a_group_come_from_the_global_id():
    code = """kernel void k(global int* a, global int* b) {
        b[get_group_id(0) * 8 + get_local_id(0)] = a[get_local_id(0)] + a[8 + get_group_id(0)]; }"""
    problem = offered(code)
    chosen = AHEAD | {rw.ITEMS[0]: 4, rw.MERGE: 1}
    values = problem.spec.baseline | {"n": 64} | chosen
    assert not all(each.holds(values) for each in problem.spec.constraints)
    assert all(each.holds(values | {rw.GLOBAL_IDS: 1}) for each in problem.spec.constraints)
    chosen[rw.GLOBAL_IDS] = 1
    assert "get_local_id" not in text(problem, chosen) and assumed(problem, chosen).no_offset
    for strided, loads in ((0, 4 + 1), (1, 1 + 4)):  # neighbours share a group; the others, a place
        found = text(problem, chosen | {rw.STRIDED: strided, rw.FIXED_GROUP: 1})
        assert found.count("= a[") == loads


@pytest.mark.parametrize(
    "body",
    [
        "local int t[8]; t[get_local_id(0)] = 1; b[i] = t[0];",
        "b[get_local_id(n)] = 0;",
        "b[i] = a[i] / get_local_size(0);",
    ],
)
def test_ids_stay_where_the_group_matters(body):
    assert not kernel(body).spec.parameters.keys() & {rw.GLOBAL_IDS, *rw.ITEMS}


TRIANGLE = """if (i < n - 1) {{ b[i * n + {diagonal}] = 1;
    for (int j = {start}; j < {end}; j++) {{
        b[i * n + j] += a[j];
        b[j * n + i] = b[i * n + j];
    }} }}"""
ROWS = "for (int j = 0; j < 9; j++) for (int m = 0; m {} n; m++) b[j * n + m] += a[i];"


@pytest.mark.parametrize(
    ("body", "is_spread"),
    [
        (TRIANGLE.format(diagonal="i", start="i + 1", end="n"), True),
        (TRIANGLE.format(diagonal="i", start="i", end="n"), False),
        (TRIANGLE.format(diagonal="i + 1", start="i + 1", end="n"), False),
        (TRIANGLE.format(diagonal="i", start="i + 1", end="n + 1"), False),
        (ROWS.format("<"), True),
        (ROWS.format("<="), False),
        ("for (uint j = 0; j < n; j++) b[get_global_id(0) * n + j] = a[j];", True),
        ("for (int j = 0; j < n; j++) { int at = mad24(j, n, i); b[at] *= 2; }", True),
        ("for (int j = 0; j < 9; j++) b[j * n + i] *= 2;", False),  # n may be 0
        ("for (int j = 1; j < n; j++) b[i * n + j] += b[i * n + j - 1];", False),
        ("for (int j = 0; j < n; j++) b[i] += a[j];", False),
        ("for (int j = 0; j < n; j++) b[(uchar)j] = j;", False),
        ("for (int j = 0; j < n; j++) b[(int)a[j]] = j;", False),
        ("for (int j = 0; j < n; j++) b[i * n + j] = s += a[j];", False),
        ("int j; for (j = 0; j < n; j++) b[i * n + j] = 0; a[i] = j;", False),
        ("s = b[i * n]; for (int j = 0; j < n; j++) b[i * n + j] /= s;", False),
        ("for (int j = 0; j < n; j++) { b[i * n + j] = 0; if (a[j] > 0) break; }", False),
    ],
)
def test_a_loop_is_spread_only_if_its_trips_are_independent(body, is_spread):
    assert (rw.SPREAD in kernel(body).spec.parameters) == is_spread


def test_a_spread_loop_widens_the_grid_and_its_other_stores_are_made_once():
    problem = kernel(TRIANGLE.format(diagonal="i", start="i + 1", end="n"))
    chosen = {rw.RESTRICT: 1, rw.SPREAD: 128}
    launch = extents_of(problem.launches[0], problem.spec.baseline | chosen | {"n": 64})
    assert launch == ((64 * 128,), (8,))
    assert re.search(r"if \(lane == 0u\) {\s*b\[i \* n \+ i\] = 1;", text(problem, chosen))
