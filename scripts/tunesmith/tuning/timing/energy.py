"""Read a device's power from NVML's energy counter. Nothing here changes a setting."""

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from tunesmith.devices.slots import Slot
from tunesmith.errors import TunesmithError
from tunesmith.opencl.interface import Event
from tunesmith.outcomes import Outcome
from tunesmith.tuning.running.kernel_runner import ReadyToRun
from tunesmith.tuning.running.launcher import failing_as_launch_error
from tunesmith.workers.worker import deadline

Meter = Callable[[], float]  # joules, since some moment

_LEAST_SECONDS, _MOST_SECONDS = 1.0, 30.0
_SETTLING_STEPS = 2  # of the counter, in which the power is still that of the work before
_FEWEST_STEPS, _FEWEST_RUNS = 6, 3
_POLLING_SECONDS = 0.001
_QUEUED_MS, _MOST_QUEUED = 20.0, 256  # of launches that wait, so that the device never does


class NoMeterError(TunesmithError):
    def __str__(self) -> str:
        return f"tune.objective is `energy`, but {self.args[0]}"


def open_meter(slot: Slot) -> Meter:
    name, remedy = slot.device.name, "Tune it for `time`, or leave it out of `devices`"
    if slot.device.vendor != "NVIDIA" or not slot.hardware.startswith("pci-"):
        raise NoMeterError(f"{name} has no energy meter; only NVIDIA's GPUs have one. {remedy}")
    try:
        import pynvml
    except ImportError:
        raise NoMeterError("NVML's bindings are missing; install `tunesmith[energy]`") from None
    domain, bus, number = map(int, slot.hardware.split("-")[1:])
    try:
        pynvml.nvmlInit()
        handle = pynvml.nvmlDeviceGetHandleByPciBusId(f"{domain:08x}:{bus:02x}:{number:02x}.0")
        pynvml.nvmlDeviceGetTotalEnergyConsumption(handle)
    except pynvml.NVMLError as error:
        raise NoMeterError(f"NVML cannot read the energy of {name} ({error}). {remedy}") from None
    return lambda: float(pynvml.nvmlDeviceGetTotalEnergyConsumption(handle)) / 1000


def power_of(plan: ReadyToRun, meter: Meter, time_ms: float) -> Outcome:
    """While the device runs this configuration without a pause, for a second or more."""
    checker, launches = plan.checker, plan.launches
    updated = (name for name in checker.results if name not in checker.overwritten)
    restored = [*(checker.arguments.memory[name] for name in updated), *launches.scratch.values()]
    queued: deque[Event] = deque()
    ahead = len(launches.steps) * min(2 + int(_QUEUED_MS / time_ms), _MOST_QUEUED)

    def launch() -> None:
        with deadline(_MOST_SECONDS + time_ms / 100):
            for memory in restored:
                memory.restore()
            for step in launches.steps:
                queued.append(step.kernel.launch(step.global_size, step.local_size, step.offset))
            while len(queued) > ahead:
                queued.popleft().wait()

    with ThreadPoolExecutor(1) as thread, failing_as_launch_error():
        watching = thread.submit(_watts, meter, max(_LEAST_SECONDS, _FEWEST_RUNS * time_ms / 1000))
        while not watching.done():
            launch()
        checker.arguments.queue.finish()
    return Outcome("ok", watts=watching.result())


def _watts(meter: Meter, seconds: float) -> tuple[float, ...]:
    """The counter moves only a few times a second, so power is taken between its steps."""
    start, last = time.perf_counter(), meter()
    steps: list[tuple[float, float]] = []
    while len(steps) < _SETTLING_STEPS + _FEWEST_STEPS or time.perf_counter() < start + seconds:
        time.sleep(_POLLING_SECONDS)
        if (joules := meter()) != last:
            steps.append((time.perf_counter(), last := joules))
        elif time.perf_counter() > start + seconds + _MOST_SECONDS:
            raise NoMeterError("the device's energy counter does not move")
    steps = steps[_SETTLING_STEPS:]
    # Each span is half of the whole, so that the moment at which a step is seen matters little.
    spans = zip(steps, steps[len(steps) // 2 :], strict=False)
    return tuple((e1 - e0) / (t1 - t0) for (t0, e0), (t1, e1) in spans)
