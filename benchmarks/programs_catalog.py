"""The unmodified programs that the benchmarks measure, and how they are tuned."""

import argparse
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from ctypes.util import find_library
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import yaml
from costs import TUNESMITH, cost_of
from cpp_toolchain import OPENCL_INCLUDE, compile_program

from tunesmith.opencl.drivers import program_environment

HELPERS = Path(__file__).parent / "programs"
# By suite and name: a script, and the package that it needs.
_SCRIPTS = {
    "applications": {
        "arrays": ("arrays.py", "mako"),
        "video": ("video.py", "cv2"),
        "clesperanto": ("clesperanto.py", "pyclesperanto"),
        "convnet": ("convnet.py", "tinygrad"),
        "water": ("water.py", "openmm"),
    },
    # Nothing in tunesmith was designed or adjusted with these.
    "unseen": {"volumes": ("volumes.py", "gputools"), "scattering": ("scattering.py", "sasmodels")},
    "short": {"openmm": ("short_simulation.py", "openmm")},
    "opencv": {"opencv": ("opencv_calls.py", "cv2")},
    "pyfai": {"pyfai": ("pyfai_integration.py", "pyFAI")},
}
_FFMPEG_FILTERS = (
    "avgblur_opencl=3",
    "unsharp_opencl",
    "convolution_opencl=0m=1 2 1 2 4 2 1 2 1:0rdiv=0.0625",
    "dilation_opencl",
    "sobel_opencl",
    "transpose_opencl",
)


@dataclass(frozen=True)
class Program:
    """It prints a digest of its results, on a line that starts with `output` or `SHA256`."""

    suite: str
    name: str
    command: tuple[str, ...]


def compile_polybench(kernels: Path, program: Path, *more: str | Path) -> None:
    """With its own switches: no check on the host, and results printed."""
    headers = [f"-I{OPENCL_INCLUDE}"] if OPENCL_INCLUDE else []
    flags = [
        *("-w", "-U_FORTIFY_SOURCE", f"-I{kernels.parent.parent / 'utilities'}", *headers),
        *("-DOPENCL_DEVICE_SELECTION=CL_DEVICE_TYPE_ALL", "-DCL_TARGET_OPENCL_VERSION=120"),
        *("-DRUN_ON_CPU=0", "-DPOLYBENCH_DUMP_ARRAYS", "-Dfprintf=digest_output"),
    ]
    shutil.copyfile(kernels, program.with_name(kernels.name))
    files = [kernels.with_suffix(".c"), HELPERS / "digest_output.c"]
    libraries = ["-l:libOpenCL.so.1", "-lm"]
    subprocess.run(["cc", *flags, *more, *files, *libraries, "-o", program], check=True)


def polybench(sources: Path, dataset: str, wanted: list[str], folder: Path) -> list[Program]:
    def build(kernels: Path) -> Program:
        name = kernels.parent.name
        compile_polybench(kernels, folder / name, "-O2", f"-D{dataset.upper()}_DATASET")
        return Program("polybench", name, (f"./{name}",))

    found = sorted(sources.glob("*/*.cl"))
    chosen = [each for each in found if {"polybench", each.parent.name} & {*wanted}]
    with ThreadPoolExecutor() as pool:
        return list(pool.map(build, chosen))


def applications(wanted: list[str], folder: Path) -> list[Program]:
    filters = ",".join(["format=yuv420p,hwupload", *_FFMPEG_FILTERS, "hwdownload,format=yuv420p"])
    ffmpeg = (
        *("ffmpeg", "-v", "error", "-init_hw_device", "opencl=cl:0.0", "-filter_hw_device", "cl"),
        *("-f", "lavfi", "-i", "testsrc2=size=1280x720", "-frames:v", "10", "-vf", filters),
        *("-f", "hash", "-"),
    )
    programs = []
    for suite, scripts in _SCRIPTS.items():
        for name, (script, package) in scripts.items():
            if {suite, name} & {*wanted} and _is_there(name, find_spec(package)):
                programs.append(Program(suite, name, (sys.executable, str(HELPERS / script))))
    if "ffmpeg" in wanted and _is_there("ffmpeg", shutil.which("ffmpeg")):
        programs.append(Program("ffmpeg", "ffmpeg", ffmpeg))
    if {"short", "clblast"} & {*wanted} and _is_there("clblast", find_library("clblast")):
        source, flags = [HELPERS / "blas_calls.cpp"], ("-O1", "-Wl,--no-as-needed", "-lclblast")
        client = compile_program(source, folder, folder / "clblast", *flags)
        programs.append(Program("short", "clblast", (str(client),)))
    return programs


def _is_there(name: str, found: object) -> bool:
    if not found:
        print(f"{name} is not installed, and is left out.")
    return bool(found)


def add_device_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--driver", help="the OpenCL driver's library, for the programs")
    parser.add_argument("--device", help="a part of the device's name, for tuning")


def add_program_options(parser: argparse.ArgumentParser, default: list[str]) -> None:
    parser.add_argument("programs", nargs="*", default=default)
    parser.add_argument("--polybench", type=Path, help="PolyBench/GPU's folder of OpenCL programs")
    parser.add_argument(
        "--dataset", default="small", choices=["mini", "small", "standard", "large"]
    )
    add_device_options(parser)
    parser.add_argument("--small", action="store_true", help="applications that fit a CPU device")
    parser.add_argument("--folder", type=Path, help="work here, and keep the results")
    parser.add_argument("--already-tuned", action="store_true", help="use --folder's results")


def chosen_programs(asked: argparse.Namespace, folder: Path) -> list[Program]:
    programs = applications(asked.programs, folder)
    if asked.polybench:
        programs = polybench(asked.polybench, asked.dataset, asked.programs, folder) + programs
    return programs or sys.exit("There is no program to run; for PolyBench, give --polybench.")


def environment_of_programs(driver: str | None, small: bool = False) -> dict[str, str]:
    """Loaders differ in which of two variables names a driver."""
    chosen = {"OCL_ICD_VENDORS": driver, "OCL_ICD_FILENAMES": driver} if driver else {}
    first_device = {"OPENCV_OPENCL_DEVICE": ":GPU|CPU:", "PYOPENCL_CTX": "0", "DEV": "CL"}
    return first_device | program_environment() | chosen | ({"SMALL": "1"} if small else {})


def tune(
    folder: Path, device: str | None, settings: dict[str, object], cores: int = 0, **variables: str
) -> float:
    """The seconds from the folder's recordings to all results."""
    config = {
        "sources": {"programs": {"path": "recordings"}},
        "devices": {"device": {"match": device}} if device else None,
        "tune": settings,
    }
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    cost = cost_of(*TUNESMITH, "--cores", cores or "all", folder=folder, **variables)
    (folder / "workflow.log").write_text(cost.output + cost.complaints)
    return cost.seconds
