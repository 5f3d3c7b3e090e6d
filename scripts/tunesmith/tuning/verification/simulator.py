"""Run a configuration in Oclgrind, a simulated device that reports what real ones let pass."""

import os
import re
import signal
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tunesmith.errors import DeviceError
from tunesmith.expressions import ExpressionError
from tunesmith.opencl.drivers import simulator_environment
from tunesmith.outcomes import Failure, Unfit
from tunesmith.specs.problem import Problem
from tunesmith.tuning.building.programs import Candidate, Parameters, Program, program_alone
from tunesmith.tuning.running.launcher import load, run_once
from tunesmith.tuning.verification.check_history import NO_SIMULATOR
from tunesmith.tuning.verification.findings import BAD_INDEX, findings_in, kind_of
from tunesmith.tuning.verification.launching import bytes_at, work_items_at
from tunesmith.tuning.verification.miniatures import sample_of
from tunesmith.tuning.verification.rules import Size
from tunesmith.workers.confinement import confine
from tunesmith.workers.fork_server import ForkServer
from tunesmith.workers.pool import WorkerPool
from tunesmith.workers.worker import Worker, WorkerLost, deadline

TOO_SLOW = "Oclgrind is too slow for it"

_MOST_WORKERS, _MOST_FOR_LARGE_BUFFERS = 6, 2
_MOST_BYTES = 1 << 28
# To find races, Oclgrind keeps about 50 bytes for each byte of a buffer.
_MOST_BYTES_WITH_RACES = 1 << 24
_LARGE_BYTES = 1 << 21
_MOST_WORK_ITEMS = 1 << 14  # of a larger grid, only the first and last work-groups run
_LONGEST = 300  # seconds on the clock, for a build or a launch

_SETTINGS = {
    "OCLGRIND_NUM_THREADS": 1,
    "OCLGRIND_MAX_ERRORS": 2000,
    # The device has accepted the launch, so the simulator's own limits must not refuse it.
    "OCLGRIND_GLOBAL_MEM_SIZE": 4 * _MOST_BYTES,
    "OCLGRIND_CONSTANT_MEM_SIZE": _MOST_BYTES,
    "OCLGRIND_LOCAL_MEM_SIZE": 1 << 24,
    "OCLGRIND_MAX_WGSIZE": 1 << 16,
}
_CANNOT_RUN, _CRASHES = "Oclgrind cannot run it", "Oclgrind crashes on it"
_UNROLLING = re.compile(r'#[ \t]*pragma[ \t]+unroll\b.*|_Pragma\s*\(\s*"unroll[^"]*"\s*\)')


@dataclass(frozen=True)
class Manner:
    """How a launch is simulated."""

    seconds: float  # of processor time
    # Without the optimiser, which deletes an overrun that it can foresee. Five times slower.
    literally: bool = False
    items: int = 0  # only so many work-items of two work-groups run; 0: all
    races: bool = True
    # For a text without a proof: races are sought in buffers of any size, and a run that is cut
    # short counts as far as it got.
    insists: bool = False


@dataclass(frozen=True)
class Simulation:
    findings: frozenset[str] = frozenset()
    obstacle: str = ""  # why it did not run, or not with all its checks
    ran: bool = True


class Simulators:
    """Their workers start when they are first needed."""

    def __init__(self, server: ForkServer, cores: int, confined: bool = False) -> None:
        many, few = min(cores, _MOST_WORKERS), min(cores, _MOST_FOR_LARGE_BUFFERS)
        self._for_races = WorkerPool(server, many, _Oclgrind, True, confined)
        self._for_large_buffers = WorkerPool(server, few, _Oclgrind, True, confined)
        self._without_races = WorkerPool(server, many, _Oclgrind, False, confined)
        self._is_installed = simulator_environment() is not None

    def close(self) -> None:
        for pool in (self._for_races, self._for_large_buffers, self._without_races):
            pool.release()

    async def simulate(
        self, problem: Problem, parameters: Parameters, sizes: Sequence[Size], manner: Manner
    ) -> list[Simulation]:
        """One after the other, so that they share a build."""
        needed = max((bytes_at(problem, parameters, size) for size in sizes), default=0)
        if needed > _MOST_BYTES or not self._is_installed or not sizes:
            why = "its buffers are too large for Oclgrind" if self._is_installed else NO_SIMULATOR
            return [Simulation(obstacle=why, ran=False)] * len(sizes)
        pool = self._for_races if needed <= _LARGE_BYTES else self._for_large_buffers
        remark = f"only {manner.items} work-items of a group ran" if manner.items else ""
        if not manner.races or (needed > _MOST_BYTES_WITH_RACES and not manner.insists):
            pool, remark = self._without_races, "data races were not looked for"
        async with pool.borrow() as worker:
            results = [await _run(worker, problem, parameters, size, manner) for size in sizes]
            if pool is self._for_large_buffers:
                worker.stop()
        # Its optimiser makes instructions that it cannot run, such as a funnel shift.
        is_stuck = any(is_beyond_the_simulator(each.obstacle) for each in results)
        if is_stuck and manner.insists and not manner.literally:
            return await self.simulate(problem, parameters, sizes, replace(manner, literally=True))
        return [replace(each, obstacle=each.obstacle or remark) for each in results]


