"""One card is one device, and has one lock, whatever its driver says."""

import struct
from types import SimpleNamespace

import pytest
from devices.real_names import REAL_NAMES

from tunesmith.devices.identity import Device
from tunesmith.devices.naming import Identity, canonical
from tunesmith.opencl import description

CARD = Device(type="gpu", vendor="AMD", architecture="gfx942", name="AMD Instinct MI300A")


@pytest.mark.parametrize(("reported", "filed"), REAL_NAMES)
def test_versions_and_features_are_no_part_of_an_identity(reported, filed):
    assert canonical(Identity("gpu", *reported)) == ("gpu", *filed)
    assert canonical(Identity("gpu", *filed)) == ("gpu", *filed)


def test_a_journal_stays_with_the_words_that_it_was_written_under():
    first, second = (CARD.model_copy(update={"architecture": f"gfx942:xnack{s}"}) for s in "+-")
    assert first.identity == second.identity == CARD.identity
    assert first.key != second.key


@pytest.fixture
def lock_of(monkeypatch, tmp_path):
    """The lock of a card on a machine whose AMD cards are at bus 0xc1 of these PCI domains."""
    monkeypatch.setattr(description, "PCI_DEVICES", tmp_path)
    monkeypatch.setattr(description, "query", lambda device, name: device.answers[name])

    def lock(extensions, domains=(), position=0, answers=None, **fields):
        for domain in domains:
            (tmp_path / f"{domain:04x}:c1:00.0").mkdir(exist_ok=True)
            (tmp_path / f"{domain:04x}:c1:00.0/vendor").write_text("0x1002\n")
        topology = SimpleNamespace(bus=0xC1 - 256, device=0)
        device = SimpleNamespace(
            extensions=extensions, topology_amd=topology, answers=answers, **fields
        )
        return description.hardware_of(device, CARD, position)

    return lock


def test_cards_that_differ_only_in_their_pci_domain_have_their_own_locks(lock_of):
    amd = "cl_amd_device_attribute_query"
    assert len({lock_of(amd, range(4), position) for position in range(4)}) == 4
    uuids = ({0x106A: bytes([n]) * 16} for n in (1, 2))  # each job sees one card
    assert len({lock_of(f"{amd} cl_khr_device_uuid", answers=each) for each in uuids}) == 2


def test_one_card_under_two_drivers_has_one_lock(lock_of):
    answers = {0x410F: struct.pack("4I", 2, 0xC1, 0, 0), 0x106A: b"\1" * 16}
    mesa = lock_of("cl_khr_device_uuid cl_khr_pci_bus_info", answers=answers)
    assert mesa == lock_of("cl_amd_device_attribute_query", [2])
    address = {"pci_domain_id_nv": 2, "pci_bus_id_nv": 0xC1, "pci_slot_id_nv": 0}
    assert mesa == lock_of("cl_nv_device_attribute_query", **address)


def test_a_query_reaches_the_real_driver():
    import pyopencl as cl

    device = cl.get_platforms()[0].get_devices()[0]
    answer = description.query(device, cl.device_info.MAX_COMPUTE_UNITS)
    assert struct.unpack_from("I", answer) == (device.max_compute_units,)
    assert description.query(device, 0xDEAD) == b""
