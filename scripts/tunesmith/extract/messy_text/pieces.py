"""Find the pieces of C in text that is not all C: prose, code fences and cut-off functions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from tunesmith.syntax.lexing import ATTRIBUTE, KERNEL_HEAD

_MARKUP = r"```+|~~~+|</?(?:code|pre)\b[^>\n]{0,80}>"
# One that runs into a fence or another comment was cut off, and hides nothing.
_COMMENT = r"//(?:[^\n\\]++|\\[ \t]*\n?)*+|/\*(?:[^*/`]++|\*(?!/)|/(?!\*)|`(?!``))*+\*/"
_LINE = rf"(?:[^\n\\/]++|\\[ \t]*\n?|{_COMMENT}|/)*+"
_PARAMETERS = r"\((?:[^(){};`]|\([^(){};`]*+\)){0,4000}+\)"
_GAP = r"(?:\s|//.*|/\*(?s:.{0,2000}?)\*/)*+"
_PREFIX = rf"(?:{ATTRIBUTE}\s*+){{0,4}}"
_START = re.compile(
    rf"""(?:^|(?<=[;}}`>]))[ \t]*+(?:
          (?P<comment>//.*|{_COMMENT})
        | (?P<directive>\#(?:
              (?:define|undef|ifn?def|if|elif|pragma|include)\b
            | [ \t]*(?:else|endif)\b(?=[ \t]*(?:$|/))
            | [ \t]+(?:define|undef|ifn?def|if|elif|pragma)[ \t]+(?=[A-Z_!(]|defined|cl_)
          ){_LINE})
        | (?P<data>
              typedef\s(?:[\w\s*\[\]]|{ATTRIBUTE}){{1,200}}+[;{{]
            | (?:(?:static|const|(?:__)?constant)\s+){{0,3}}(?:struct|union|enum)\b
              (?:[\w\s]|{ATTRIBUTE}){{0,100}}+\{{
            | (?:(?:static|const)\s+){{0,2}}(?:(?:__)?constant|sampler_t)\b[\w \t*]{{1,100}}+[=\[])
        | (?P<function>{_PREFIX}(?:\w++[ \t*]++){{0,7}}(?:\w++[ \t*]*+\n[ \t]*+)?
              (?!(?:if|for|while|switch)\b)\w++\s*+{_PARAMETERS}{_GAP}{_PREFIX}\{{)
        | (?P<use>(?!__attribute|(?:__)?kernel)[A-Za-z_]\w*+)[ \t]*+\(
      )
      | (?P<kernel>{_PREFIX}{KERNEL_HEAD.pattern})
    """,
    re.VERBOSE | re.MULTILINE,
)
_BOUNDARY = re.compile(rf"^[ \t]*(?:{_MARKUP})|```|(?P<head>{KERNEL_HEAD.pattern})", re.MULTILINE)
_TOKEN = re.compile(
    r"""/\*(?s:.*?)(?:\*/|\Z)|//.*|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.){1,8}+'|[{}();]"""
)
_BODY = re.compile(rf"{_GAP}{_PREFIX}(?:\{{|(?P<nothing>\Z))")
_LAST_USE = re.compile(r"\b(\w+)(?:\([^()]*\))?\s*\Z")

Kind = Literal["directive", "data", "function", "use", "kernel", "truncated"]


@dataclass(frozen=True)
class Piece:
    kind: Kind
    start: int
    text: str


class PieceFinder:
    def __init__(self, text: str) -> None:
        self._text = text
        self._macros: set[str] = set()
        self._attributes: set[str] = set()  # the macros that stand for one
        self._unclosed: set[int] = set()  # known already, so that no stretch is scanned again
        self._boundary = 0

    def __iter__(self) -> Iterator[Piece]:
        text, position = self._text, 0
        while found := _START.search(text, position):
            kind = found.lastgroup or ""
            start, position = found.span(kind)
            if kind in ("function", "use") and (
                head := KERNEL_HEAD.search(text, start, position + 1)
            ):
                # Words before a kernel's head on its line are prose, but for attributes.
                kind, position = "kernel", head.end()
                start = start if text.startswith("__attribute", start) else head.start()
            if kind == "directive":
                is_attribute = "__attribute" in found[kind] and not {*found[kind]} & {*"{;"}
                names = self._attributes if is_attribute else self._macros
                names.update(re.findall(r"^#\s*define\s+(\w+)", found[kind]))
                yield Piece("directive", start, found[kind])
            elif kind != "comment" and (piece := self._piece(kind, start, position)):
                position = position if piece.kind == "truncated" else start + len(piece.text)
                yield piece

    def _piece(self, kind: str, start: int, head_end: int) -> Piece | None:
        if kind == "use" and self._text[start:head_end] not in self._macros:
            return None
        stop = self._next_boundary(head_end)
        if kind == "kernel":
            return self._kernel(self._with_attributes(start), head_end, stop)
        if kind == "use":
            end = self._close(head_end, stop, ")")
            return Piece("use", start, self._text[start:end]) if end else None
        if kind == "data":
            end = self._close(start, stop, ";")
            return Piece("data", start, self._text[start:end]) if end else None
        end = self._close(head_end - 1, stop, "}")
        return Piece("function", start, self._text[start:end]) if end else None

    def _with_attributes(self, start: int) -> int:
        while self._attributes and (
            use := _LAST_USE.search(self._text, max(0, start - 200), start)
        ):
            line = self._text[max(0, use.start() - 20) : use.start()].rpartition("\n")[2]
            if use[1] not in self._attributes or "#" in line:
                break
            start = use.start()
        return start

    def _kernel(self, start: int, head_end: int, stop: int) -> Piece | None:
        if end := self._close(head_end - 1, stop, ")"):
            if not (body := _BODY.match(self._text, end, stop)):
                return None  # a prototype, or a mention in prose
            end = None if body["nothing"] is not None else self._close(body.end() - 1, stop, "}")
        return Piece("kernel" if end else "truncated", start, self._text[start : end or stop])

    def _next_boundary(self, position: int) -> int:
        """No function runs on past a fence, or into the next kernel."""
        while self._boundary < position:
            found = _BOUNDARY.search(self._text, position)
            self._boundary = found.start() if found else len(self._text)
            before = self._text[max(0, self._boundary - 200) : self._boundary].rpartition("\n")[2]
            # A kernel in a comment is none, unless the comment was cut off just before it.
            if found and found["head"] and "//" in before and not self._opens_body(found.end()):
                position = found.end()
        return self._boundary

    def _opens_body(self, head_end: int) -> bool:
        lines = self._text[head_end : head_end + 2000].split("\n", 2)
        return len(lines) > 1 and "{" in lines[0] + lines[1] and "//" not in lines[1]

    def _close(self, position: int, stop: int, last: str) -> int | None:
        """The end of the first `last` outside all brackets."""
        opened: list[int] = []
        for found in _TOKEN.finditer(self._text, position, stop):
            mark = found[0]
            if mark in ("{", "("):
                if found.start() in self._unclosed:
                    break
                opened.append(found.start())
            elif mark in ("}", ")"):
                if not opened or self._text[opened[-1]] + mark not in ("{}", "()"):
                    break
                opened.pop()
            if mark == last and not opened:
                return found.end()
        self._unclosed.update(opened)
        return None
