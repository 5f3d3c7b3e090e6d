"""Call a spec's reference, fill or comparison."""

import inspect
import os
import pickle
import runpy
import site
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from tunesmith.outcomes import Unfit
from tunesmith.specs.user_files import UserFile

_ANY_NAME = "**"
_NO_DATA = ("/proc", "/sys", "/dev", "/etc", "/usr/lib", "/usr/share", sys.prefix, sys.base_prefix)
_CLOCK_TICK = 0.02  # seconds; a file's time lags so far behind


def call(file: UserFile, offered: Mapping[str, object]) -> Any:
    """With those of the offered values that it names."""
    function, given = _load(file), {name: offered[name] for name in offered if takes(file, name)}
    with _running(file, f" (it may take: {', '.join(offered)})"):
        return function(**given)


def takes(file: UserFile, name: str) -> bool:
    return not names_taken(file).isdisjoint((name, _ANY_NAME))


@cache
def names_taken(file: UserFile) -> frozenset[str]:
    function = _load(file)
    with _running(file):
        parameters = inspect.signature(function).parameters.values()
    return frozenset(_ANY_NAME if p.kind is p.VAR_KEYWORD else p.name for p in parameters)


@cache
def _load(file: UserFile) -> Any:
    with _running(file):
        if file.pickled:
            return pickle.loads(file.pickled)
        return runpy.run_path(file.path)[str(file.function)]


@contextmanager
def _running(file: UserFile, hint: str = "") -> Iterator[None]:
    try:
        with _importing_from(Path(file.path).resolve().parent), _reading_only_its_own(file):
            yield
    except Unfit:
        raise
    except (Exception, SystemExit) as error:
        cause = f"raised {type(error).__name__}: {error}{hint}"
        raise Unfit("bad_function", f"{file.path}:{file.function} {cause}") from error


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    before = {*sys.modules}
    sys.dont_write_bytecode = True  # the user's tree stays as it is
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        # Another kernel's folder may have a module or a package of the same name.
        for name in sys.modules.keys() - before:
            top = folder / name.partition(".")[0]
            if top.is_dir() or top.with_suffix(".py").is_file():
                del sys.modules[name]


@contextmanager
def _reading_only_its_own(file: UserFile) -> Iterator[None]:
    """Results would go stale with a file that is no part of the spec's version."""
    opened, start = _opened_paths(), time.time() - _CLOCK_TICK
    opened.clear()
    yield
    own = {Path(path).resolve() for path in (file.path, *file.depends_on)}
    for path in sorted({Path(each).resolve() for each in opened} - own) if not file.pickled else ():
        if _is_data(path) and path.stat().st_mtime < start:
            name = os.path.relpath(path, Path(file.path).resolve().parent)
            raise Unfit(
                "bad_function",
                f"{file.path}:{file.function} reads {name} by a name that it computes; add the "
                f"line `READS = [{name!r}]` to that file, so that a change is noticed",
            )


@cache
def _opened_paths() -> set[str]:
    """From now on, every path that this process opens for reading is added."""
    opened: set[str] = set()

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int) and not arguments[2] & os.O_WRONLY:
            opened.add(os.fsdecode(arguments[0]))

    sys.addaudithook(note)
    return opened


def _is_data(path: Path) -> bool:
    """Not code, nor what belongs to the system or to a library, such as a cache."""
    in_project = path.is_relative_to(Path.cwd())
    own_part = path.relative_to(Path.cwd()) if in_project else path
    libraries = (*_NO_DATA, site.getusersitepackages())
    roots = (root for root in libraries if not (in_project and Path.cwd().is_relative_to(root)))
    return (
        path.is_file()
        and path.suffix not in (".py", ".pyc", ".so")
        and not any(part.startswith((".", "__pycache__")) for part in own_part.parts)
        and not any(map(path.is_relative_to, roots))
    )