def is_beyond_the_simulator(obstacle: str) -> bool:
    """As against too large or too slow for it."""
    return obstacle.startswith((_CANNOT_RUN, _CRASHES))


async def _run(
    worker: Worker["_Oclgrind"],
    problem: Problem,
    parameters: Parameters,
    size: Size,
    manner: Manner,
) -> Simulation:
    try:
        await worker.open()
        with worker.open_stderr() as stderr:
            try:
                await worker.call(_Oclgrind.run, problem, parameters, size, manner)
            except WorkerLost as lost:
                if not (manner.insists and lost.exit_code == -signal.SIGPROF):
                    raise
                found = frozenset(
                    it for it in findings_in(stderr.read()) if kind_of(it) != BAD_INDEX
                )
                return Simulation(found, f"Oclgrind was stopped after {manner.seconds:g} s")
    except WorkerLost as lost:
        is_late = lost.status == "timeout" or lost.exit_code == -signal.SIGPROF
        cause = TOO_SLOW if is_late else _CRASHES
        return Simulation(obstacle=cause, ran=False)
    except (Failure, Unfit, DeviceError, ExpressionError) as error:
        return _unable(worker, str(error.args[-1]))
    log = worker.stderr()
    if "OCLGRIND FATAL ERROR" in log:
        return _unable(worker, "")
    if findings := findings_in(log):
        worker.stop()  # it falls silent after so many reports in its life
    if not manner.literally:  # the optimiser may turn a sound pointer into such an index
        findings = {each for each in findings if kind_of(each) != BAD_INDEX}
    if "suppressing further errors" not in log:
        return Simulation(frozenset(findings))
    worker.stop()
    return Simulation(frozenset(findings), "Oclgrind had too many findings to report them all")


def _unable(worker: Worker["_Oclgrind"], message: str) -> Simulation:
    said = re.search(r"(?:FATAL ERROR.*\n|error: )(.*)", f"{worker.stderr()}\n{message}")
    worker.stop()
    cause = said[1] if said else message.partition("\n")[0]
    return Simulation(obstacle=f"{_CANNOT_RUN} ({cause:.200})", ran=False)


class _Oclgrind:
    """Lives in a worker, whose environment is its own. The reports go to standard error."""

    def __init__(self, finds_races: bool, confined: bool) -> None:
        from tunesmith.opencl.platforms import open_simulator

        if confined:
            confine()
        os.nice(5)  # like the compilers: any later, and its work would wait for the search's end
        for name in [name for name in os.environ if name.startswith("OCLGRIND_")]:
            del os.environ[name]
        settings = _SETTINGS | {"OCLGRIND_DATA_RACES": int(finds_races)}
        os.environ.update(simulator_environment() or {}, **{k: str(v) for k, v in settings.items()})
        if not (queue := open_simulator()):
            raise DeviceError("it does not load")
        self._queue = queue

    def run(self, problem: Problem, parameters: Parameters, size: Size, manner: Manner) -> None:
        shipped, disguise = program_alone(problem, parameters, size), ""
        if manner.items:
            problem, disguise = sample_of(problem, parameters, size, manner.items)
        # Without the optimiser, C99 gives an `inline` function no body.
        option = "-cl-opt-disable -Dinline=" if manner.literally else "-fno-unroll-loops"
        rolled = _UNROLLING.sub("", shipped.source)  # quicker to build, and it hides less
        options = shipped.options.replace("-cl-std=CL3.0", "-cl-std=CL2.0")  # the newest it builds
        program = Program(disguise + rolled, f"{options} {option}")
        is_large = work_items_at(problem, parameters, size) > _MOST_WORK_ITEMS
        os.environ["OCLGRIND_QUICK"] = str(int(is_large))
        with deadline(_LONGEST):
            load(self._queue, program)
        # The limit is on processor time, so that a busy machine checks no less than an idle one.
        signal.setitimer(signal.ITIMER_PROF, manner.seconds)
        try:
            run_once(self._queue, problem, size, Candidate(parameters, program), _LONGEST, "none")
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
