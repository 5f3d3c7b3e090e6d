"""A recorded launch gets a rewritten kernel only where all its assumptions hold."""

from cpp_programs import compile_program, run
from headers.fleets import PROGRAMS, Fleet, add_recorded

from tunesmith.devices.naming import Identity
from tunesmith.headers.catalog import read_catalog
from tunesmith.headers.choosing import choose, place
from tunesmith.headers.trace import trace
from tunesmith.specs.device_limits import DEVICE_LIMITS

UHD = Identity("gpu", "Intel", "", "UHD 620")


def test_each_launch_gets_the_first_entry_whose_assumptions_hold(tmp_path):
    fleet = Fleet(tmp_path)
    with add_recorded(fleet, "key", groups=[UHD]):
        # As an older release wrote them.
        wider = {"name": "", "level": "architecture"}, {"name": "", "level": "vendor"}
        fleet.defaults += [row | group for group in wider for row in fleet.defaults]
        include = fleet.write()
        assert read_catalog(*fleet.databases)["shift"].recipes[0].rewritten
        assert "by = 5" in trace(tmp_path, "shift", 0, source=True)
    flags = ("-fsanitize=undefined", "-fno-sanitize-recover=all", "-D_GLIBCXX_ASSERTIONS")
    sources = [PROGRAMS / "ask_recorded.cpp"]
    run(compile_program(sources, include, tmp_path / "ask", *flags, opencl=False))


def test_a_text_that_another_release_rewrote_is_never_chosen(tmp_path):
    fleet = Fleet(tmp_path)
    with add_recorded(fleet, "key", method=0, groups=[UHD]):
        fleet.write()
        shift = read_catalog(*fleet.databases)["shift"]
    assert [shift.conditions[row.serves] for row in shift.rows] == [0, 0, 1, 1]


def test_a_rewrite_serves_no_other_gpu_without_an_architecture(tmp_path):
    fleet = Fleet(tmp_path)
    with add_recorded(fleet, "key", groups=[UHD, UHD[:3], UHD[:2]]):
        fleet.write()
        shift = read_catalog(*fleet.databases)["shift"]
    limits = {name.removeprefix("device."): 256 for name in DEVICE_LIMITS}
    limits |= {"work_item_sizes": (256,), "extensions": (), "non_uniform": True}

    def chosen(identity):
        device = place(identity, limits, {"vendor_aliases": {}, "device_aliases": {}})
        return choose(shift, device, shift.sizes[0], lambda _: True)

    assert chosen(UHD).rewritten
    other = chosen(UHD._replace(name="Arc A770"))
    assert (other.level, other.rewritten) == ("vendor", None)
