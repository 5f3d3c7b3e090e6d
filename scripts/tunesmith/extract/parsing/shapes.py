"""A digest that ignores comments, layout and the names of local variables, and nothing else."""

import re
from collections.abc import Iterator, Sequence
from collections.abc import Set as AbstractSet
from functools import lru_cache

from tunesmith.digests import digest
from tunesmith.extract.parsing.declarators import BUILT_IN_TYPE, QUALIFIER, is_reserved
from tunesmith.extract.parsing.outline import Unit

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
_MEMBER = re.compile(r"(?:(?<!\d)\.|->)\s*([A-Za-z_]\w*)")
_DEFINES_NAMES = re.compile(r"#\s*define|\b(?:struct|union)\b[\w\s]*\{")
_AFTER_DECLARATOR = {"=", ";", ",", ")", "["}


def fixed_names(units: Sequence[Unit]) -> frozenset[str] | None:
    """The names that mean something beyond one function, or None if any name may."""
    names = {name for unit in units for name in unit.names}
    for unit in units:
        if unit.verb == "define":
            members = {*_MEMBER.findall(unit.masked)}
            if "#" in unit.masked or members - unit.words:  # an argument is pasted, or is a member
                return None
            names |= unit.words
    return frozenset(names)


def shape_of(text: str, unit: Unit, fixed: frozenset[str] | None) -> str:
    is_function = any(each.is_function for each in unit.declarations)
    if fixed is None or not is_function or _DEFINES_NAMES.search(unit.masked):
        return _shape(text, None)
    return _shape(text, fixed & unit.words)


@lru_cache(maxsize=1024)
def _shape(text: str, fixed: frozenset[str] | None) -> str:
    tokens = list(_tokens(text))
    return digest(" ".join(tokens if fixed is None else _renamed(tokens, fixed)))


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
