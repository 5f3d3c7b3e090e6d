"""Where a host program puts a value into a kernel's text, a macro stands in for it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from tunesmith.syntax.lexing import DEFINE_LINE, WORD

_PREFIX = "HOST_"
_CONDITION = re.compile(r"#\s*(?:el)?if\b(?!.*\bdefined\b)(.*)")
_LACKS_ITS_TYPE = re.compile(r" +\w+ *\([^()]*\)\s*\{")


@dataclass(frozen=True)
class Term:
    """One of the things that a host joins."""

    line: int
    text: str
    is_literal: bool = True


def macro_for(expression: str) -> str:
    """For `defines:` to fill."""
    return _PREFIX + re.sub(r"\W+", "_", expression).strip("_")


def joined(terms: Iterable[Term]) -> Iterator[tuple[int, str]]:
    """Each text, with its first line. A value between declarations is other code, and parts two."""
    parts: list[str] = []
    line = depth = 0
    for term in terms:
        if term.is_literal:
            line = line if parts else term.line
            parts.append(term.text)
            depth += sum(map(term.text.count, "{(")) - sum(map(term.text.count, "})"))
        elif depth > 0 or (parts and not parts[-1].rstrip(" \t").endswith((*"\n;}",))):
            parts.append(macro_for(term.text))
        elif parts:
            yield line, _finished("".join(parts))
            parts, depth = [], 0
    if parts:
        yield line, _finished("".join(parts))


def _finished(text: str) -> str:
    """The compiler would take a missing type for `int`, and a missing value in an #if for 0."""
    if _LACKS_ITS_TYPE.match(text):
        text = macro_for("type") + text
    if _PREFIX not in text:
        return text
    tested = {*WORD.findall(" ".join(_CONDITION.findall(text)))}
    values = (value for name, value in DEFINE_LINE.findall(text) if name in tested)
    names = sorted(tested | {*WORD.findall(" ".join(values))})
    demand = "\n#ifndef {0}\n#error an #if depends on {0}\n#endif\n"
    return text + "".join(demand.format(name) for name in names if name.startswith(_PREFIX))
