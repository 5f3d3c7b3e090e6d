"""The part of a C++ header that a compiler would read, as far as the header alone decides it."""

import re
from dataclasses import dataclass

from tunesmith.errors import InputError

_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*+")|//(?:\\\n|[^\n])*+|/\*.*?\*/', re.DOTALL)
# A directive, which a backslash may continue, or else any line.
_LINE = re.compile(r"[ \t]*+#[ \t]*+(\w*+)((?:\\\n|[^\n])*+)\n?|[^\n]++\n?|\n")
_CONSTANT = re.compile(r"[\s(]*+(?:(0+|false)|[1-9][0-9]*|true)[\s)]*+")


@dataclass
class _Conditional:
    line: int
    is_live: bool | None  # this branch; None where macros decide
    was_live: bool | None = False  # an earlier branch


def live_text(name: str, text: str, wanted: re.Pattern[str]) -> str:
    """Comments, directives and dead branches become spaces, so that lines keep their numbers.

    It is an error if `wanted` is found in a branch that macros decide.
    """
    text = _COMMENT.sub(lambda found: found[1] or _blank(found[0]), re.sub(r"\r\n?", "\n", text))
    nesting: list[_Conditional] = []
    pieces, number = [], 1
    for line in _LINE.finditer(text):
        directive = line[1]
        if directive in ("if", "ifdef", "ifndef"):
            nesting.append(_Conditional(number, _holds(line)))
        elif directive in ("elif", "elifdef", "elifndef", "else", "endif"):
            if not nesting:
                raise InputError(name, f"`#{directive}` has no `#if` before it", number)
            last = nesting.pop()
            if directive != "endif":
                nesting.append(_next_branch(last, number, _holds(line)))
        is_dead = directive is not None or any(each.is_live is False for each in nesting)
        undecided = [each.line for each in nesting if each.is_live is None]
        if undecided and not is_dead and wanted.search(line[0]):
            cause = "macros decide which rows count here; keep only the branch that you build"
            raise InputError(name, cause, undecided[-1])
        pieces.append(_blank(line[0]) if is_dead else line[0])
        number += line[0].count("\n")
    if nesting:
        raise InputError(name, "this conditional has no `#endif`", nesting[-1].line)
    return "".join(pieces)


def _holds(line: re.Match[str]) -> bool | None:
    directive, condition = line[1], line[2].strip()
    guard = re.compile(rf"\s*+#\s*+define\s++{re.escape(condition)}\s")
    if directive == "else" or (directive == "ifndef" and guard.match(line.string, line.end())):
        return True
    constant = directive in ("if", "elif") and _CONSTANT.fullmatch(condition)
    return not constant[1] if constant else None


def _next_branch(last: _Conditional, line: int, holds: bool | None) -> _Conditional:
    earlier = (last.was_live, last.is_live)
    if True in earlier:
        return _Conditional(line, False, True)
    if None in earlier:
        return _Conditional(line, False if holds is False else None, None)
    return _Conditional(line, holds)


def _blank(text: str) -> str:
    return re.sub(r".", " ", text)
