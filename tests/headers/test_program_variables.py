import pytest
from headers.fleets import SHIFT, Fleet, add_recorded

from tunesmith.headers.catalog import read_catalog
from tunesmith.syntax.variables import has_program_variables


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
    assert has_program_variables(code, ("-cl-std=CL2.0",)) == expected


@pytest.mark.parametrize(
    ("before", "serving"), [("global int state;", [0, 0, 1, 1]), ("constant int c = 1;", [1] * 4)]
)
def test_a_kernel_with_one_gets_no_second_program(tmp_path, before, serving):
    fleet = Fleet(tmp_path)
    with add_recorded(fleet, "key", code=before + SHIFT, options=["-cl-std=CL2.0"]):
        fleet.write()
        shift = read_catalog(*fleet.databases)["shift"]
    assert [shift.conditions[row.serves] != 0 for row in shift.rows] == serving
