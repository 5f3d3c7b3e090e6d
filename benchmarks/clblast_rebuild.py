"""Build CLBlast with an export, ask its lookup for our rows, and run its own correctness tests.

    python benchmarks/clblast_rebuild.py MATCH PROJECT [--keep FOLDER]

PROJECT is examples/clblast after a run on the device that MATCH names. Its checkout is left as it
is. The build needs cmake, an OpenCL loader and a CBLAS (Debian's ocl-icd-opencl-dev, libblas-dev).
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from clblast_routines import Routines
from costs import cost_of

from tunesmith.formats.clblast.families import PARAMETERS
from tunesmith.formats.clblast.filing import Library
from tunesmith.formats.stored_results import stored_kernels
from tunesmith.opencl.drivers import driver_environment
from tunesmith.storage.databases import read_database
from tunesmith.storage.results import RESULTS

HERE = Path(__file__).resolve().parent
TESTS = [f"clblast_test_{name}" for name in ("xaxpy", "xdot", "xgemv", "xgemm")]


def build(project: Path, tree: Path, folder: Path, jobs: int) -> None:
    if not tree.exists():
        shutil.copytree(project / "CLBlast", tree)
        listing = tree / "CMakeLists.txt"  # the host's speed does not matter here
        listing.write_text(listing.read_text().replace(" -O2", " -O0"))
    exported = project / "results/export/clblast/database"
    shutil.copytree(exported, tree / "src/database", dirs_exist_ok=True, copy_function=shutil.copy)
    cost_of("cmake", "-S", tree, "-B", folder, "-DTUNERS=OFF", "-DTESTS=ON")
    cost_of("cmake", "--build", folder, "--parallel", jobs, "--target", *TESTS)
    flags = [f"-I{tree}/include", f"-L{folder}", f"-Wl,-rpath,{folder}", "-lclblast", "-lOpenCL"]
    cost_of("g++", "-std=c++17", HERE / "clblast_lookup.cpp", *flags, "-o", folder / "lookup")


def check_lookup(project: Path, folder: Path, position: tuple[int, int]) -> bool:
    """Against the winners in the database, so that the export is checked too."""
    wanted, library = {}, Library(PARAMETERS, is_imported=True)
    with read_database(project / "results/defaults.db", RESULTS) as connection:
        kernels = stored_kernels(connection)
        for version, parameters in connection.execute("SELECT version, parameters FROM best"):
            filing = library.filing(kernels[version])
            question = f"{filing.family.title().replace('_', '')} {filing.precision}"
            wanted[question] = {f"{k}={v}" for k, v in filing.row(json.loads(parameters)).items()}
    command = [str(folder / "lookup"), *map(str, position)]
    answers = subprocess.check_output(command, input="\n".join(wanted), text=True).splitlines()
    wrong = [key for key, row in zip(wanted, answers, strict=True) if {*row.split()} != wanted[key]]
    print(f"its lookup gives our winner for {len(wanted) - len(wrong)} of {len(wanted)}", *wrong)
    return bool(wanted) and not wrong


def check_test(program: Path, position: tuple[int, int]) -> bool:
    command = [str(program), "-platform", str(position[0]), "-device", str(position[1])]
    run = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    passed, skipped, failed = (
        sum(map(int, re.findall(rf"(\d+) test\(s\) {word}", run.stdout)))
        for word in ("passed", "skipped", "failed")
    )
    print(f"{program.name}: {passed} passed, {skipped} skipped, {failed} failed", flush=True)
    return run.returncode == failed == 0 < passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("match", help="a part of the device's or its platform's name")
    parser.add_argument("project", type=Path)
    parser.add_argument("--keep", type=Path, help="build here, and reuse an earlier build")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    asked = parser.parse_args()
    os.environ.update(driver_environment())
    with TemporaryDirectory() as scratch:
        work = (asked.keep or Path(scratch)).resolve()
        build(asked.project, work / "tree", folder := work / "build", asked.jobs)
        position = Routines(str(folder / "libclblast.so"), asked.match).position
        checks = [check_lookup(asked.project, folder, position)]
        checks += (check_test(folder / test, position) for test in TESTS)
    sys.exit(not all(checks))


if __name__ == "__main__":
    main()
