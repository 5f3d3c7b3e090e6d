"""Run others' test suites with the library and without, and compare each test's result.

    python benchmarks/conformance.py [--pyopencl FOLDER [--files NAME ...]] [--library FILE]

FOLDER is the unpacked source archive of the installed PyOpenCL, from `pip download --no-deps
--no-binary pyopencl pyopencl`. piglit's tests of the API come from Debian's `piglit`. Every saving
is forced on, for transfers of any size. It exits with 1 if a result differs. PYOPENCL_TEST=Intel
keeps PyOpenCL to one platform.
"""

import argparse
import re
import subprocess
import sys
import sysconfig
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from programs_catalog import environment_of_programs

from tunesmith.interposer.compiling import untuned_library
from tunesmith.interposer.environment import with_interposer

EVERYTHING = "builds=1,buffers=1,queues=1,threads=2,piece=16384,threshold=1,nonblocking=1,uploads=1"
PIGLIT = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH") or "", "piglit")
SECONDS = 1800

Environment = dict[str, str]
Results = dict[str, str]
saved: Counter[str] = Counter()


def run(command: list[object], environment: Environment, folder: Path) -> tuple[str, Results]:
    """What it printed, and how it ended."""
    done = subprocess.run(
        [*map(str, command)],
        env=environment,
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        timeout=SECONDS,
    )
    for reused, staged in re.findall(r"(\d+) of \d+ buffers were reused; (\d+)", done.stdout):
        saved.update({"buffers were reused": int(reused), "transfers were staged": int(staged)})
    return done.stdout, {"exit": str(done.returncode)}


def piglit_results(test: Path, environment: Environment) -> Results:
    printed, ending = run([test], environment | {"PIGLIT_SOURCE_DIR": str(PIGLIT)}, PIGLIT)
    return dict(re.findall(r'PIGLIT: .*"([^"]+)" ?: "(\w+)"', printed)) | ending


def pyopencl_results(file: Path, environment: Environment) -> Results:
    pytest = [sys.executable, "-P", "-m", "pytest", "-v", "--tb=no", "-p", "no:cacheprovider"]
    printed, ending = run([*pytest, "-c", "/dev/null", file.name], environment, file.parent)
    printed = re.sub(r" at 0x\w+", "", printed)
    return (
        dict(re.findall(r"(?m)::(.*) (PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)", printed)) | ending
    )


def suites(
    asked: argparse.Namespace,
) -> Iterator[tuple[str, str, Callable[[Environment], Results]]]:
    for test in sorted([*PIGLIT.glob("bin/cl-api-*"), *PIGLIT.glob("bin/cl-custom-*")]):
        yield "piglit", test.name, partial(piglit_results, test)
    for file in sorted(asked.pyopencl.glob("test/test_*.py")) if asked.pyopencl else ():
        if not asked.files or file.name in asked.files:
            yield "PyOpenCL", file.name, partial(pyopencl_results, file.absolute())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pyopencl", type=Path)
    parser.add_argument("--files", nargs="*", help="only these, such as test_wrapper.py")
    parser.add_argument("--library", type=Path, help="a project's; else one without kernels")
    parser.add_argument("--driver", help="the OpenCL driver's library")
    asked = parser.parse_args()
    library = asked.library or untuned_library()
    counts: Counter[tuple[str, str]] = Counter()
    differences = 0
    with TemporaryDirectory() as cache:
        plain = environment_of_programs(asked.driver) | {"XDG_CACHE_HOME": cache}
        forced = {"TUNESMITH_SAVINGS": EVERYTHING, "TUNESMITH_STATISTICS": "1"}
        saving = with_interposer(plain, library) | forced
        for suite, name, results in suites(asked):
            expected = results(plain)
            counts.update((suite, each) for test, each in expected.items() if test != "exit")
            # A second run gets its builds from our cache. PyOpenCL has a cache of its own.
            for found in (results(saving) for _ in range(2 if suite == "piglit" else 1)):
                for test in sorted({test for test, _ in expected.items() ^ found.items()}):
                    differences += 1
                    print(f"{name}, {test}: {expected.get(test)} -> {found.get(test)}", flush=True)
    for (suite, outcome), count in sorted(counts.items()):
        print(f"{suite}, without the library: {count} {outcome.lower()}")
    print(f"With it, {differences} differ.", *(f"{count} {what}." for what, count in saved.items()))
    sys.exit(1 if differences or not counts else 0)


if __name__ == "__main__":
    main()
