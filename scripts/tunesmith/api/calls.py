"""What `tune` and `run` do with a request: choose a device, and hand the work to the engine."""

import os
import sys
from collections.abc import Mapping, Sequence
from importlib import import_module
from numbers import Real
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from tunesmith.api import PathLike
from tunesmith.api.arguments import Array
from tunesmith.api.problems import KernelRequest
from tunesmith.api.results import TuningResult
from tunesmith.api.session import wait_for
from tunesmith.cores import usable_cores
from tunesmith.devices.identity import Device
from tunesmith.devices.slots import Slot
from tunesmith.documents import validate
from tunesmith.errors import (
    ArgumentError,
    CompileError,
    DeviceError,
    KernelError,
    SpecError,
    TunesmithError,
)
from tunesmith.opencl import discovery
from tunesmith.opencl.claims import claim
from tunesmith.outcomes import Failure, Unfit
from tunesmith.settings.tuning import TuneSettings
from tunesmith.specs.problem import Problem
from tunesmith.tuning.building.programs import Candidate, program_alone
from tunesmith.tuning.cases import Case, cases_of
from tunesmith.tuning.engine import needs_device, tune_cases
from tunesmith.tuning.processes.device_workers import LONGEST_SECONDS, workers_for
from tunesmith.tuning.processes.driver_server import measurer_for, open_ahead
from tunesmith.tuning.running.services import Measurer
from tunesmith.tuning.workload import workload_from
from tunesmith.workers.fork_server import ForkServer
from tunesmith.workers.worker import WorkerLost

_opened: set[tuple[Path, str]] = set()  # the servers and devices that have warm workers


def settings_from(given: Mapping[str, object]) -> TuneSettings:
    try:
        stated = {key: value for key, value in given.items() if value is not None}
        return validate(TuneSettings, stated, Path("tune"))
    except TunesmithError as error:
        raise SpecError(str(error)) from None


class TuningCall:
    def __init__(
        self,
        server: ForkServer,
        device: object,
        settings: TuneSettings,
        journal: PathLike | None,
        cores: int | None,
    ) -> None:
        if cores is not None and not (isinstance(cores, int) and cores > 0):
            raise SpecError(f"cores: give a positive integer, not {cores!r}")
        self._server, self._wanted, self._settings = server, device, settings
        self._journals = Path(journal or user_cache_path("tunesmith") / "journal").resolve()
        self._cores = cores or usable_cores()

    def choose_device(self, of_arrays: object, kernel: str) -> Device:
        """Its workers start at once if this kernel is new to it, and so is sure to need them."""
        device = device_for(self._wanted, of_arrays)
        is_first = (self._server.folder, device.key) not in _opened
        if is_first and not (self._journals / discovery.label_of(device) / kernel).exists():
            _opened.add((self._server.folder, device.key))
            open_ahead(self._server, discovery.slots_of(device)[0], self._cores)
        _import_thread_limits()
        return device

    def tune(self, request: KernelRequest, progress: bool) -> TuningResult:
        workload, device = workload_from([request.kernel], self._settings), request.device
        if workload.guesses or not workload.problems:
            raise SpecError("spec: screen: only the workflow screens guesses; remove this key")

        def read_cases() -> list[Case]:
            journals = self._journals / discovery.label_of(device)
            return cases_of(workload.problems[0], self._settings, device, journals)

        if any(map(needs_device, cases := read_cases())):
            with claim(discovery.slots_of(device)) as slot:
                cases = read_cases()  # the run that we waited for may have been this one's twin
                _opened.add((self._server.folder, device.key))
                try:
                    wait_for(self._finish(slot, [*filter(needs_device, cases)], progress))
                except KeyboardInterrupt as interrupt:
                    kept = sum(len(case.history.trials) for case in cases)
                    interrupt.add_note(f"{kept} trials are kept; the same call goes on from there")
                    raise
        for case in cases:
            if case.unfit:
                raise _error(case.unfit.verdict, f"{case}: {case.unfit.reason}")
        return TuningResult(cases[-1], cases, workload)

    async def _finish(self, slot: Slot, cases: Sequence[Case], progress: bool) -> None:
        bar: dict[str, object] = {"disable": not progress}
        if "ipykernel" in sys.modules:  # a notebook is no terminal, and yet redraws a line
            bar |= {"file": sys.stderr, "mininterval": 0.2, "delay": 0}
        async with workers_for(self._server, slot, self._cores) as workers:
            await tune_cases(cases, workers, bar_options=bar)


