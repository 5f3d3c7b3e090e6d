"""A program that its host joins from several files, as `program:` lists them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from tunesmith.documents import suggestion
from tunesmith.extract.sources.documents import read
from tunesmith.extract.sources.inventory import kind_of, walk
from tunesmith.syntax.includes import Document, Headers, read_text
from tunesmith.syntax.limits import RefusedError


class ProgramError(ValueError):
    """An entry of `program:` that names no file, several, or one that cannot be read."""


class ProgramFiles:
    """Finds them in a source and its include folders."""

    def __init__(self, headers: Headers) -> None:
        self._headers = headers

    def paths(self, program: Sequence[str]) -> list[Path]:
        return [path for entry in program for path in self._named(entry)]

    def joined(self, program: Sequence[str]) -> Document:
        return Document.joining([part for path in self.paths(program) for part in self._read(path)])

    def present(self, program: Sequence[str]) -> list[Path]:
        """Without complaint about the rest, which may lie in an archive."""
        with suppress(ProgramError):
            return self.paths(program)
        return []

    @cached_property
    def _files(self) -> list[tuple[Path, tuple[str, ...]]]:
        folders = self._headers.folders
        return [(path, path.relative_to(top).parts) for top in folders for path in walk(top)]

    def _named(self, entry: str) -> list[Path]:
        """A whole path wins over the end of one, and the right letter case over another."""
        wanted = Path(entry.replace("\\", "/")).parts
        for spelt in (str, str.lower):
            ends = [
                (path, len(parts) == len(wanted))
                for path, parts in self._files
                if len(parts) >= len(wanted)
                and all(map(fnmatchcase, map(spelt, parts[::-1]), map(spelt, wanted[::-1])))
            ]
            paths = {path for path, is_whole in ends if is_whole} or {path for path, _ in ends}
            if len({path.parent for path in paths}) > 1:
                places = ", ".join(sorted(self._headers.origin(path) or "" for path in paths)[:4])
                raise ProgramError(f"`{entry}` may be any of {places}; give more of its path")
            if paths:
                return sorted(paths, key=_natural_order)
        remedy = suggestion(Path(entry).name, [path.name for path, _ in self._files])
        raise ProgramError(f"no file of the source ends in `{entry}`; {remedy[:400]}")

    def _read(self, path: Path) -> list[Document]:
        path, name = path.resolve(), path.name
        if not (origin := self._headers.origin(path)):
            raise ProgramError(
                f"{name} links to a file outside the source; add it under `include:`"
            )
        kind = kind_of(path)
        try:
            parts = read(
                origin, read_text(path), kind if kind in ("c", "python") else "opencl", path
            )
            documents = [part for part in parts if isinstance(part, Document)]
        except (RefusedError, OSError) as error:
            raise ProgramError(f"{origin} cannot be read: {error}") from None
        if not documents:
            raise ProgramError(f"{origin} holds no OpenCL C")
        return documents


def _natural_order(path: Path) -> list[str]:
    """`part10` comes after `part9`."""
    return [
        piece.zfill(20) if piece.isdigit() else piece for piece in re.split(r"(\d+)", path.name)
    ]
