"""Split OpenCL C into tokens, and lay tokens out as readable lines."""

import re
from collections.abc import Iterable

INDENT = "    "
PRAGMA = "tunesmith_pragma"  # written as a call, a pragma passes through the preprocessor

_TOKEN = re.compile(
    r"""/\*(?s:.*?)\*/ | //.* | ( \n | "(?:[^"\\\n]|\\.)*" | '(?:[^'\\\n]|\\.)+'
      | \.?\d(?:[eEpP][-+]|[\w.])* | \w+ | \.\.\. | <<= | >>= | [-+*/%&|^<>=!]=
      | -> | \+\+ | -- | << | >> | && | \|\| | \#\# | \S )
    """,
    re.VERBOSE,
)
_KEYWORDS = {"if", "for", "while", "switch", "return", "case", "else", "do"}
_PREFIXES = {"+", "-", "*", "&", "++", "--", "!", "~"}


def tokens_of(text: str) -> list[str]:
    """Without comments. The end of a line is a token."""
    return [token for token in _TOKEN.findall(text) if token]


def laid_out(tokens: Iterable[str]) -> str:
    """One statement a line. A pragma is one token, which starts with `#pragma`."""
    lines: list[str] = []
    line, last, is_tight, is_after_value = "", "", False, False
    opened: list[str] = []  # "(" for brackets and initialisers, "{" for blocks

    def end_line() -> None:
        nonlocal line
        if line:
            lines.append(line)
        line = ""

    for token in tokens:
        if token.startswith("#pragma"):
            end_line()
            lines.append(token)
            continue
        closes_block = token in ")]}" and bool(opened) and opened.pop() == "{"
        if closes_block or (last == "}" and token not in (";", ",") and "(" not in opened):
            end_line()
        joins = token in (")", "]", ",", ";", ".", "->")
        joins |= is_after_value and token in ("(", "[", "++", "--")
        joins = (joins or is_tight) and tokens_of(last + token) == [last, token]
        line += token if line and joins else (" " if line else INDENT * opened.count("{")) + token
        opens_block = token == "{" and last != "=" and "(" not in opened
        if token in "([{":
            opened.append("{" if opens_block else "(")
        if opens_block or (token == ";" and "(" not in opened):
            end_line()
        is_tight = token in ("(", "[", ".", "->") or (token in _PREFIXES and not is_after_value)
        if token not in ("++", "--"):
            is_word = token[-1].isalnum() or token[-1] in "_'\")]"
            is_after_value = (is_word or token[0].isdigit()) and token not in _KEYWORDS
        last = token
    end_line()
    return "\n".join(lines) + "\n"
