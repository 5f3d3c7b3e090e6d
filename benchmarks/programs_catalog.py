"""The unmodified programs that programs.py measures, and how it tunes them."""

import argparse
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import yaml
from costs import TUNESMITH, cost_of
from cpp_toolchain import OPENCL_INCLUDE

from tunesmith.opencl.drivers import program_environment

HELPERS = Path(__file__).parent / "programs"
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


def applications(wanted: list[str]) -> list[Program]:
    filters = ",".join(["format=yuv420p,hwupload", *_FFMPEG_FILTERS, "hwdownload,format=yuv420p"])
    ffmpeg = (
        *("ffmpeg", "-v", "error", "-init_hw_device", "opencl=cl:0.0", "-filter_hw_device", "cl"),
        *("-f", "lavfi", "-i", "testsrc2=size=1280x720", "-frames:v", "10", "-vf", filters),
        *("-f", "hash", "-"),
    )
    known = {
        "ffmpeg": (shutil.which("ffmpeg"), ffmpeg),
        "opencv": (find_spec("cv2"), (sys.executable, str(HELPERS / "opencv_calls.py"))),
        "pyfai": (find_spec("pyFAI"), (sys.executable, str(HELPERS / "pyfai_integration.py"))),
    }
    programs = []
    for name, (is_installed, command) in known.items():
        if name in wanted and is_installed:
            programs.append(Program(name, name, command))
        elif name in wanted:
            print(f"{name} is not installed, and is left out.")
    return programs


def add_device_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--driver", help="the OpenCL driver's library, for the programs")
    parser.add_argument("--device", help="a part of the device's name, for tuning")


def environment_of_programs(driver: str | None) -> dict[str, str]:
    """Loaders differ in which of two variables names a driver."""
    chosen = {"OCL_ICD_VENDORS": driver, "OCL_ICD_FILENAMES": driver} if driver else {}
    return {"OPENCV_OPENCL_DEVICE": ":GPU|CPU:"} | program_environment() | chosen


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
