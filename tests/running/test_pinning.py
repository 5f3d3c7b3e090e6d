"""PoCL's threads get a core each while they are timed, unless some cores are not ours."""

import asyncio
import os

import pytest
from running.measuring import cores_of_threads, cpu_slot

from tunesmith.opencl import drivers
from tunesmith.tuning.processes.driver_server import measurer_for


def test_a_measuring_worker_pins_them(server):
    cores = os.sched_getaffinity(0)
    if not drivers.compiles_at_launch(cpu_slot().device) or not 1 < len(cores) == os.cpu_count():
        pytest.skip("it needs PoCL, and all of several cores")
    worker = measurer_for(server, cpu_slot())
    try:
        own, *others = asyncio.run(worker.call(cores_of_threads))
    finally:
        worker.stop()
    assert own == cores and any(len(each) == 1 for each in others)


@pytest.mark.parametrize(
    ("cores", "given", "expected"),
    [(8, {}, "1"), (4, {}, None), (8, {"POCL_AFFINITY": "0"}, "0")],
)
def test_a_share_of_the_machine_and_the_users_choice_stand(monkeypatch, cores, given, expected):
    monkeypatch.setattr(os, "environ", dict(given))
    monkeypatch.setattr(os, "cpu_count", lambda: 8)
    monkeypatch.setattr(drivers, "usable_cores", lambda: cores)
    drivers.pin_pocl_threads()
    assert os.environ.get("POCL_AFFINITY") == expected
