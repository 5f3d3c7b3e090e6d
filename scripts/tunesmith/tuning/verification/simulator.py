"""Run a configuration in Oclgrind, a simulated device that reports what real ones let pass."""

import os
import re
import time
from dataclasses import dataclass

from tunesmith.errors import DeviceError
from tunesmith.opencl.drivers import simulator_environment
from tunesmith.outcomes import Failure, Unfit
from tunesmith.specs.problem import Problem
from tunesmith.tuning.programs import Candidate, Parameters, Program, program_alone
from tunesmith.tuning.running.launcher import load, run_once
from tunesmith.tuning.verification.check_history import NO_SIMULATOR
from tunesmith.tuning.verification.findings import BAD_INDEX, findings_in, kind_of
from tunesmith.tuning.verification.rules import Size
from tunesmith.tuning.verification.sizes import bytes_at, work_items_at
from tunesmith.workers.fork_server import ForkServer
from tunesmith.workers.pool import WorkerPool
from tunesmith.workers.worker import Worker, WorkerLost, deadline

TOO_SLOW = "Oclgrind is too slow for it"

_MOST_WORKERS, _MOST_FOR_LARGE_BUFFERS = 12, 2
_MOST_BYTES = 1 << 28
# To find races, Oclgrind keeps about 50 bytes for each byte of a buffer.
_MOST_BYTES_WITH_RACES = 1 << 24
_LARGE_BYTES = 1 << 21
_MOST_WORK_ITEMS = 1 << 14  # of a larger grid, only the first and last work-groups run
_BUILD_SECONDS = 60
_QUICK_SECONDS = 0.04  # a run that is this quick is worth repeating five times slower

_SETTINGS = {
    "OCLGRIND_NUM_THREADS": 1,
    "OCLGRIND_MAX_ERRORS": 2000,
    # The device has accepted the launch, so the simulator's own limits must not refuse it.
    "OCLGRIND_GLOBAL_MEM_SIZE": 4 * _MOST_BYTES,
    "OCLGRIND_CONSTANT_MEM_SIZE": _MOST_BYTES,
    "OCLGRIND_LOCAL_MEM_SIZE": 1 << 24,
    "OCLGRIND_MAX_WGSIZE": 1 << 16,
}
_UNROLLING = re.compile(r'#[ \t]*pragma[ \t]+unroll\b.*|_Pragma\s*\(\s*"unroll[^"]*"\s*\)')


@dataclass(frozen=True)
class Simulation:
    findings: frozenset[str] = frozenset()
    obstacle: str = ""  # why it did not run, or not with all its checks
    ran: bool = True
    is_quick: bool = False


class Simulators:
    """Their workers start when they are first needed."""

    def __init__(self, server: ForkServer, cores: int) -> None:
        few = min(cores, _MOST_FOR_LARGE_BUFFERS)
        self._pools = {
            _LARGE_BYTES: WorkerPool(server, min(cores, _MOST_WORKERS), _Oclgrind, True),
            _MOST_BYTES_WITH_RACES: WorkerPool(server, few, _Oclgrind, True),
            _MOST_BYTES: WorkerPool(server, few, _Oclgrind, False),
        }
        self._is_installed = simulator_environment() is not None

    def close(self) -> None:
        for pool in self._pools.values():
            pool.release()

    async def simulate(
        self, problem: Problem, parameters: Parameters, size: Size, seconds: float, literally: bool
    ) -> Simulation:
        """`literally`: without the optimiser, which deletes an overrun that it can foresee."""
        needed = bytes_at(problem, parameters, size)
        pool = next((pool for most, pool in self._pools.items() if needed <= most), None)
        if not (self._is_installed and pool):
            why = "its buffers are too large for Oclgrind" if self._is_installed else NO_SIMULATOR
            return Simulation(obstacle=why, ran=False)
        async with pool.borrow() as worker:
            try:
                took = await worker.call(
                    _Oclgrind.run, problem, parameters, size, seconds, literally
                )
            except WorkerLost as lost:
                cause = TOO_SLOW if lost.status == "timeout" else "Oclgrind crashes on it"
                return Simulation(obstacle=cause, ran=False)
            except (Failure, Unfit, DeviceError) as error:
                return _unable(worker, str(error.args[-1]))
            log = worker.stderr()
            if "OCLGRIND FATAL ERROR" in log:
                return _unable(worker, "")
            if log or needed > _LARGE_BYTES:
                worker.stop()  # it falls silent after so many reports in its life
        # The optimiser may turn a sound pointer into an index beyond an inner dimension.
        findings = frozenset(f for f in findings_in(log) if literally or kind_of(f) != BAD_INDEX)
        obstacle = ""
        if needed > _MOST_BYTES_WITH_RACES:
            obstacle = "its buffers are too large for Oclgrind to look for data races"
        elif "suppressing further errors" in log:
            obstacle = "Oclgrind has too many findings to report them all"
        return Simulation(findings, obstacle, is_quick=took < _QUICK_SECONDS)


def _unable(worker: Worker["_Oclgrind"], message: str) -> Simulation:
    said = re.search(r"(?:FATAL ERROR.*\n|error: )(.*)", f"{worker.stderr()}\n{message}")
    worker.stop()
    cause = said[1] if said else message.partition("\n")[0]
    return Simulation(obstacle=f"Oclgrind cannot run it ({cause:.200})", ran=False)


class _Oclgrind:
    """Lives in a worker, whose environment is its own. The reports go to standard error."""

    def __init__(self, finds_races: bool) -> None:
        from tunesmith.opencl.platforms import open_simulator

        os.nice(5)
        for name in [name for name in os.environ if name.startswith("OCLGRIND_")]:
            del os.environ[name]
        settings = _SETTINGS | {"OCLGRIND_DATA_RACES": int(finds_races)}
        os.environ.update(simulator_environment() or {}, **{k: str(v) for k, v in settings.items()})
        if not (queue := open_simulator()):
            raise DeviceError("it does not load")
        self._queue = queue

    def run(
        self, problem: Problem, parameters: Parameters, size: Size, seconds: float, literally: bool
    ) -> float:
        """The processor's seconds, without the build."""
        shipped = program_alone(problem, parameters, size)
        # Unrolling makes indices constant, which lets the optimiser drop those out of bounds.
        # Without the optimiser, C99 gives an `inline` function no body.
        option = "-cl-opt-disable -Dinline=" if literally else "-fno-unroll-loops"
        program = Program(_UNROLLING.sub("", shipped.source), f"{shipped.options} {option}")
        is_large = work_items_at(problem, parameters, size) > _MOST_WORK_ITEMS
        os.environ["OCLGRIND_QUICK"] = str(int(is_large))
        with deadline(_BUILD_SECONDS):
            load(self._queue, program)
        start = time.process_time()
        run_once(self._queue, problem, size, Candidate(parameters, program), seconds, guards="none")
        return time.process_time() - start
