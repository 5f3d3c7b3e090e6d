"""A recorded launch gets a rewritten kernel only where all its assumptions hold."""

import pytest
from cpp_programs import compile_program, run
from headers.fleets import PROGRAMS, Fleet, add_recorded

from tunesmith.devices.naming import Identity
from tunesmith.headers.catalog import read_catalog
from tunesmith.headers.choosing import choose, place
from tunesmith.headers.trace import trace
from tunesmith.specs.device_limits import DEVICE_LIMITS

UHD = Identity("gpu", "Intel", "", "UHD 620")


def chosen(kernel, identity, driver=""):
    limits = {name.removeprefix("device."): 256 for name in DEVICE_LIMITS}
    limits |= {"work_item_sizes": (256,), "extensions": (), "non_uniform": True}
    device = place(identity, limits, {"vendor_aliases": {}, "device_aliases": {}}, driver)
    return choose(kernel, device, kernel.sizes[0], lambda _: True)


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
    assert chosen(shift, UHD).rewritten
    other = chosen(shift, UHD._replace(name="Arc A770"))
    assert (other.level, other.rewritten) == ("vendor", None)


def test_a_form_serves_only_under_the_drivers_that_its_group_compared_it_with(tmp_path):
    hopper, ampere = (Identity("gpu", "NVIDIA", each, "card") for each in ("SM9.0", "SM8.0"))
    fleet = Fleet(tmp_path)
    with add_recorded(fleet, "key", groups=[hopper, hopper[:3], ampere]):
        for identity, driver in ((hopper, "570"), (hopper, "580"), (ampere, "590")):
            fleet.vouch(identity, driver)
        fleet.write()
        shift = read_catalog(*fleet.databases)["shift"]
    for device in (hopper, hopper._replace(name="another card")):
        assert [chosen(shift, device, each).rank for each in ("570", "580 ", "590")] == [1, 1, 4]


@pytest.mark.parametrize("recorded", [0, 3])
def test_a_form_that_is_kept_to_exact_sizes_is_kept_to_its_offset(tmp_path, recorded):
    fleet = Fleet(tmp_path)
    with add_recorded(fleet, "key", groups=[UHD], offset=[recorded] * bool(recorded)):
        for row in fleet.defaults:
            row["serves"] = "global_x % 64 == 0"
        include = fleet.write()
    program = compile_program(
        [PROGRAMS / "ask_offsets.cpp"], include, tmp_path / "ask", opencl=False
    )
    assert run(program, 0, 3, 4).split() == (["4", "2", "4"] if recorded else ["1", "4", "4"])
