"""Make a document of each kernel in messy text, with the definitions that it uses."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tunesmith.extract.messy_text.pieces import Piece, PieceFinder
from tunesmith.extract.parsing.declarators import BUILT_IN_TYPE, declared_names
from tunesmith.extract.records import KernelRecord
from tunesmith.extract.sources.literals import c_strings
from tunesmith.syntax.includes import Document
from tunesmith.syntax.lexing import (
    CONTINUES_CONDITION,
    DIRECTIVE,
    KERNEL_HEAD,
    KERNEL_WORDS,
    OPENS_CONDITION,
    WORD,
    Lines,
    is_spelt_by,
    mask,
    without_directives,
)

_LOCAL = re.compile(
    rf"\b(?:{BUILT_IN_TYPE.pattern})\b[\s*]+(?:(?:const|restrict)\s+)*(\w+)\s*[=;,)\[]"
)
_SEPARATOR = re.compile(r"<\|\w+\|>|</s>|/\* =+ SAMPLE \d+ =+ \*/")
_QUOTED_FENCE = re.compile(r"^> ?(?:```|.*\bkernel void)", re.MULTILINE)
_QUOTED_LINES = re.compile(r'(?:"(?:[^"\\\n]++|\\.)*+"?[\s\\]*+)++')  # as a C host holds a kernel
_ENDS_QUOTED = re.compile(r'\\n|"[ \t\\]*\n')
_NEARBY = 64  # how far pragmas reach, and pasted or later definitions are looked for
_MAX_DEFINITIONS = 500


@dataclass(eq=False)
class _Block:
    """A piece, or all the pieces in one #if."""

    start: int
    text: str
    names: frozenset[str]
    is_root: bool  # it holds a kernel, or may make one
    is_macro: bool


def recover(
    origin: str, text: str, line: int, path: Path | None, keep_system_includes: bool = True
) -> Iterator[Document | KernelRecord]:
    """A document for each whole kernel, and a rejection for each that was cut off."""
    if _QUOTED_FENCE.search(text):
        text = re.sub(r"(?m)^> ?", "", text)
    for sample in _SEPARATOR.split(text):  # first, since a sample may be cut off in a comment
        yield from _recover_sample(origin, sample, line, path, keep_system_includes)
        line += sample.count("\n")


def _recover_sample(
    origin: str, text: str, line: int, path: Path | None, keep_system_includes: bool
) -> Iterator[Document | KernelRecord]:
    lines = Lines(text)
    pieces: list[Piece] = []
    for piece in PieceFinder(text):
        if piece.kind in ("kernel", "truncated") and _is_in_string(text, piece):
            continue
        if piece.kind == "truncated":
            yield KernelRecord(
                name=next(KERNEL_HEAD.finditer(piece.text))["name"],
                origin=origin,
                line=line + lines.at(piece.start) - 1,
                code=piece.text.rstrip() + "\n",
                status="truncated",
                reason="it is cut off before its closing brace",
            )
        elif keep_system_includes or not re.match(r"#\s*include\s*<", piece.text):
            pieces.append(piece)
    for root, before in _Sample(pieces).roots():
        first = line + lines.at(root.start) - 1 - before.count("\n")
        yield Document(origin, before + root.text, first, path, before.count("\n"))


def quoted_code(text: str) -> Iterator[tuple[int, str]]:
    """The kernels that host code in the text holds as C strings, each with its line."""
    if not _ENDS_QUOTED.search(text):
        return
    lines = Lines(text)
    for run in _QUOTED_LINES.finditer(text):
        for _, string in c_strings(run[0]) if "kernel" in run[0] else ():
            if "{" in string and string not in run[0]:  # else it is found as it stands
                yield lines.at(run.start()), string


def _is_in_string(text: str, piece: Piece) -> bool:
    before = text[max(0, piece.start - 200) : piece.start].rpartition("\n")[2]
    return before.count('"') == 1 and bool(
        _ENDS_QUOTED.search(piece.text.partition("\n")[0] + "\n")
    )


