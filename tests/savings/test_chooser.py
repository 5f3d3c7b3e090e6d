"""What the step chooses, for a machine whose times follow from a model."""

import pytest

from tunesmith.tuning.savings.choosing import Chooser, Comparison

MIB = 1 << 20


class Machine:
    """By default, a discrete GPU whose driver caches builds."""

    bus_ms, copy_ms, waking_ms, allocation_ms, marker_ms = 0.02, 0.08, 0.04, 0.1, 0
    warm_build_ms, cached_build_ms, storing_ms, returns_at_once = 2, 1, 0, True

    def __init__(self, **changes):
        self.__dict__ |= changes
        self.settings, self.built = {}, set()

    def chooser(self, cores=16):
        return Chooser(self, lambda settings: setattr(self, "settings", settings), cores)

    def build(self, name):
        is_new, is_cached = name not in self.built, self.settings.get("builds")
        self.built.add(name)
        if is_new:
            return 200 + (self.storing_ms if is_cached else 0)
        return self.cached_build_ms if is_cached else self.warm_build_ms

    def temporaries(self, size, queues):
        if self.settings.get("buffers") and (queues == 1 or self.settings.get("queues")):
            return 0.05 + (queues - 1) * self.marker_ms
        return 0.05 + self.allocation_ms

    def transfer(self, direction, size):
        switch = {"nonblocking write": "nonblocking", "upload": "uploads"}.get(direction, "threads")
        if self.settings.get(switch) and size >= self.settings["threshold"]:
            each = max(self.bus_ms, self.copy_ms / self.settings["threads"])
            return self.waking_ms + each * size / MIB
        if switch == "nonblocking" and self.returns_at_once:
            return 0.01
        return self.copy_ms * size / MIB


def test_a_gpu_gets_the_fewest_threads_that_fill_its_bus():
    chosen = Machine().chooser().transfers()
    expected = {"threads": 4, "threshold": MIB, "nonblocking": 0, "uploads": 1}
    assert chosen.settings.items() >= expected.items()
    assert chosen.plain_ms > 3 * chosen.time_ms


def test_a_call_that_need_not_block_is_staged_only_where_the_driver_takes_longer_to_return():
    assert Machine(returns_at_once=False).chooser().transfers().settings["nonblocking"] == 1


@pytest.mark.parametrize(("cores", "threads"), [(1, None), (3, 2)])
def test_only_the_given_cores_count(cores, threads):
    assert Machine().chooser(cores).transfers().settings.get("threads") == threads


def test_a_device_that_shares_the_hosts_memory_keeps_its_transfers():
    assert Machine(bus_ms=0.08).chooser().transfers().settings == {}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, {"buffers": 1, "queues": 1}),
        ({"marker_ms": 1}, {"buffers": 1}),
        ({"allocation_ms": 0.001}, {}),
    ],
)
def test_buffers(changes, expected):
    assert Machine(**changes).chooser().buffers().settings == expected


@pytest.mark.parametrize(
    ("changes", "pays"),
    [
        ({}, False),
        ({"warm_build_ms": 200}, True),
        ({"warm_build_ms": 30, "storing_ms": 400}, False),
    ],
)
def test_builds(changes, pays):
    assert bool(Machine(**changes).chooser().builds().settings) == pays


def test_a_gain_that_comes_and_goes_is_none():
    assert Comparison([2, 2, 2, 2, 2], [1, 1, 1, 1, 3]).gains
    assert not Comparison([2, 2, 2, 2, 2], [1, 1, 1, 3, 3]).gains
