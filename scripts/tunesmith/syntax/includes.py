"""Inline `#include` lines, from the source and its include folders only."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count, product
from pathlib import Path

from tunesmith.digests import digest
from tunesmith.settings.sources import Source
from tunesmith.syntax import limits
from tunesmith.syntax.lexing import (
    CONTINUES_CONDITION,
    DIRECTIVE,
    NOT_INCLUDED,
    OPENS_CONDITION,
    WORD,
    Lines,
    decode,
    mask,
    normalise,
)
from tunesmith.syntax.limits import RefusedError

_NAME = re.compile(r'\s*(?:"([^"\n]+)"|<([^>\n]+)>)')
_STRINGIFIED = re.compile(r"\w+\(\s*([\w./-]+\.\w+)\s*\)")  # as in STR(FOLDER/common.h)
_GUARD = re.compile(
    r"\s*(?:#\s*pragma\s+once\s+)?"
    r"#\s*(?:ifndef\s+|if\s*!\s*defined[\s(]+)(\w+)[ \t)]*\n\s*#\s*define\s+\1(?:\s+1)?[ \t]*\n"
)


@dataclass
class Document:
    """A piece of OpenCL C: a file, a string literal or a block in a sample."""

    origin: str
    text: str
    line: int = 1  # where it starts in its origin
    path: Path | None = None
    borrowed_lines: int | None = None  # if put together from messy text: those before its own
    parts: Sequence["Document"] = ()  # if it is joined from others

    @classmethod
    def joining(cls, parts: Sequence["Document"]) -> "Document":
        last = parts[-1]
        return cls(last.origin, "\n".join(each.text for each in parts), 1, last.path, parts=parts)

    @cached_property
    def directives(self) -> list[re.Match[str]]:
        return list(DIRECTIVE.finditer(mask(self.text))) if "#" in self.text else []

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.text)

    @cached_property
    def guard(self) -> str | None:
        """The macro of an include guard that wraps the whole text."""
        if not self.directives:
            return None
        masked, depth = self.directives[0].string, 0
        if not (found := _GUARD.match(masked)):
            return None
        for directive in self.directives:
            verb = directive["verb"]
            depth += (verb in OPENS_CONDITION) - (verb == "endif")
            if depth == 1 and verb in CONTINUES_CONDITION:
                break
            if depth == 0 and verb == "endif":
                return None if masked[directive.end() :].strip() else found[1]
        return None

    @cached_property
    def has_pragma_once(self) -> bool:
        return any(map(_is_pragma_once, self.directives))

    def argument(self, directive: re.Match[str]) -> str:
        return self.text[directive.start("rest") : directive.end()]


def _is_pragma_once(directive: re.Match[str]) -> bool:
    return directive["verb"] == "pragma" and directive["rest"].strip() == "once"


def origin_of(path: Path, root: Path, prefix: str = "") -> str:
    """A file's name within its source, as text that can be stored."""
    return decode(os.fsencode(prefix + path.relative_to(root).as_posix()))


def read_text(path: Path, most: int = limits.MAX_FILE_BYTES) -> str:
    if path.stat().st_size > most:
        raise RefusedError(
            f"{origin_of(path, path.parent)} is larger than the limit of {most} bytes"
        )
    data = path.read_bytes()
    if b"\0" in data.rstrip(b"\0"):
        raise RefusedError(f"{origin_of(path, path.parent)} is not UTF-8 text; save it as UTF-8")
    return normalise(decode(data.rstrip(b"\0")))


def _in_any_case(folder: Path, name: str) -> Path:
    """As on Windows and macOS, where the tree may have been written."""
    for part in Path(name).parts:
        alike = [each for each in folder.iterdir() if each.name.lower() == part.lower()]
        folder = alike[0] if len(alike) == 1 else folder / part
    return folder


class Headers:
    """The files that a source may include."""

    def __init__(self, root: Path | None, source: Source, prefix: str = "") -> None:
        self._prefix = prefix
        self.folders = [
            folder.expanduser().resolve() for folder in (root, *source.include) if folder
        ]
        self.source = source
        self._found: dict[tuple[Path | None, str], Path | None] = {}
        self._documents: dict[Path, Document] = {}

    @property
    def included(self) -> list[Path]:
        return list(dict.fromkeys(filter(None, self._found.values())))

    def origin(self, path: Path) -> str | None:
        """The name of a resolved path, or None if it lies outside."""
        inside = (folder for folder in self.folders if path.is_relative_to(folder))
        return next((origin_of(path, folder, self._prefix) for folder in inside), None)

    def find(self, name: str, includer: Document) -> Path | None:
        key = (includer.path and includer.path.parent, name)
        if key not in self._found:
            self._found[key] = next(self._candidates(*key), None)
        return self._found[key]

    def _candidates(self, beside: Path | None, name: str) -> Iterator[Path]:
        folders = filter(None, [beside, *self.folders])
        spelling = name.replace("\\", "/")
        for is_exact, folder in product((True, False), folders):
            try:
                path = (folder / spelling if is_exact else _in_any_case(folder, spelling)).resolve()
                if self.origin(path) and path.is_file():
                    yield path
            except (OSError, RuntimeError):  # an overlong name, or a loop of links
                continue

    def read(self, path: Path) -> Document:
        if path not in self._documents:
            self._documents[path] = Document(self.origin(path) or "", read_text(path), 1, path)
        return self._documents[path]


