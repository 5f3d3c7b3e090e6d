"""Join the C++ files, which each compile alone, into the few headers that users get."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

FOLDERS = Path(__file__).parent / "cpp", Path(__file__).parents[1] / "shared_cpp"
FILES = {file.stem: file for folder in FOLDERS for file in folder.glob("*.hpp")}
_OPENING, _CLOSING = "namespace tunesmith {\n", "}  // namespace tunesmith\n"
_OWN_INCLUDE = re.compile(r'^#include "(\w+)\.hpp"\n', re.MULTILINE)
_STANDARD_INCLUDE = re.compile(r"^#include <\w+>\n", re.MULTILINE)


class JoinedHeader(NamedTuple):
    header: str
    includes: str
    body: str  # what belongs in the project's namespace


class _Part(NamedTuple):
    name: str
    opening: str
    body: str


def join_headers(headers: Iterable[str], generated: Mapping[str, str]) -> Iterator[JoinedHeader]:
    """Each holds the file of its name, and all that this includes and the headers before it lack.

    `generated` has the bodies that replace those of some files.
    """
    seen: set[str] = set()
    previous = ""
    for header in headers:
        parts = list(_in_order(header, seen))
        opening = _OWN_INCLUDE.sub("", "".join(part.opening for part in parts))
        standard = "".join(sorted(set(_STANDARD_INCLUDE.findall(opening))))
        includes = (_STANDARD_INCLUDE.sub("", opening), standard, previous)
        bodies = (generated.get(part.name, part.body) for part in parts)
        yield JoinedHeader(header, _paragraphs(includes), _paragraphs(bodies))
        previous = f'#include "{header}.hpp"'


def _in_order(name: str, seen: set[str]) -> Iterator[_Part]:
    if name in seen:
        return
    seen.add(name)
    text = FILES[name].read_text("ascii")
    opening, _, body = text.removeprefix("#pragma once\n").rpartition(_OPENING)
    for included in _OWN_INCLUDE.findall(opening):
        yield from _in_order(included, seen)
    yield _Part(name, opening, body.removesuffix(_CLOSING))


def _paragraphs(texts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, map(str.strip, texts)))
