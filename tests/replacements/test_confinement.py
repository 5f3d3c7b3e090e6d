"""What a worker on a CPU device can reach, among folders and listeners that the test sets up."""

import socket

import landlockpy
import pytest
from projects import cpu_device
from replacements.reaching import reach

from tunesmith.opencl.discovery import slots_of
from tunesmith.tuning.processes.driver_server import measurer_for, start_driver_server
from tunesmith.tuning.running.services import Measurer
from tunesmith.workers import confinement


@pytest.mark.skipif(
    not landlockpy.supported() or landlockpy.abi_version() < 4, reason="needs Linux 6.7's Landlock"
)
def test_a_confined_worker_runs_kernels_and_reaches_only_its_own_folder(tmp_path):
    (tmp_path / "old").write_text("")
    slot, found = slots_of(cpu_device())[0], []
    with start_driver_server() as server, socket.create_server(("127.0.0.1", 0)) as listener:
        for each in (slot.confined(), slot):
            worker = measurer_for(server, each)
            worker.send(Measurer.prove_device)
            worker.receive()
            worker.send(reach, tmp_path, listener.getsockname()[1])
            found.append(worker.receive())
            worker.stop()
    assert found == [["own folder"], ["own folder", "new file", "old file", "deleting", "listener"]]


@pytest.mark.parametrize(
    ("version", "said"), [(0, "unconfined"), (3, "the network"), (6, "UDP"), (10, "")]
)
def test_what_a_system_lacks_is_said(monkeypatch, version, said):
    monkeypatch.setattr(landlockpy, "supported", lambda: bool(version))
    monkeypatch.setattr(landlockpy, "abi_version", lambda: version)
    lack = confinement.lack_of_confinement()
    assert said in lack if said else lack is None
