"""The files that `imports:` names. Every start of the workflow lists them."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from tunesmith.archives import is_hidden
from tunesmith.digests import digest
from tunesmith.errors import InputError
from tunesmith.settings.imports import Import

_RESULTS = Path("results")


class ImportedFile(NamedTuple):
    path: Path
    entry: Import

    @property
    def stamp(self) -> str:
        """Changes when the file or its entry does, and needs no reading."""
        status, entry = self.path.stat(), self.entry.model_dump(mode="json", exclude={"path"})
        return digest([str(self.path), status.st_size, status.st_mtime_ns, entry])


def imported_files(entries: Iterable[Import]) -> list[ImportedFile]:
    """A file that several entries cover belongs to those that name it most closely."""
    claims: dict[Path, list[tuple[int, ImportedFile]]] = {}
    for entry in entries:
        root = entry.path.expanduser()
        if not root.exists():
            raise InputError(root, "is listed under `imports`, but does not exist")
        for path in _walk(root) if root.is_dir() else [root]:
            distance = len(path.parts) - len(root.parts)
            claims.setdefault(path.resolve(), []).append((distance, ImportedFile(path, entry)))
    return [
        file
        for _, claimed in sorted(claims.items())
        for distance, file in claimed
        if distance == min(each for each, _ in claimed)
    ]


def _walk(root: Path) -> Iterator[Path]:
    seen = {root.resolve(), _RESULTS.resolve()}  # the workflow must not feed on itself
    for folder, folders, names in os.walk(root, onerror=_refuse, followlinks=True):
        targets = {Path(folder, n).resolve(): n for n in sorted(folders) if not is_hidden(n)}
        folders[:] = [name for target, name in targets.items() if target not in seen]
        seen.update(targets)
        paths = (Path(folder, name) for name in sorted(names) if not is_hidden(name))
        yield from filter(Path.is_file, paths)


def _refuse(error: OSError) -> None:
    raise error
