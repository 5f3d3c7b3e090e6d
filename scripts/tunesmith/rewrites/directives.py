"""A program's lines as the preprocessor sees them, on every side of every `#if`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tunesmith.rewrites.layout import tokens_of
from tunesmith.syntax.lexing import WORD, mask, normalise


@dataclass
class Line:
    verb: str  # of a directive; empty for code
    rest: str  # with a space between all tokens, so that expanding them joins none

    def __str__(self) -> str:
        return f"#{self.verb} {self.rest}" if self.verb else self.rest

    @property
    def condition(self) -> str:
        if self.verb.endswith("def"):
            return f"{'!' * self.verb.endswith('ndef')}defined({self.rest})"
        return self.rest

    @property
    def words(self) -> list[str]:
        """Outside string literals."""
        return WORD.findall(mask(self.rest))

    @property
    def macro(self) -> str:
        """The one that it defines or undefines."""
        return self.rest.partition(" ")[0].partition("(")[0]


def lines_of(code: str) -> Iterator[Line]:
    code = re.sub(r"\\[ \t]*\n", "", normalise(code))
    # Whether a macro takes arguments hangs on there being no space here.
    code = re.sub(r"(#[ \t]*define[ \t]+\w+)\(", r"\1 @(", code)
    for text in " ".join(tokens_of(code)).split("\n"):
        first, verb, rest = [*text.strip().split(" ", 2), "", ""][:3]
        if first == "#" and verb:
            yield Line(verb, re.sub(r"^(\w+) @ \(", r"\1(", rest))
        elif first not in ("", "#"):
            yield Line("", text)
