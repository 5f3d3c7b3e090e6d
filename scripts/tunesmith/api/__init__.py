"""Tune and run kernels from Python.

Each function starts the drivers first, so that they load while the rest of the library does.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from tunesmith.opencl.asking import start_listing

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from tunesmith.api.results import TuningResult
    from tunesmith.authoring.verdicts import Verdict
    from tunesmith.workers.fork_server import ForkServer

PathLike: TypeAlias = str | os.PathLike[str]
Code: TypeAlias = PathLike | Callable[..., str]
Folders: TypeAlias = PathLike | Sequence[PathLike]
SpecLike: TypeAlias = Mapping[str, Any] | PathLike


def tune(
    code: Code,
    spec: SpecLike,
    *,
    arguments: Mapping[str, Any] | None = None,
    device: object = None,
    seconds: float | None = None,
    evaluations: int | None = None,
    strategy: Literal["auto", "random", "exhaustive"] = "auto",
    seed: int = 0,
    objective: Literal["time", "energy"] = "time",
    variant: str | None = None,
    include: Folders = (),
    journal: PathLike | None = None,
    cores: int | None = None,
    progress: bool = True,
) -> TuningResult:
    """Find the fastest configuration of a kernel that gives the right results.

    Args:
        code: OpenCL text, the path of a file, or a function of parameters that returns text.
        spec: the keys of a `.tune.yaml` file, or the path of one. Functions may be callables.
        arguments: by name. An array gives a buffer's count and contents, and an integer gives
            the size of its name. They are copied, and never changed.
        device: part of a device's name, or a PyOpenCL device. By default the device of the
            PyOpenCL arrays, or else a GPU, or else any device that works.
        seconds, evaluations: the budget for each size, whichever ends first (20 s, 200).
        strategy, seed: how configurations are chosen.
        objective: what the finalists are ranked by.
        variant: which of the spec's variants to tune.
        include: folders in which to look for `#include` files.
        journal: the folder that keeps every measurement. By default it is in the user's cache.
        cores: how many cores to compile on. By default all.
        progress: whether to show a progress bar.

    Raises:
        SpecError, ArgumentError, CompileError, KernelError, DeviceError.
    """
    server = _start_drivers()
    from tunesmith.api import calls, problems

    budget = {"seconds": seconds, "evaluations": evaluations, "strategy": strategy, "seed": seed}
    settings = calls.settings_from(budget | {"objective": objective})
    call = calls.TuningCall(server, device, settings, journal, cores)
    given = (code, spec, {} if arguments is None else arguments, variant, include)
    with problems.request_from(server, *given, call.choose_device) as request:
        return call.tune(request, progress)


def run(
    code: Code,
    spec: SpecLike,
    parameters: Mapping[str, Any] | None = None,
    *,
    arguments: Mapping[str, Any] | None = None,
    device: object = None,
    seconds: float = 60,
    variant: str | None = None,
    include: Folders = (),
) -> dict[str, NDArray[Any]]:
    """Launch one configuration once, and return what its writable buffers then hold, by name.

    Parameters that are left out have their baseline values. A launch that takes longer than
    `seconds`, crashes or writes outside a buffer raises KernelError. The rest is as for `tune`.
    """
    server = _start_drivers()
    from tunesmith.api import calls, problems

    given = (code, spec, {} if arguments is None else arguments, variant, include)
    with problems.request_from(
        server, *given, lambda of_arrays, _: calls.device_for(device, of_arrays), parameters
    ) as request:
        return calls.run(server, request, seconds)


def try_replacement(
    file: PathLike, *, source: PathLike | None = None, device: object = None
) -> Verdict:
    """Check a replacement against its original, and time both. Nothing is shipped.

    Args:
        file: a `.cl` file, or a spec alone.
        source: a recording, or a folder with specs. By default those of `config.yaml`.
        device: as for `tune`.

    Raises:
        TunesmithError: where no verdict can be given. A rejection is a verdict.
    """
    server = _start_drivers()
    from tunesmith.api import replacements

    return replacements.try_replacement(server, file, source, device)


def brief(kernel: str, *, source: PathLike | None = None, device: object = None) -> str:
    """What the author of a replacement needs to know. The rest is as for `try_replacement`."""
    server = _start_drivers()
    from tunesmith.api import replacements

    return replacements.brief(server, kernel, source, device)


def _start_drivers() -> ForkServer:
    """Everything waits for the list of devices, so that is asked for before any slow import."""
    start_listing()
    from tunesmith.api.session import shared_server

    return shared_server()
