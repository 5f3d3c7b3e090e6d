"""A source as a stream of document sets, so that a large one is never all in memory."""

import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from tunesmith.errors import TunesmithError
from tunesmith.extract.readings import DocumentSet
from tunesmith.extract.records import FileRecord
from tunesmith.extract.sources.documents import Part, read, read_file, refused
from tunesmith.extract.sources.inventory import Inventory, kind_of, take_inventory, tree_inventory
from tunesmith.extract.sources.programs import ProgramError, ProgramFiles
from tunesmith.extract.with_specs.files import SpecFile, distinct, found_specs, listed_specs
from tunesmith.formats.clgen import read_contents
from tunesmith.settings.sources import Source
from tunesmith.syntax.includes import Headers, origin_of

_PARTS_PER_SET = 256


@dataclass
class _Tree:
    inventory: Inventory
    prefix: str = ""
    escaping: list[str] = field(default_factory=list)  # the members that were not unpacked


def open_source(
    name: str, source: Source, unpacked: Path, samples: Path
) -> tuple[list[SpecFile], Iterator[DocumentSet]]:
    specs = list(listed_specs(name, source))
    if source.command:
        return specs, _sampled(name, source, samples)
    trees = _trees(take_inventory(name, source), source, unpacked)
    specs = distinct([*specs, *(spec for tree in trees for spec in found_specs(tree.inventory))])
    if source.only_with_specs and not specs:
        raise TunesmithError(
            f"sources.{name}.only_with_specs: it has no specs; list them under `specs`"
        )
    return specs, (
        document_set for tree in trees for document_set in _document_sets(name, tree, source)
    )


def _trees(inventory: Inventory, source: Source, unpacked: Path) -> list[_Tree]:
    """An archive is unpacked for good, since its specs may name files in it."""
    shutil.rmtree(unpacked, ignore_errors=True)
    trees = [_Tree(inventory)]
    for archive in (path for path in inventory.files if kind_of(path) == "archive"):
        from tunesmith.archives import unpack

        origin = archive.relative_to(inventory.root).as_posix()
        escaping = unpack(archive, unpacked / origin)
        prefix = f"{origin}/" if len(inventory.files) > 1 else ""
        trees.append(_Tree(tree_inventory(unpacked / origin, source.exclude), prefix, escaping))
    return trees


def _document_sets(name: str, tree: _Tree, source: Source) -> Iterator[DocumentSet]:
    root = tree.inventory.root
    headers = Headers(root, source, tree.prefix)
    code: list[Part] = [
        refused(
            origin_of(Path(member), Path(Path(member).anchor), tree.prefix),
            "it points outside its archive",
        )
        for member in tree.escaping
        if kind_of(Path(member)) == "opencl"
    ]
    others, joined = [], []
    if source.program and any(kind_of(path) != "archive" for path in tree.inventory.files):
        try:
            joined = (finder := ProgramFiles(headers)).paths(source.program)
            code.append(finder.joined(source.program))
        except ProgramError as error:
            raise TunesmithError(f"sources.{name}.program: {error}") from None
    for path in tree.inventory.files:
        origin = origin_of(path, root, tree.prefix)
        if path.resolve() in joined:
            code += (p for p in read_file(path, origin, headers) if isinstance(p, FileRecord))
        elif kind_of(path) in ("prose", "database"):
            others.append((path, origin))
        elif kind_of(path) != "archive":
            code += read_file(path, origin, headers)
    yield DocumentSet(code, headers, may_borrow=True)
    for path, origin in others:
        if kind_of(path) == "prose":
            yield from _strangers(read_file(path, origin, headers), headers)
        else:
            rows = (read(f"{origin}/{key}", text, "opencl") for key, text in read_contents(path))
            yield from _strangers((p for row in rows for p in row), Headers(None, source))


def _sampled(name: str, source: Source, folder: Path) -> Iterator[DocumentSet]:
    from tunesmith.extract.sources.sampler import samples_of

    samples = enumerate(samples_of(name, source, folder), 1)
    parts = (part for number, text in samples for part in read(f"sample {number}", text, "prose"))
    return _strangers(parts, Headers(None, source))


def _strangers(parts: Iterable[Part], headers: Headers) -> Iterator[DocumentSet]:
    """Documents that have nothing to do with one another, some at a time."""
    remaining = iter(parts)
    while some := list(islice(remaining, _PARTS_PER_SET)):
        yield DocumentSet(some, headers, may_borrow=False)
