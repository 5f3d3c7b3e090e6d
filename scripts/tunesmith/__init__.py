"""Tune OpenCL kernels: from Python with `tune` and `run`, or as a Snakemake workflow."""

__version__ = "0.2.0"

TYPE_CHECKING = False  # every process of the workflow runs this file, so it imports nothing
if TYPE_CHECKING:
    from tunesmith.api import brief, run, try_replacement, tune
    from tunesmith.api.replacements import Verdict
    from tunesmith.api.results import TuningResult
    from tunesmith.errors import (
        ArgumentError,
        CompileError,
        DeviceError,
        KernelError,
        SpecError,
        TunesmithError,
    )

__all__ = [
    "ArgumentError",
    "CompileError",
    "DeviceError",
    "KernelError",
    "SpecError",
    "TunesmithError",
    "TuningResult",
    "Verdict",
    "brief",
    "run",
    "try_replacement",
    "tune",
]


def __getattr__(name: str) -> object:
    import sys
    from importlib import import_module

    if name not in __all__:
        raise AttributeError(f"module 'tunesmith' has no attribute '{name}'")
    if sys.platform != "linux" and not name.endswith("Error"):
        return _needs_linux  # importing the real one would fail, with no word of the cause
    classes = {"TuningResult": "api.results", "Verdict": "api.replacements"}
    module = "errors" if name.endswith("Error") else classes.get(name, "api")
    return getattr(import_module(f"tunesmith.{module}"), name)


def _needs_linux(*_: object, **__: object) -> None:
    from tunesmith.errors import ONLY_LINUX, TunesmithError

    raise TunesmithError(ONLY_LINUX)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
