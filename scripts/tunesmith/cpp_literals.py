"""Spell any text as C++ that means just that text, in ASCII."""

import re

# MSVC takes 16,380 bytes in one literal, and 65,535 in adjacent ones.
MAX_LITERAL_BYTES = 16_000
_LINE_BYTES = 1000

_OCTAL = {byte: f"\\{byte:03o}" for byte in range(256) if not 32 <= byte < 127}
# No two question marks may meet, or they could start a trigraph.
_IN_STRING = _OCTAL | str.maketrans({"\n": "\\n", '"': '\\"', "\\": "\\\\", "?": "\\?"})
_IN_COMMENT = _OCTAL | str.maketrans({"\\": "\\134", "?": "\\?"})
_LINE = re.compile(rb"[^\n]{1,%d}\n?|\n" % _LINE_BYTES)


def encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def literal(data: bytes) -> str:
    """Adjacent string literals, one for each line."""
    lines = (line.decode("latin-1").translate(_IN_STRING) for line in _LINE.findall(data))
    return '"' + '"\n"'.join(lines) + '"'


def item(data: bytes) -> str:
    """The same for a list, where clang takes adjacent literals for a forgotten comma."""
    spelt = literal(data)
    return f"({spelt})" if "\n" in spelt else spelt


def view(text: str) -> str:
    """The initialiser of a std::string_view."""
    data = encoded(text)
    return f"{{{literal(data)}, {len(data)}}}" if b"\0" in data else item(data)


def comment(text: str) -> str:
    """What may follow `//` without ending or continuing the line."""
    return encoded(text).decode("latin-1").translate(_IN_COMMENT)
