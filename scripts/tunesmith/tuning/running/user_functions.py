"""Call a spec's reference, fill or comparison."""

import inspect
import pickle
import runpy
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from tunesmith.outcomes import Unfit
from tunesmith.specs.user_files import UserFile

_ANY_NAME = "**"


def call(file: UserFile, offered: Mapping[str, object]) -> Any:
    """With those of the offered values that it names."""
    with _running(file, f" (it may take: {', '.join(offered)})"):
        return _load(file)(**{name: offered[name] for name in offered if takes(file, name)})


def takes(file: UserFile, name: str) -> bool:
    return not names_taken(file).isdisjoint((name, _ANY_NAME))


@cache
def names_taken(file: UserFile) -> frozenset[str]:
    with _running(file):
        parameters = inspect.signature(_load(file)).parameters.values()
    return frozenset(_ANY_NAME if p.kind is p.VAR_KEYWORD else p.name for p in parameters)


@cache
def _load(file: UserFile) -> Callable[..., object]:
    function: Callable[..., object] = (
        pickle.loads(file.pickled)
        if file.pickled
        else runpy.run_path(file.path)[str(file.function)]
    )
    return function


@contextmanager
def _running(file: UserFile, hint: str = "") -> Iterator[None]:
    try:
        with _importing_from(Path(file.path).resolve().parent):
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