@dataclass
class Inliner:
    """Joins documents into one text that includes nothing, and remembers where each line was."""

    headers: Headers
    defines: Mapping[str, str]
    line_count: int = 0
    has_computed_include: bool = False  # a macro names a file
    _parts: list[str] = field(default_factory=list)
    _size: int = 0
    _places: list[tuple[int, str, int]] = field(default_factory=list)
    _branches: list[int] = field(default_factory=list)
    _branch_numbers: Iterator[int] = field(default_factory=count)
    _seen: dict[Path, list[list[int]]] = field(default_factory=dict)
    _open: list[Document] = field(default_factory=list)
    _names: dict[str, str] = field(default_factory=dict)  # macros that may name a file
    _includes: int = 0

    @property
    def text(self) -> str:
        return "".join(self._parts)

    def place(self, line: int) -> tuple[str, int]:
        """The origin and line of a line of `text`."""
        index = max(0, bisect_right(self._places, line, key=lambda place: place[0]) - 1)
        start, origin, first = self._places[index]
        return origin, first + max(0, line - start)

    def add(self, document: Document) -> None:
        if document.parts:
            for part in document.parts:
                self.add(part)
            return
        if document.path and (document.guard or document.has_pragma_once):
            earlier = self._seen.setdefault(document.path, [])
            if any(self._branches[: len(branches)] == branches for branches in earlier):
                return
            earlier.append(self._branches.copy())
            if not document.guard and (self._branches or len(earlier) > 1):
                guard = f"INCLUDED_{digest(document.origin)}"
                self._emit(f"#ifndef {guard}\n#define {guard}\n")
                self._copy(document)
                self._emit("#endif\n")
                return
        self._copy(document)

    def _copy(self, document: Document) -> None:
        self._open.append(document)
        position = depth = 0
        for directive in document.directives:
            verb = directive["verb"]
            depth += verb in OPENS_CONDITION
            if not (depth == 1 and document.guard):
                self._follow_condition(verb)
            depth -= verb == "endif"
            if verb in ("define", "undef"):
                self._follow_macro(verb, document.argument(directive))
            elif verb in ("include", "line") or verb.isdigit() or _is_pragma_once(directive):
                self._emit_from(document, position, directive.start("hash"))
                position = directive.end()
                if verb == "include":
                    self._include(document, directive)
        self._emit_from(document, position, len(document.text))
        self._emit("\n")
        self._open.pop()

    def _follow_condition(self, verb: str) -> None:
        if self._branches and (verb == "endif" or verb in CONTINUES_CONDITION):
            self._branches.pop()
        if verb in OPENS_CONDITION + CONTINUES_CONDITION:
            self._branches.append(next(self._branch_numbers))
        if len(self._branches) > limits.MAX_CONDITION_DEPTH:
            raise RefusedError(f"#if is nested past the limit of {limits.MAX_CONDITION_DEPTH}")

    def _follow_macro(self, verb: str, argument: str) -> None:
        name, value = [*argument.split(maxsplit=1), "", ""][:2]
        if verb == "undef":
            self._names.pop(name, None)
            for path in [path for path in self._seen if self.headers.read(path).guard == name]:
                del self._seen[path]
        else:  # which of two definitions holds is for the compiler to say
            self._names[name] = value if self._names.get(name, value) == value else ""

    def _include(self, includer: Document, directive: re.Match[str]) -> None:
        """What cannot be included becomes an #error, which counts only where it is reached."""
        macro = directive["rest"].strip()
        argument = self.defines.get(macro) or self._names.get(macro) or includer.argument(directive)
        if quoted := _STRINGIFIED.fullmatch(macro):
            argument = f'"{WORD.sub(lambda word: self.defines.get(word[0], word[0]), quoted[1])}"'
        self.has_computed_include |= not _NAME.match(includer.argument(directive))
        found = _NAME.match(argument)
        self._includes += 1
        if len(self._open) > limits.MAX_INCLUDE_DEPTH or self._includes > limits.MAX_INCLUDES:
            most = f"{limits.MAX_INCLUDE_DEPTH} levels or {limits.MAX_INCLUDES} files"
            raise RefusedError(f"its includes are past the limit of {most}")
        if not found:
            self._error(f"cannot tell which file #include {macro} names; set it under `defines:`")
        elif (name := found[1] or found[2]) in self.headers.source.skip_includes:
            pass
        elif not (path := self.headers.find(name, includer)):
            remedy = f"add its folder under `include:`, or `skip_includes: [{name}]`"
            self._error(f"cannot find {name} inside the source; {remedy}")
        else:
            header = self.headers.read(path)
            if not any(each.path == path for each in self._open):
                self.add(header)
            elif not (header.guard or header.has_pragma_once):
                self._error(f"include cycle: {name} includes itself; give it an include guard")

    def _error(self, message: str) -> None:
        self._emit(f'#error "{NOT_INCLUDED}' + re.sub(r'["\\]', "/", message) + '"')

    def _emit_from(self, document: Document, start: int, end: int) -> None:
        line = document.line + (document.lines.at(start) - 1 if start else 0)
        self._places.append((self.line_count + 1, document.origin, line))
        self._emit(document.text[start:end])

    def _emit(self, text: str) -> None:
        self._parts.append(text)
        self.line_count += text.count("\n")
        self._size += len(text)
        if self._size > limits.MAX_FILE_BYTES:
            most = limits.MAX_FILE_BYTES
            raise RefusedError(f"with its includes it is larger than the limit of {most} bytes")