def run(server: ForkServer, request: KernelRequest, seconds: float) -> dict[str, Array]:
    if not (isinstance(seconds, Real) and seconds > 0):
        raise SpecError(f"seconds: give a positive number, not {seconds!r}")
    problem, seconds = Problem(**dict(request.kernel)), min(seconds, LONGEST_SECONDS)
    if any(size != problem.spec.sizes[0] for size in problem.spec.sizes):
        names = ", ".join(problem.spec.size_names)
        raise ArgumentError(f"the spec has several sizes; choose one by passing {names}")
    size, parameters = problem.spec.sizes[0], problem.spec.baseline
    candidate = Candidate(parameters, program_alone(problem, parameters, size))

    async def launch(slot: Slot) -> dict[str, Array]:
        worker = measurer_for(server, slot)
        try:
            outputs = await worker.call(Measurer.outputs, problem, size, candidate, seconds)
            worker.release()
            return outputs
        except Failure as failure:
            raise _error(failure.outcome.status, failure.outcome.detail) from None
        except Unfit as unfit:
            raise _error(unfit.verdict, unfit.reason) from None
        except WorkerLost as lost:
            raise KernelError(lost.status, str(lost)) from None
        finally:
            worker.stop()  # a kernel that failed may have damaged it

    with claim(discovery.slots_of(request.device)) as slot:
        outputs = wait_for(launch(slot))
    layouts = request.layouts
    return {k: layouts[k].apply(flat) if k in layouts else flat for k, flat in outputs.items()}


def _import_thread_limits() -> None:
    """The search needs this module, which sets a variable in the caller's environment."""
    is_callers = "KMP_DUPLICATE_LIB_OK" in os.environ
    import_module("threadpoolctl")
    if not is_callers:
        os.environ.pop("KMP_DUPLICATE_LIB_OK", None)


def _error(verdict: str, reason: str) -> TunesmithError:
    if verdict == "compile_error":
        return CompileError(reason)
    if verdict in ("bad_arguments", "bad_function"):
        return ArgumentError(reason)
    if verdict in ("empty_space", "invalid_baseline"):
        return SpecError(reason)
    return KernelError(verdict, reason)


def device_for(wanted: Any, of_arrays: object) -> Device:
    wanted = of_arrays if wanted is None else wanted
    listed = [slot.device for slot in discovery.listed_slots()]
    if wanted is None:
        gpus = {each.key: each for each in listed if each.type == "gpu"}
        # A choice of one needs no proof: the call itself is the proof.
        devices = gpus if len(gpus) == 1 else discovery.every_device()
        return min(devices.values(), key=lambda each: each.type != "gpu")
    wanted = getattr(wanted, "device", wanted)  # of a queue
    if hasattr(wanted, "platform"):
        wanted = f"{wanted.platform.name.strip()}: {wanted.name.strip()}"
    if not isinstance(wanted, str):
        raise DeviceError("device: give part of its name, or a PyOpenCL device or queue")
    exact = (each for each in listed if discovery.full_name(each) == wanted)
    if device := next(exact, None) or discovery.device_matching(wanted):
        return device
    names = "; ".join(dict.fromkeys(map(discovery.full_name, listed))) or "none"
    raise DeviceError(f"device: no working device matches `{wanted}`; this machine has {names}")
