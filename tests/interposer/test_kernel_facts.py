import pytest
from headers.fleets import problem

from tunesmith.interposer.kernel_facts import has_program_variables


@pytest.mark.parametrize(
    ("before", "inside", "expected"),
    [
        ("constant int table[2] = {1, 2};", "a[0] = table[a[1]];", False),
        ("const global int limit = 3; const sampler_t nearest = 0;", "a[0] = limit;", False),
        ("", "local int shared[4]; int own = a[0]; constant int c = 1;", False),
        ("global int counter;", "a[0] = counter++;", True),
        ("#define STATE(name) int name\nSTATE(counter);", "a[0] = counter++;", True),
        ("constant int one = 1; constant int* global place = &one;", "a[0] = *place;", True),
        ("int next() { static global int n; return n++; }", "a[0] = next();", True),
    ],
)
def test_only_what_can_change_is_a_program_variable(before, inside, expected):
    code = f"{before}\nkernel void k(global int* a) {{ {inside} }}"
    spec = {"kernel": "k", "global": 1, "options": ["-cl-std=CL2.0"]}
    assert has_program_variables(problem(code, spec)) == expected
