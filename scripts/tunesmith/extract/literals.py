"""OpenCL C inside the string literals of C, C++ and Python."""

import ast
import re
import warnings
from collections.abc import Iterator
from itertools import groupby

from tunesmith.extract.lexing import Lines, decode
from tunesmith.extract.limits import RefusedError

_SPLICE = r"\\[ \t]*\n"
_COMMENT = r"/\*(?s:.*?)(?:\*/|\Z)|//(?:[^\n\\]++|\\[ \t]*\n?)*+"
_C_TOKEN = re.compile(
    rf"""{_COMMENT} | '(?:[^'\\\n]|\\.){{1,8}}+'
      | \b\d\w*+(?:'\w++)++ | \#[ \t]*(?:include|error|warning|pragma|line)\b.*
      | \b(?:u8|[uUL])?R"(?P<mark>[^\s()\\]{{0,16}})\((?P<raw>(?s:.*?))(?:\)(?P=mark)"|\Z)
      | (?:\bu8)?"(?P<quoted>(?:[^"\\\n]++|{_SPLICE}|\\.)*+)"?
    """,
    re.VERBOSE,
)
_SPACE = rf"(?:\s|{_SPLICE}|{_COMMENT})*+"
_JOINS = re.compile(rf"{_SPACE}(?:(?:\+|<<){_SPACE})?")
_JOINS_LINES = re.compile(rf"{_SPACE},{_SPACE}")  # the array that clCreateProgramWithSource takes
_STARTS_QUOTED = re.compile(rf'{_SPACE}R?"')
_ESCAPE = re.compile(
    rb"\\(?:([0-7]{1,3})|x([0-9a-fA-F]+)|(?:u|U00(0[0-9a-fA-F]|10))([0-9a-fA-F]{4})|(.))"
)
_ESCAPED = dict(zip(b"abfnrtv", b"\a\b\f\n\r\t\v", strict=True))


def is_quoted(text: str) -> bool:
    """Whether a file is a literal to be #included by its host, as CLBlast's are."""
    return _STARTS_QUOTED.match(text) is not None


def outside_literals(text: str) -> str:
    return _C_TOKEN.sub(" ", text)


def c_strings(text: str) -> Iterator[tuple[int, str]]:
    """Each run of joined literals, with its first line."""
    lines = Lines(text)
    parts: list[str] = []
    start = end = 0
    for found in _C_TOKEN.finditer(text):
        if found["raw"] is None and found["quoted"] is None:
            continue
        gap = text[end : found.start()]
        is_line = bool(parts) and (parts[-1].endswith("\n") or "\n" in gap) and parts[-1] != ""
        if parts and not (_JOINS.fullmatch(gap) or (is_line and _continues_array(parts, gap))):
            yield lines.at(start), "".join(parts)
            parts = []
        start, end = start if parts else found.start(), found.end()
        parts.append(_unquoted(found["quoted"]) if found["quoted"] else found["raw"] or "")
    if parts:
        yield lines.at(start), "".join(parts)


def _continues_array(parts: list[str], gap: str) -> bool:
    ends_as_code = parts[-1].endswith("\n") or parts[-1].rstrip().endswith((*"{};,)",))
    return ends_as_code and _JOINS_LINES.fullmatch(gap) is not None


def _unquoted(quoted: str) -> str:
    """Lines are spliced before escapes are read, and escapes stand for bytes."""
    return decode(_ESCAPE.sub(_unescaped, re.sub(_SPLICE, "", quoted).encode()))


def _unescaped(found: re.Match[bytes]) -> bytes:
    octal, hexadecimal, plane, character, letter = found.groups()
    if letter:
        return bytes([_ESCAPED.get(letter[0], letter[0])])
    if character:
        return chr(int((plane or b"") + character, 16)).encode(errors="replace")
    return bytes([(int(octal, 8) if octal else int(hexadecimal, 16)) & 0xFF])


def python_strings(text: str) -> list[tuple[int, str]]:
    """Each string but docstrings, with its first line. The file is parsed, and never run."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return list(_strings_in(ast.parse(text)))
    except SyntaxError as error:
        raise RefusedError(f"it is not Python 3: line {error.lineno}: {error.msg}") from None
    except (RecursionError, MemoryError, ValueError):
        raise RefusedError("it is nested too deeply, or has too long a number") from None


def _strings_in(module: ast.AST) -> Iterator[tuple[int, str]]:
    pending = [module]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            continue
        terms = _terms(node)
        for is_text, run in groupby(terms, key=lambda term: _text(term) is not None):
            nodes = list(run)
            if is_text:
                joined = "".join(_text(term) or "" for term in nodes)
                yield getattr(nodes[0], "lineno", 1), joined.encode(errors="replace").decode()
            else:
                pending += reversed([each for term in nodes for each in ast.iter_child_nodes(term)])


def _terms(node: ast.AST) -> list[ast.AST]:
    terms: list[ast.AST] = []
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        terms.append(node.right)
        node = node.left
    return [node, *reversed(terms)]


def _text(node: ast.AST) -> str | None:
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.Constant(value=bytes(data)):
            return data.decode(errors="replace")
        case ast.JoinedStr(values=parts):
            return "".join(_text(part) or "" for part in parts)
        case ast.FormattedValue(value=value):  # becomes a macro, for `defines:` to fill
            return "HOST_" + re.sub(r"\W+", "_", ast.unparse(value)).strip("_")
    return None
