"""OpenCL C inside the string literals of C, C++ and Python."""

import ast
import re
import warnings
from collections.abc import Iterator

from tunesmith.extract.sources.host_placeholders import Term, joined, macro_for
from tunesmith.syntax.lexing import Lines, decode
from tunesmith.syntax.limits import RefusedError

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
_ADJACENT = re.compile(_SPACE)
_APPENDS = r"(?:\.append\s*\(|\+=|<<)"
_JOINT = re.compile(
    rf"{_SPACE}\)?{_SPACE}(?:\+|<<|\.append\(|;{_SPACE}(?P<receiver>\w+)\s*{_APPENDS}){_SPACE}"
)
_VALUE = re.compile(r"(?:[\w:.]|->)++(?:\((?:[^()]|\([^()]*\))*+\))?")
_RECEIVES = re.compile(
    rf"{_SPACE}(?:(?!else\b|do\b)[\w:]++\s++)*(?P<receiver>\w++)\s*(?:{_APPENDS}|[=(]){_SPACE}"
)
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
    terms: list[Term] = []
    receiver, end = None, 0
    for found in _C_TOKEN.finditer(text):
        if found["raw"] is None and found["quoted"] is None:
            continue
        gap = text[end : found.start()]
        between, goes_on = _between(gap, receiver) if terms else ([], False)
        if not (goes_on or (terms and _continues_array(terms[-1].text, gap))):
            yield from joined([*terms, *between])
            terms, between, receiver = [], [], _receiver(gap)
        end = found.end()
        literal = _unquoted(found["quoted"]) if found["quoted"] else found["raw"] or ""
        terms += [*between, Term(lines.at(found.start()), literal)]
    yield from joined([*terms, *_between(text[end:], receiver)[0]])


def _receiver(before: str) -> str | None:
    """The variable that a literal goes into, unless that depends on an `if` or a loop."""
    start = max(map(before.rfind, ";{}")) + 1
    found = _RECEIVES.fullmatch(before, start)
    return found and found["receiver"]


def _between(gap: str, receiver: str | None) -> tuple[list[Term], bool]:
    """The values that are joined to a literal, and whether the next literal is too."""
    terms: list[Term] = []
    position = 0
    while (joint := _JOINT.match(gap, position)) and joint["receiver"] in (None, receiver):
        if not (value := _VALUE.match(gap, joint.end())):
            return terms, joint.end() == len(gap)
        is_newline = value[0] in ("std::endl", "endl")
        terms.append(Term(0, "\n" if is_newline else value[0], is_literal=is_newline))
        position = value.end()
    return terms, _ADJACENT.fullmatch(gap) is not None


def _continues_array(last: str, gap: str) -> bool:
    is_line = last.endswith("\n") or ("\n" in gap and last.rstrip().endswith((*"{};,)",)))
    return is_line and _JOINS_LINES.fullmatch(gap) is not None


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
        texts = {term: _text(term) for term in _terms(node)}
        others = [term for term, text in texts.items() if text is None]
        if len(others) < len(texts):
            yield from joined(_term(term, text) for term, text in texts.items())
        pending += reversed([each for term in others for each in ast.iter_child_nodes(term)])


def _term(node: ast.AST, text: str | None) -> Term:
    if text is None:
        return Term(0, ast.unparse(node), is_literal=False)
    return Term(getattr(node, "lineno", 1), text.encode(errors="replace").decode())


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
        case ast.FormattedValue(value=value):
            return macro_for(ast.unparse(value))
    return None
