"""Send a user's callable to the workers, and tell when it has changed."""

import dis
import hashlib
import inspect
import io
import os
import pickle
import sys
import sysconfig
import types
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

import cloudpickle

from tunesmith.digests import file_digest
from tunesmith.errors import ArgumentError
from tunesmith.specs.user_files import UserFile

_GLOBAL_LOADS = ("LOAD_GLOBAL", "LOAD_NAME")
_INSTALLED = tuple(sysconfig.get_path(each) for each in ("stdlib", "purelib", "platlib"))


def as_user_file(key: str, function: Callable[..., object], original: object) -> UserFile:
    """`function` is what the workers call, and `original` is the user's part of it."""
    name = getattr(original, "__name__", type(original).__name__)
    try:
        fingerprint = _Fingerprint(function)
        with ExitStack() as stack:
            # By value, since a worker may be unable to import them, or may hold an older text.
            for module in fingerprint.modules - {*cloudpickle.list_registry_pickle_by_value()}:
                cloudpickle.register_pickle_by_value(sys.modules[module])
                stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[module])
            pickled = io.BytesIO()
            _Sender(pickled, fingerprint.attributes).dump(function)
    except (pickle.PicklingError, TypeError, ValueError, RuntimeError) as error:
        raise ArgumentError(
            f"{key}: `{name}` runs in another process, and uses something that cannot be sent "
            f"there ({error}); let it use only NumPy arrays and plain values"
        ) from None
    digest, takes = fingerprint.digest, names_taken_by(function)
    return UserFile(path=key, function=name, digest=digest, pickled=pickled.getvalue(), takes=takes)


def names_taken_by(function: Callable[..., object]) -> tuple[str, ...] | None:
    """None if it takes any."""
    try:
        wanted = inspect.signature(function).parameters
    except ValueError:  # a built-in function, whose call will say what is amiss
        return ()
    return None if any(p.kind is p.VAR_KEYWORD for p in wanted.values()) else tuple(wanted)


class _Sender(cloudpickle.Pickler):  # type: ignore[misc]
    """Of a user's module it sends only what is used. The rest may hold an OpenCL context."""

    def __init__(self, file: io.BytesIO, attributes: Mapping[str, set[str]]) -> None:
        super().__init__(file)
        self._attributes = attributes

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, types.ModuleType) and value.__name__ in self._attributes:
            used = {name: vars(value)[name] for name in self._attributes[value.__name__]}
            return types.ModuleType, (value.__name__,), used
        return super().reducer_override(value)


class _Fingerprint(pickle.Pickler):
    """Covers a function's code and all that it refers to, but not where it was written.

    Its pickle would not do: that changes with a notebook's cell number, and from run to run.
    """

    def __init__(self, function: object) -> None:
        data = io.BytesIO()
        super().__init__(data)
        self.modules: set[str] = set()  # the user's own, which define what it calls
        self.attributes: dict[str, set[str]] = {}  # of such modules, as in `helpers.blur`
        self._seen: dict[int, object] = {}
        self.dump(function)
        self.digest = hashlib.sha256(data.getvalue()).hexdigest()[:20]

    def persistent_id(self, value: Any) -> object:
        """What is pickled in place of `value`, or None."""
        if isinstance(value, set | frozenset):
            return "set", sorted(value, key=repr)
        if isinstance(value, str | Path) and _names_a_file(value):  # which the function may read
            return f"file {value!a} {file_digest(Path(value))}".encode()
        if isinstance(value, types.ModuleType):
            file = _users_file(value.__name__)
            return "module", value.__name__, file and file_digest(file)
        if isinstance(value, types.CodeType):
            return "code", value.co_code, value.co_consts, value.co_names, value.co_varnames
        if isinstance(value, property):
            return "property", value.fget
        if isinstance(value, staticmethod | classmethod):
            return "method", value.__func__
        if hasattr(type(value), "cache_info") and hasattr(value, "__wrapped__"):
            return "cached", value.__wrapped__
        if not isinstance(value, types.FunctionType | type):
            return None
        if id(value) in self._seen or _is_installed(value):
            return "name", value.__module__, value.__qualname__
        self._seen[id(value)] = value
        if _users_file(value.__module__):
            self.modules.add(value.__module__)
        if isinstance(value, type):
            members = vars(value).items()
            own = [(k, v) for k, v in members if callable(v) or not k.startswith(("__", "_abc_"))]
            return "class", value.__bases__, own
        names = sorted(_operands(value.__code__, _GLOBAL_LOADS) & value.__globals__.keys())
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        used = [*cells, *(value.__globals__[name] for name in names)]
        used = [self._narrowed(each, _all_names(value.__code__)) for each in used]
        imported = sorted(_operands(value.__code__, ("IMPORT_NAME",)))
        used += [file for module in imported for file in _users_files_of(module)]
        used += sorted(vars(value).items())
        return "function", value.__code__, value.__defaults__, value.__kwdefaults__, used

    def _narrowed(self, value: object, names: set[str]) -> object:
        """A user's module counts by the present values of those attributes that are named."""
        if not (isinstance(value, types.ModuleType) and _users_file(value.__name__)):
            return value
        named = sorted(names & vars(value).keys())
        self.attributes.setdefault(value.__name__, set()).update(named)
        return {name: self._narrowed(vars(value)[name], names - {name}) for name in named}


def _all_names(code: types.CodeType) -> set[str]:
    inner = (_all_names(each) for each in code.co_consts if isinstance(each, types.CodeType))
    return {*code.co_names}.union(*inner)


def _operands(code: types.CodeType, operations: tuple[str, ...]) -> set[str]:
    own = {each.argval for each in dis.get_instructions(code) if each.opname in operations}
    inner = (each for each in code.co_consts if isinstance(each, types.CodeType))
    return own.union(*(_operands(each, operations) for each in inner))


def _names_a_file(value: str | Path) -> bool:
    is_like_one = isinstance(value, Path) or "." in value or os.sep in value
    # `Path.is_file` raises for text that is too long to be a name.
    return is_like_one and os.path.isfile(value) and os.access(value, os.R_OK)  # noqa: PTH113


def _users_files_of(module: str) -> list[Path]:
    """For an `import` inside a function, which only the worker will run."""
    found = PathFinder.find_spec(module.partition(".")[0])
    if not (found and found.origin and _is_users(found.origin)):
        return []
    file = Path(found.origin)
    return sorted(file.parent.rglob("*.py")) if found.submodule_search_locations else [file]


def _is_installed(value: types.FunctionType | type) -> bool:
    is_local = "<" in value.__qualname__  # such as a lambda, or what a decorator returns
    is_users = value.__module__ == "__main__" or value.__module__ not in sys.modules
    return not (is_local or is_users or _users_file(value.__module__))


def _users_file(module: str) -> Path | None:
    file = getattr(sys.modules.get(module), "__file__", None)
    if not file or module.partition(".")[0] in ("__main__", "tunesmith"):
        return None
    return Path(file) if _is_users(file) else None


def _is_users(file: str) -> bool:
    return file.endswith(".py") and not (file.startswith(_INSTALLED) or "-packages" in file)
