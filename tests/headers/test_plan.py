"""What the headers may assume of a kernel's arguments."""

from headers.fleets import problem
from headers.lookup_inputs import TILED

from tunesmith.headers.plan import plan_of


def test_only_harmless_values_may_replace_a_users_data():
    code = "kernel void k(global float* a, global float* b, global int* c, global int* d) {}"
    stated = {"b": {"fill": "zeros"}, "c": {"range": [5, 900]}, "d": {"fill": "index"}}
    plan = plan_of(problem(code, {"kernel": "k", "global": 1, "arguments": stated}), [])
    assert [each.random_range for each in plan.arguments] == [(-1, 1), (0.5, 1), (5, 7), None]


def test_what_was_only_guessed_for_tuning_is_left_to_the_caller():
    def roles(kernel):
        return [each.role for each in plan_of(kernel, []).arguments]

    assert roles(TILED) == ["computed", "memory", "local", "computed"]
    guessing = problem(TILED.code, TILED.spec, guessed=("line", "step"))
    assert roles(guessing) == ["computed", "memory", "given_local", "given"]
