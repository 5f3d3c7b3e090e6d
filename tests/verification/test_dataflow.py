"""What a kernel's arguments are found to decide, and where it is found to round."""

import pytest
from running.measuring import problem_of

from tunesmith.tuning.verification.dataflow import dataflow_of
from tunesmith.tuning.verification.operations import nudged

HELPERS = """
#define ROOT(v) sqrt(v)
int within(int v, int n) { return v < 0 ? 0 : v >= n ? n - 1 : v; }
void add(float* to, float v) { *to += v; }
float inverse(float v) { return v > 1 ? rsqrt(v) : 1; }
"""
ARGUMENTS = "global const float* a, global int* keys, global float* y, int n, int m, int w"


def flow_of(body):
    code = f"""{HELPERS} kernel void k({ARGUMENTS}) {{
        const int i = get_global_id(0); float s = 0; {body} y[i] = s; }}"""
    arguments = {"a": {"count": 1}, "keys": {"count": 1}, "y": {"count": 1}, "m": 1, "w": 1}
    return dataflow_of(problem_of(code, arguments=arguments), {}, {"n": 64})


@pytest.mark.parametrize(
    ("body", "steering", "looping"),
    [
        ("s = a[i] * keys[i];", (), ()),
        ("s = a[within(keys[i], n)];", ("keys",), ()),
        ("global const float* p = a + keys[i]; s = *p;", ("keys",), ()),
        ("s = vload4(keys[i], a).x;", ("keys",), ()),
        ("global int* p = keys; p[i] = a[i]; s = y[keys[i]];", ("a", "keys"), ()),
        ("for (int k = keys[i]; k < keys[i + 1]; k++) s += a[i];", ("keys",), ("keys",)),
        ("while (s < 9) s += a[i];", ("a",), ("a",)),
        ("for (int k = 0; k < n && a[k] > 0; k++) s++;", (), ()),
    ],
)
def test_buffers_that_decide_an_address_or_a_loops_end(body, steering, looping):
    flow = flow_of(body)
    assert (flow.steering, flow.looping) == (steering, looping)


def test_guards_and_bounds_are_told_from_strides():
    flow = flow_of(
        "if (i >= n) return; for (int k = 0; k < m / 2; k++) if (a[i * w + k] > 0) s += a[k];"
    )
    assert (flow.guards, flow.bounds, flow.loops_follow_data) == ({"n"}, {"m"}, False)
    assert flow_of("for (int k = 0; k < m; k++) if ((s += a[k]) > 9) break;").loops_follow_data


@pytest.mark.parametrize(
    ("body", "names"),
    [
        ("s = keys[i] * 2 / n;", set()),
        ("s = ROOT(a[i]) / 2;", {"sqrt", "division"}),
        ("for (int k = 0; k < n; k++) add(&s, a[k]);", {"sum", "arithmetic"}),
        ("for (int k = 0; k < n; k++) { float t = s + a[k]; s = t; }", {"sum", "arithmetic"}),
        ("for (int k = 0; k < n; k++) y[k] = a[k] + 1;", {"arithmetic"}),
    ],
)
def test_operations_that_round(body, names):
    assert {each.name for each in flow_of(body).operations} == names


def test_each_call_of_a_helper_is_nudged_by_itself_and_so_is_the_operation_in_it():
    flow = flow_of("s = inverse(a[i]); if (s > 9) s = inverse(s);")
    texts = ["".join(nudged(flow.kernel, site).split()) for site in flow.sites]
    wanted = ["((rsqrt(v))*0x1", "((inverse(a[i]))*0x1", "((inverse(s))*0x1"]
    assert [[each in text for each in wanted] for text in texts] == [
        [True, False, False],
        [False, True, False],
        [False, False, True],
    ]