class _Sample:
    def __init__(self, pieces: Sequence[Piece]) -> None:
        self._blocks = [_block(group) for group in _grouped(pieces)]
        self._definitions: dict[str, list[int]] = defaultdict(list)
        for index, block in enumerate(self._blocks):
            for name in block.names:
                self._definitions[name].append(index)

    def roots(self) -> Iterator[tuple[_Block, str]]:
        """Each block that may hold a kernel, and the text that must go before it."""
        settings: dict[str, int] = {}
        for index, block in enumerate(self._blocks):
            if block.is_root:
                seen: set[int] = set()
                order: list[int] = []
                for each in [*[*settings.values()][-_NEARBY:], index]:
                    self._visit(each, index, seen, order)
                before = "".join(self._blocks[each].text + "\n" for each in order if each != index)
                if KERNEL_WORDS & {*WORD.findall(before + block.text)}:
                    yield block, before
                else:  # a macro's use, which may declare anything
                    settings[block.text] = index
            elif block.is_macro and re.search(r"#\s*(?:include|pragma\s+OPENCL)", block.text):
                settings.pop(block.text, None)
                settings[block.text] = index

    def _visit(self, index: int, root: int, seen: set[int], order: list[int]) -> None:
        """Depth first, so that each definition comes after those that it uses."""
        if index in seen or len(seen) > _MAX_DEFINITIONS:
            return
        seen.add(index)
        block = self._blocks[index]
        masked = mask(block.text)
        words = {*WORD.findall(masked)} - {*_LOCAL.findall(masked)} - block.names
        if "##" in masked:
            parts = {*WORD.findall(masked + self._blocks[root].text)}
            nearby = self._blocks[max(0, root - _NEARBY) : root]
            words |= {name for each in nearby for name in each.names if is_spelt_by(name, parts)}
        found = {
            self._definition(word, root, masked) for word in words if word in self._definitions
        }
        for each in sorted(found - {-1}):
            self._visit(each, root, seen, order)
        order.append(index)

    def _definition(self, name: str, root: int, user: str) -> int:
        """The last one above the kernel, or else a function or type just below it. Or -1."""
        indices = self._definitions[name]
        above = bisect_left(indices, root)
        index = indices[max(0, above - 1)]
        block = self._blocks[index]
        if index > root and (block.is_macro or index > root + _NEARBY):
            return -1
        is_kernel = any(head["name"] == name for head in KERNEL_HEAD.finditer(block.text))
        return -1 if is_kernel and not re.search(rf"\b{name}\s*\(", user) else index


def _grouped(pieces: Sequence[Piece]) -> Iterator[Sequence[Piece]]:
    """A conditional that lost its #if or #endif to a cut loses its other directives too."""
    verbs = [found["verb"] if (found := DIRECTIVE.match(each.text)) else "" for each in pieces]
    opened: list[int] = []
    ends: dict[int, int] = {}
    for index, verb in enumerate(verbs):
        if verb in OPENS_CONDITION:
            opened.append(index)
        elif verb == "endif" and opened:
            ends[opened.pop()] = index
    index = 0
    while index < len(pieces):
        end = ends.get(index, index)
        if end > index or verbs[index] not in (*OPENS_CONDITION, *CONTINUES_CONDITION, "endif"):
            yield pieces[index : end + 1]
        index = end + 1


def _block(pieces: Sequence[Piece]) -> _Block:
    names: set[str] = set()
    for piece in pieces:
        if piece.kind == "directive":
            names.update(re.findall(r"^#\s*(?:define|undef)\s+(\w+)", piece.text))
        elif piece.kind == "data":
            names |= declared_names(without_directives(mask(piece.text)))
        elif piece.kind == "kernel":
            names.update(head["name"] for head in KERNEL_HEAD.finditer(piece.text))
        elif piece.kind == "function":
            names |= declared_names(mask(piece.text.partition("{")[0]))
    kinds = {piece.kind for piece in pieces}
    text = "\n".join(piece.text + ";" * (piece.kind == "use") for piece in pieces)
    is_root = bool(kinds & {"kernel", "use"})
    return _Block(pieces[0].start, text, frozenset(names), is_root, kinds == {"directive"})
