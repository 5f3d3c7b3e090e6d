"""A recorded launch gets a rewritten kernel only where all its assumptions hold."""

from cpp_programs import compile_program, run
from headers.fleets import PROGRAMS, Fleet, add_recorded

from tunesmith.headers.catalog import read_catalog
from tunesmith.headers.trace import trace


def test_each_launch_gets_the_first_entry_whose_assumptions_hold(tmp_path):
    fleet = Fleet(tmp_path)
    with add_recorded(fleet, "key"):
        include = fleet.write()
        assert read_catalog(*fleet.databases)["shift"].recipes[0].rewritten
        assert "by = 5" in trace(tmp_path, "shift", 0, source=True)
    flags = ("-fsanitize=undefined", "-fno-sanitize-recover=all", "-D_GLIBCXX_ASSERTIONS")
    sources = [PROGRAMS / "ask_recorded.cpp"]
    run(compile_program(sources, include, tmp_path / "ask", *flags, opencl=False))


def test_a_text_that_another_release_rewrote_is_never_chosen(tmp_path):
    fleet = Fleet(tmp_path)
    with add_recorded(fleet, "key", method=0):
        fleet.write()
        shift = read_catalog(*fleet.databases)["shift"]
    assert [shift.conditions[row.serves] for row in shift.rows] == [0, 0, 1, 1]
