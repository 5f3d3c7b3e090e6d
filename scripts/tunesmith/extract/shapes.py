"""A digest that ignores comments, layout and the names of local variables, and nothing else."""

import re
from collections.abc import Iterator, Sequence
from collections.abc import Set as AbstractSet
from functools import lru_cache

from tunesmith.digests import digest
from tunesmith.extract.declarators import BUILT_IN_TYPE, QUALIFIER, is_reserved

_TOKEN = re.compile(
    r"""/\*(?s:.*?)\*/ | //(?:[^\n\\]|\\\n?)* | \\\n
      | ( "(?:[^"\\\n]|\\(?s:.))*+" | '(?:[^'\\\n]|\\.)*+'
        | \#[ \t]*define[ \t]+\w+\(? | \.?\d(?:[eEpP][-+]|[\w.])* | [\w\x80-\xff]+
        | <<= | >>= | -> | \+\+ | -- | << | >> | && | \|\| | \#\# | [-+*/%&|^<>=!]= | \n | \S )
    """,
    re.VERBOSE | re.ASCII,
)
_BEFORE_NO_DECLARATOR = {
    "return",
    "else",
    "do",
    "goto",
    "case",
    "sizeof",
    "struct",
    "union",
    "enum",
}
_AFTER_DECLARATOR = {"=", ";", ",", ")", "["}


@lru_cache(maxsize=4096)
def shape_of(text: str, fixed: frozenset[str], has_locals: bool) -> str:
    """`fixed` are the names that mean something outside `text`, which is one unit."""
    tokens = list(_tokens(text))
    return digest(" ".join(_renamed(tokens, fixed) if has_locals else tokens))


def _tokens(text: str) -> Iterator[str]:
    in_directive = False
    for token in filter(None, _TOKEN.findall(text)):
        if token[0] == "#":
            in_directive = True
            yield " ".join(token.replace("#", "# ", 1).split())
        elif token != "\n":
            yield token
        elif in_directive:
            in_directive = False
            yield token


def _renamed(tokens: Sequence[str], fixed: AbstractSet[str]) -> Iterator[str]:
    """Each local name becomes its number, from where it is first declared."""
    numbers: dict[str, str] = {}
    depth, declaring_at = 0, None
    padded = ["", "", *tokens, ""]
    for index, token in enumerate(tokens, 2):
        before, after = padded[index - 1], padded[index + 1]
        if token in "([{":
            depth += 1
        elif token in ")]};":
            depth -= token != ";"
            if declaring_at is not None and (token == ";" or depth < declaring_at):
                declaring_at = None
        elif token.isidentifier() and before not in (".", "->") and after != "(":
            if after in _AFTER_DECLARATOR and _is_declared(padded, index, depth == declaring_at):
                declaring_at = depth
                if token not in fixed:
                    numbers.setdefault(token, f"${len(numbers)}")
            token = numbers.get(token, token)
        yield token


def _is_declared(tokens: Sequence[str], index: int, in_list: bool) -> bool:
    start = index - 1
    while tokens[start] == "*":
        start -= 1
    base = tokens[start]
    if base == ",":
        declared = in_list
    elif start == index - 1:
        declared = base.isidentifier() and base not in _BEFORE_NO_DECLARATOR
    else:  # `a * b` may be a product
        declared = bool(BUILT_IN_TYPE.fullmatch(base) or QUALIFIER.fullmatch(base)) or (
            bool(QUALIFIER.fullmatch(tokens[start - 1])) or tokens[start - 1] == "struct"
        )
    return declared and not is_reserved(tokens[index])
