"""The faults that `planted_faults.py` plants: edits that take effect where FAULT is 1."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tunesmith.syntax.lexing import mask

KINDS = ("dropped barrier", "dropped bound", "dropped tail", "off by one", "short array")

_TAILS = (2, 4, 16)
_OPERAND_ENDS = re.compile(r"&&|\|\||[?;,)\]]")


class Edit(NamedTuple):
    kind: str
    start: int
    end: int
    text: str

    def applied_to(self, code: str) -> str:
        return code[: self.start] + self.text + code[self.end :]


def edits_of(code: str, size_names: set[str]) -> Iterator[Edit]:
    """Every one that the text offers. Many do no harm, such as those in code that is not run."""
    text = re.sub(r"(?m)^[ \t]*#.*", lambda line: " " * len(line[0]), mask(code))
    for found in re.finditer(r"\bbarrier\([^;]*;", text):
        yield Edit("dropped barrier", *found.span(), f"if (!FAULT) {found[0]}")
    for found in re.finditer(r"(?<![<>-])(?:<=?|>=)(?![<=])", text):
        start, end = found.end(), _end_of_operand(text, found.end())
        bound = f"({text[start:end].strip()})"
        for sign in "+-":
            yield Edit("off by one", start, end, f" {bound} {sign} FAULT")
        is_loop = re.search(r"\bfor\s*\([^;]*;[^;]*$", text[:start])
        if not is_loop:
            yield Edit("dropped bound", start, end, f" (FAULT ? INT_MAX : {bound})")
        for step in _TAILS if size_names & {*re.findall(r"\w+", bound)} else ():
            yield Edit("dropped tail", start, end, f" (FAULT ? {bound} & -{step} : {bound})")
    for found in re.finditer(r"(\w+[ *]+)?\b\w+\[", text):
        start, end = found.end(), _end_of_operand(text, found.end(), re.compile(r"\]"))
        if re.match(r"(?:float|\w*vector|\w*lanes)\b", found[1] or ""):
            length = f"({text[start:end]})"  # an empty array would not compile
            yield Edit("short array", start, end, f"{length} - (FAULT && {length} > 1)")
        else:
            for sign in "+-":
                yield Edit("off by one", start, end, f"({text[start:end]}) {sign} FAULT")


def _end_of_operand(text: str, start: int, ends: re.Pattern[str] = _OPERAND_ENDS) -> int:
    depth = 0
    for at in range(start, len(text)):
        if not depth and ends.match(text, at):
            return at
        depth += (text[at] in "([") - (text[at] in ")]")
    return len(text)
