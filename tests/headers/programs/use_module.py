"""Uses the module of `write_launchable`, and prints which scenarios passed."""

import sys
import traceback
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyopencl as cl
import pyopencl.array
import tuned

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)


def ints(count, value):
    return cl.array.to_device(queue, np.full(count, value, np.int32))


def fails(words, key, size, arguments):
    try:
        tuned.launch(queue, key, size, arguments)
    except tuned.LaunchError as error:
        assert words in str(error), error
    else:
        raise AssertionError(f"no error says {words}")


def launches():
    for order in (0, cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE):
        own, x, total = cl.CommandQueue(context, properties=order), ints(1000, 3), ints(1, -1)
        for n in (1, np.int32(1000), 37, 1000):
            gate = cl.UserEvent(context)
            event = tuned.launch(own, "total", {"n": n}, {"x": x, "sum": total.data}, [gate])
            assert event.command_execution_status != cl.command_execution_status.COMPLETE
            gate.set_status(cl.command_execution_status.COMPLETE)
            event.wait()
            assert total.get()[0] == 3 * n
    assert tuned.lookup("total", queue.device, {"n": 9}).amounts["groups"] == 2
    assert "kernel void finish" in tuned.source("total")


def mistakes():
    a, size = ints(8, 0), {"n": 8}
    fails("`by` is missing", "add", size, {"a": a})
    fails("`b` does not exist", "add", size, {"a": a, "by": 1, "b": 1})
    fails("`n` follows from", "add", size, {"a": a, "by": 1, "n": 7})
    fails("`a` must be a pyopencl", "add", size, {"a": a.get(), "by": 1})
    fails("`a` is smaller", "add", {"n": 9}, {"a": a.data, "by": 1})
    fails("`a` is smaller", "add", size, {"a": a[:7], "by": 1})
    fails("`a` must be contiguous", "add", {"n": 4}, {"a": a[1:], "by": 1})
    fails("`a` holds float32", "add", size, {"a": a.view(np.float32), "by": 1})
    for value in (1.5, 2**31, "1"):
        fails("`by` does not fit", "add", size, {"a": a, "by": value})
    fails("sizes (n)", "add", {"m": 8}, {})
    fails("zero, negative", "add", {"n": 0}, {})
    fails("itself wrong", "total", {"n": 1001}, {})
    fails("no tuned", "untuned", {}, {})
    fails("without its source", "foreign", {}, {})
    fails("no kernel `absent`", "absent", {}, {})
    assert not a.get().any()


def fallbacks():
    a = ints(8, 0)
    for _ in range(2):  # the first of the shortlist does not build
        tuned.launch(queue, "add", {"n": 8}, {"a": a, "by": -2, "n": 8})
    assert (a.get() == -4).all()
    fails("never builds", "broken", {}, {})


def rewritten():
    def added(source, target, by):
        before, after = np.zeros(1, np.int32), np.zeros(1, np.int32)
        cl.enqueue_copy(queue, before, source)
        size = {"global_x": 64, "group_x": 0, "by": by, "seed": 1}
        tuned.launch(queue, "shift", size, {"from": source, "to": target})
        cl.enqueue_copy(queue, after, target)
        return (after - before)[0]

    a, b = ints(1024, 0).data, ints(1024, 0).data
    assert [added(a, b, 5), added(a, b, -3), added(a, a, 5), added(a, b, 5)] == [1005, 97, 5, 1005]
    assert [added(a[:2048], a[2048:], 5), added(a[:2048], a[1024:], 5)] == [1005, 5]
    host = np.zeros(1024, np.int32)
    shared = (cl.Buffer(context, cl.mem_flags.USE_HOST_PTR, hostbuf=host) for _ in range(2))
    assert added(*shared, 5) == 5
    size = {"global_x": 64, "group_x": 0, "by": 5, "seed": 1}
    assert tuned.lookup("shift", queue.device, size).rewritten is None


def spec_kinds():
    a = ints(4, 0)
    for n in (4, 3):
        tuned.launch(queue, "typed", {"n": n}, {"a": a})
    assert a.get().tolist() == [0, 6, 6, 7]


def threads():
    def bump(by):
        a = ints(64, 0)
        for _ in range(200):
            tuned.launch(queue, "bump", {"x": 64}, {"a": a, "by": by})
        return set(a.get())

    tuned.reset()
    sys.setswitchinterval(1e-6)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(bump, range(4))) == [{200 * by} for by in range(4)]


def stands_alone():
    assert not {"tunesmith", "pydantic", "yaml"} & sys.modules.keys()


for scenario in (launches, mistakes, fallbacks, rewritten, spec_kinds, threads, stands_alone):
    try:
        scenario()
        print(scenario.__name__, "passed")
    except Exception:
        traceback.print_exc()
