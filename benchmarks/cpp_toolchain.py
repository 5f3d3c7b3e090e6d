"""Compile C++ against generated headers, and run it on the OpenCL drivers that tuning uses.

It needs no system OpenCL: the loader is PyOpenCL's, and the headers come with the dev group.
"""

import os
import subprocess
import sysconfig
from collections.abc import Iterable, Mapping
from pathlib import Path

from tunesmith.opencl.drivers import program_environment

_PACKAGES = Path(sysconfig.get_path("platlib"))
OPENCL_LIBRARY = next(_PACKAGES.glob("pyopencl/.libs/libOpenCL*"), None)
OPENCL_INCLUDE = next(
    (path.parents[1] for path in _PACKAGES.glob("nvidia/*/include/CL/cl.h")), None
)


def opencl_flags() -> list[str]:
    headers = [f"-isystem{OPENCL_INCLUDE}"] if OPENCL_INCLUDE else []
    if not OPENCL_LIBRARY:
        return [*headers, "-lOpenCL", "-pthread"]
    # The old kind of run path also serves the loader, when it opens the embedded device.
    run_path = f"-Wl,--disable-new-dtags,-rpath,{OPENCL_LIBRARY.parent}"
    return [*headers, str(OPENCL_LIBRARY), run_path, "-pthread"]


def run(
    *command: object,
    ok: bool = True,
    environment: Mapping[str, str] | None = None,
    text: str | None = None,
) -> str:
    """What a command prints, both streams together. `text` is its standard input."""
    done = subprocess.run(
        [*map(str, command)],
        env=program_environment() | dict(environment or {}),
        input=text,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="backslashreplace",
        timeout=600,
    )
    if (done.returncode == 0) != ok:
        raise RuntimeError(f"{command[0]} ended with {done.returncode}:\n{done.stdout[-6000:]}")
    return done.stdout


def compile_program(
    sources: Iterable[Path],
    include: Path,
    target: Path,
    *flags: str,
    compiler: str = os.environ.get("CXX", "g++"),
    opencl: bool = True,
) -> Path:
    """Any warning fails. `include` is a `results/include` folder."""
    warnings = ("-std=c++17", "-Wall", "-Wextra", "-Wpedantic", "-Werror")
    libraries = opencl_flags() if opencl else []
    run(compiler, *warnings, *flags, "-I", include, *sources, *libraries, "-o", target)
    return target
