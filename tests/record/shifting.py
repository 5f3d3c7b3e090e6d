"""Build programs/shift.cpp, and run it under the interposer."""

import shutil
import subprocess
import sys
from pathlib import Path

from cpp_toolchain import OPENCL_INCLUDE, OPENCL_LIBRARY, compile_program
from headers.fleets import SHIFT, Fleet, add_recorded
from projects import cpu_device

from tunesmith.interposer.compiling import build_tuned_library, recorder_library
from tunesmith.interposer.environment import with_interposer
from tunesmith.interposer.kernel_facts import KernelFacts, facts_header
from tunesmith.opencl.drivers import program_environment
from tunesmith.record.folders import prepare, recorder_variables
from tunesmith.record.recording import read_recording

PROGRAMS = Path(__file__).parent / "programs"
TUNESMITH = (sys.executable, "-P", "-m", "tunesmith")
LOADERS = {
    "with layers": OPENCL_LIBRARY,
    "without layers": OPENCL_INCLUDE and OPENCL_INCLUDE.parent / "lib" / "libOpenCL.so.1",
}
_KERNEL_FILES = {
    "shift.cl": SHIFT,
    "header.cl": "int add(int a, int b);",
    "caller.cl": '#include "embedded.h"\n' + SHIFT.replace("+ by", "+ add(by, STEP)"),
    "callee.cl": '#include "embedded.h"\nint add(int a, int b) { return a + b * STEP * 10; }',
}


def build_shift(target, *flags, loader=None, source="shift.cpp"):
    """Without a loader to link, it opens the one that the variable LOADER names."""
    linking = (
        [str(loader), f"-Wl,--disable-new-dtags,-rpath,{loader.parent}"] if loader else ["-DOPENED"]
    )
    flags = (
        f"-isystem{OPENCL_INCLUDE}",
        "-Wl,--no-as-needed",
        *linking,
        "-pthread",
        "-ldl",
        *flags,
    )
    return compile_program([PROGRAMS / source], PROGRAMS, target, *flags, opencl=False)


class Workplace:
    """A folder with the program's kernel files, and with a cache of its own for binaries."""

    def __init__(self, folder, program):
        self.folder, self.program = folder, program
        for name, text in _KERNEL_FILES.items():
            (folder / name).write_text(text)
        self.environment = program_environment() | {"XDG_CACHE_HOME": str(folder / "cache")}

    def run(self, *scenes, environment=None, status=0):
        done = subprocess.run(
            [self.program, *scenes],
            cwd=self.folder,
            env=environment or self.environment,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == status, done.stderr
        self.stdout, self.stderr = done.stdout, done.stderr
        return {
            line.split()[0]: int(line.split()[1])
            for line in done.stdout.splitlines()
            if " " in line
        }

    def record(self, *scenes, without=(), limit=1 << 30, flags=(), status=0, **choices):
        folder = self.folder / "recording"
        shutil.rmtree(folder, ignore_errors=True)
        prepare(folder)
        environment = with_interposer(self.environment, recorder_library(flags))
        environment |= recorder_variables(folder, limit, **choices)
        environment = {name: value for name, value in environment.items() if name not in without}
        self.results = self.run(*scenes, environment=environment, status=status)
        return read_recording(folder)

    def run_tuned(self, library, *scenes, without=()):
        environment = with_interposer(self.environment, library) | {"TUNESMITH_STATISTICS": "1"}
        environment = {name: value for name, value in environment.items() if name not in without}
        return self.run(*scenes, environment=environment)


def marked_library(folder, key, flags=(), saved_ms=None, driver=None):
    """Its form for any size adds 100 more, and its form with constants 1000 more."""
    fleet = Fleet(folder)
    with add_recorded(fleet, key, groups=[cpu_device().identity], first_local=16):
        fleet.vouch(cpu_device().identity, driver or cpu_device().driver)
        include = fleet.write("mine")
    target = folder / "libtunesmith_run.so"
    known = [KernelFacts(it, "cpu", 1, 64, saved_ms) for it in fleet.kernels if saved_ms]
    header = include / "mine" / "runtime.hpp"
    build_tuned_library(header, "mine", target, flags, facts_header(known))
    return target
