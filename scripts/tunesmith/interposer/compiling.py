"""Compile the interposer: the recorder, and the library that launches a project's tuned kernels."""

import os
import platform
import re
import shlex
import shutil
import subprocess
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

from tunesmith.digests import code_digest, digest
from tunesmith.errors import TunesmithError
from tunesmith.storage.files import replacing

_PACKAGE = Path(__file__).parents[1]
_SOURCES = Path(__file__).parent / "cpp"
_SHARED = "shared_cpp"
_COMMON_FLAGS = ("-std=c++17", "-fPIC", "-pthread", f"-I{_SOURCES}", f"-I{_PACKAGE / _SHARED}")
# -O2 is slower to compile, and its tail calls would change where dlsym's RTLD_NEXT begins.
_OPTIMISATION = ("-O1", "-fno-semantic-interposition")
_INCLUDED_PART = re.compile(r'^#include "(\w+)/', re.MULTILINE)

# Each part is a folder, and is compiled as one unit.
_HOST_SAVINGS = ("builds", "savings", "chain")


def recorder_library(flags: Sequence[str] = ()) -> Path:
    """Compiled at its first use, and then found in the user's cache."""
    parts = ["recorder", "observer", "tracking", "chain"]
    return _cached_library("libtunesmith_record.so", parts, flags)


def untuned_library(flags: Sequence[str] = ()) -> Path:
    """The library of `tunesmith run` without any project's kernels. It is cached too."""
    return _cached_library("libtunesmith_untuned.so", ["untuned", *_HOST_SAVINGS], flags)


def build_tuned_library(
    runtime_header: Path, namespace: str, target: Path, flags: Sequence[str] = (), facts: str = ""
) -> None:
    """`runtime_header` is a generated runtime.hpp, and `facts` the text of `facts_header`."""
    with TemporaryDirectory() as scratch:
        header, own = Path(scratch, "facts.hpp"), Path(scratch, "tuned.o")
        header.write_text(f"#define TUNESMITH_PROJECT {namespace}\n{facts}")
        project = ["-include", str(runtime_header), "-include", str(header), *flags]
        steps = [partial(_compile, _files_of("tuned"), own, project)]
        _link([*steps, *_steps(["observer", "tracking", *_HOST_SAVINGS], flags)], target, flags)


def has_compiler() -> bool:
    return shutil.which(_compiler()[0]) is not None


def _compiler() -> list[str]:
    return shlex.split(os.environ.get("CXX") or "c++")


def _files_of(part: str) -> list[Path]:
    return sorted((_SOURCES / part).glob("*.cpp"))


def _cached_library(name: str, parts: Sequence[str], flags: Sequence[str]) -> Path:
    return _cached(name, parts, flags, lambda target: _link(_steps(parts, flags), target, flags))


def _steps(parts: Sequence[str], flags: Sequence[str]) -> list[Callable[[], Path]]:
    def compiled(part: str) -> Path:
        make = partial(_compile, _files_of(part), flags=flags)
        return _cached(f"{part}.o", [part], flags, make)

    return [partial(compiled, part) for part in parts]


def _link(steps: Sequence[Callable[[], Path]], target: Path, flags: Sequence[str]) -> None:
    dlsym = partial(_compile, _files_of("dlsym"), flags=["-O2"])
    with ThreadPoolExecutor() as pool:
        steps = [*steps, partial(_cached, "dlsym.o", (), (), dlsym)]
        objects = list(pool.map(lambda step: str(step()), steps))
    # A preloaded libstdc++ would displace a newer one that the program brings along.
    has_static = Path(_run(["-print-file-name=libstdc++.a"]).strip()).is_absolute()
    static = ["-static-libstdc++", "-Wl,--gc-sections", "-s"] if has_static and not flags else []
    exports = ["-Xlinker", f"--version-script={_SOURCES / 'chain/exports.map'}", "-Wl,-z,nodelete"]
    _run(["-shared", "-pthread", *flags, *objects, *static, *exports, "-ldl", "-o", str(target)])


def _compile(files: Sequence[Path], output: Path, flags: Sequence[str]) -> Path:
    """As one unit, since most of the time goes to the standard library's headers."""
    includes = [word for file in files for word in ("-include", str(file))]
    _run(
        [
            *_COMMON_FLAGS,
            *_OPTIMISATION,
            *flags,
            *includes,
            "-xc++",
            "-c",
            os.devnull,
            "-o",
            str(output),
        ]
    )
    return output


def _cached(
    name: str, parts: Sequence[str], flags: Sequence[str], make: Callable[[Path], object]
) -> Path:
    folders = [f"interposer/cpp/{part}" for part in sorted(_with_included("dlsym", *parts))]
    # Machines that share a home may differ in their processor and their C library.
    machine = platform.machine(), os.confstr("CS_GNU_LIBC_VERSION")
    key = digest([code_digest(_SHARED, *folders), _compiler(), machine, list(flags)])
    path = user_cache_path("tunesmith") / "interposer" / key / name
    if not path.exists():
        with replacing(path) as draft:
            make(draft)
    return path


def _with_included(*parts: str) -> set[str]:
    """These parts, and all whose headers they may read."""
    found, unread = set(), ["CL", *parts]
    while unread:
        if (part := unread.pop()) not in found:
            found.add(part)
            for file in (_SOURCES / part).glob("*.[ch]*"):
                unread += _INCLUDED_PART.findall(file.read_text())
    return found


def _run(arguments: Sequence[str]) -> str:
    if not has_compiler():
        raise TunesmithError(
            f"the interposer needs a C++17 compiler, and there is no `{_compiler()[0]}`; "
            "run `sudo apt install g++`, or name one in CXX"
        )
    done = subprocess.run(
        [*_compiler(), *arguments], stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if done.returncode:
        raise TunesmithError(f"the interposer did not compile:\n{done.stderr[:4000]}")
    return done.stdout
