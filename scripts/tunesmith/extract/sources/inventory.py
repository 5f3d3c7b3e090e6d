"""Which files make up a source. This runs whenever the workflow starts, so it only skims."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from itertools import takewhile
from pathlib import Path
from typing import Literal

from tunesmith.documents import MAX_DOCUMENT_BYTES
from tunesmith.errors import TunesmithError
from tunesmith.settings.sources import Source
from tunesmith.specs.loading import SPEC_SUFFIXES
from tunesmith.syntax import limits
from tunesmith.syntax.lexing import NOT_CUDA, decode, is_opencl

Kind = Literal["opencl", "c", "header", "python", "prose", "archive", "database"]
_SUFFIXES: dict[Kind, str] = {
    "opencl": ".cl .ocl .opencl .clc .clh .clcpp",
    "c": ".c .cc .cpp .cxx .hh .hpp .hxx",
    "header": ".h .inc .inl",  # of either language
    "python": ".py",
    "prose": ".txt .md",
    "archive": ".zip .whl .tar .tar.gz .tgz .tar.bz2 .tbz2 .tar.xz .txz",
    "database": ".db .sqlite .sqlite3",
}
_KINDS = [(tuple(suffixes.split()), kind) for kind, suffixes in _SUFFIXES.items()]
_MENTIONS_KERNEL = re.compile(
    rb"""__kernel\b|kernel(?:[\s"']|\\n)+(?:void\b|__attribute)|void\s+kernel\s+\w"""
)
_SPEC_LIKE_NAME = re.compile(r"\.(?:ya?ml|tune)(?:\.txt|\.ya?ml)?$", re.IGNORECASE)
_SPEC_LIKE_TEXT = re.compile(
    rb"(?m)^(?:\xef\xbb\xbf)?kernel *: *[\"']?[A-Za-z_]\w*[\"']?\s*(?:#|$)"
)
_RESULTS = Path("results")


@dataclass(frozen=True)
class Inventory:
    root: Path
    files: list[Path]
    specs: list[Path]
    is_whole_tree: bool  # else a spec that lies beside its files may be for some other file


def kind_of(path: Path) -> Kind:
    return _known_kind(path.name) or "prose"


def _known_kind(name: str) -> Kind | None:
    return next((kind for suffixes, kind in _KINDS if name.lower().endswith(suffixes)), None)


def is_spec(path: Path) -> bool:
    return path.name.lower().endswith(SPEC_SUFFIXES)


def is_misnamed_spec(path: Path) -> bool:
    """Such as `blur.yaml`, or `blur.tune.yaml.txt` from an editor that hides the ending."""
    if is_spec(path) or not _SPEC_LIKE_NAME.search(path.name) or not path.is_file():
        return False
    with suppress(OSError), path.open("rb") as file:
        return _SPEC_LIKE_TEXT.search(file.read(MAX_DOCUMENT_BYTES)) is not None
    return False


def spec_paths(name: str, paths: Iterable[Path]) -> Iterator[Path]:
    """Each file as it is listed, and the specs in each folder."""
    for listed in (path.expanduser() for path in paths):
        if not listed.exists():
            raise TunesmithError(f"sources.{name}.specs: `{listed}` does not exist")
        yield from filter(is_spec, walk(listed)) if listed.is_dir() else [listed]


def take_inventory(name: str, source: Source) -> Inventory:
    assert source.path is not None
    inventory = _inventory(name, source, source.path.expanduser())
    candidates = inventory.files or [path for path in walk(inventory.root) if is_cuda(path)]
    if candidates and all(map(is_cuda, candidates)):
        raise TunesmithError(f"sources.{name}.path: {candidates[0]}: {NOT_CUDA}")
    if not inventory.files:
        kinds = f"{_SUFFIXES['opencl']}, or kernels in C, C++, Python or text"
        raise TunesmithError(f"sources.{name}.path: `{source.path}` holds no OpenCL C ({kinds})")
    return inventory


def is_cuda(path: Path) -> bool:
    """Unless it also holds OpenCL, as a program for both may."""
    is_named_so = path.suffix.lower() in (".cu", ".cuh", ".hip")
    return is_named_so and not _may_hold_opencl(path, "c", is_beside_kernels=False)


def _inventory(name: str, source: Source, path: Path) -> Inventory:
    if path.is_dir():
        return tree_inventory(path, source.exclude)
    if path.is_file():
        root, matches = path.parent, [path]
    else:
        root = Path(*takewhile(lambda part: not glob.has_magic(part), path.parts))
        found = map(Path, sorted(glob.glob(str(path), recursive=True)))  # noqa: PTH207
        generated = _RESULTS.resolve()
        matches = [each for each in found if not each.resolve().is_relative_to(generated)]
        if not matches:
            cause = "matches no file" if glob.has_magic(str(path)) else "does not exist"
            where = f"paths start at {Path.cwd()}"
            raise TunesmithError(f"sources.{name}.path: `{source.path}` {cause}; {where}")
    files = [each for each in matches if each.is_file() and not is_spec(each)]
    beside = {each for folder in {file.parent for file in files} for each in folder.iterdir()}
    specs = {each for each in beside if is_spec(each) and not each.name.startswith(".")}
    for tree in (tree_inventory(each, ()) for each in matches if each.is_dir()):
        files += tree.files
        specs.update(tree.specs)
    kept = [each for each in dict.fromkeys(files) if not _is_excluded(each, root, source.exclude)]
    kept_specs = sorted(each for each in specs if not _is_excluded(each, root, source.exclude))
    return Inventory(root, kept, kept_specs, is_whole_tree=False)


def tree_inventory(root: Path, exclude: tuple[str, ...]) -> Inventory:
    found = {path: _known_kind(path.name) for path in walk(root, exclude)}
    homes = {path.parent for path, kind in found.items() if kind == "opencl"}
    files = [p for p, kind in found.items() if _may_hold_opencl(p, kind, p.parent in homes)]
    return Inventory(root, files, [path for path in found if is_spec(path)], is_whole_tree=True)


def walk(root: Path, exclude: tuple[str, ...] = ()) -> Iterator[Path]:
    """Every file but hidden ones, and those of a workflow's results or a Python environment."""
    for name, folders, files in os.walk(root):
        folder = Path(name)
        folders[:] = sorted(each for each in folders if not _is_foreign(folder / each))
        for file in sorted(files):
            if not file.startswith(".") and not _is_excluded(folder / file, root, exclude):
                yield folder / file


def _is_foreign(folder: Path) -> bool:
    return (
        folder.name.startswith(".")
        or folder.name in ("__pycache__", "node_modules")
        or (folder.name == _RESULTS.name and folder.resolve() == _RESULTS.resolve())
        or any(os.path.lexists(folder / mark) for mark in ("pyvenv.cfg", "conda-meta"))
    )


def _is_excluded(path: Path, root: Path, patterns: tuple[str, ...]) -> bool:
    if not patterns:
        return False
    relative = path.relative_to(root)
    names = [each.as_posix() for each in (relative, *relative.parents[:-1])]
    return any(fnmatch(name, pattern.rstrip("/")) for name in names for pattern in patterns)


def _may_hold_opencl(path: Path, kind: Kind | None, is_beside_kernels: bool) -> bool:
    if kind in (None, "archive", "database") or path.stem.lower() == "readme" or not path.is_file():
        return False
    if kind == "opencl":
        return True
    try:
        with path.open("rb") as file:
            data = file.read(limits.MAX_FILE_BYTES).replace(b"\0", b"")  # UTF-16 is to be reported
    except OSError:
        return True  # to be reported
    if kind == "header" and is_beside_kernels and is_opencl(decode(data)):
        return True  # its host may put it before the kernels
    return b"kernel" in data and _MENTIONS_KERNEL.search(data) is not None
