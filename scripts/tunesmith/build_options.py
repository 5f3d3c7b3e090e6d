"""Read a build's options. `build_options.hpp` is the same reader in C++.

Drivers disagree about quoting: `-DC='a'` is a character to Intel's and PoCL, and the name `a` to
NVIDIA's. So an option that is not *portable* is only passed on as written, for the driver to read.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

_WORD = re.compile(r'(?:\\[\\" ]|"(?:\\[\\" ]|[^"])*(?:"|\Z)|[^ \t\r\n"])+')
_ESCAPE_OR_QUOTE = re.compile(r'\\([\\" ])|"')
_PORTABLE_WORD = re.compile(r"""[^"'\\]*|(?:[^"'\\]*=)?"[^"'\\]*\"""")
_JOINED_FLAGS = ("-D", "-U", "-I")  # their argument may also be the next word
_INCLUDE = "-include"


@dataclass(frozen=True)
class Option:
    text: str  # as it was written
    flag: str = ""  # `-D`, `-U`, `-I` or `-include`; empty for any other option
    argument: str = ""  # without its quoting
    is_portable: bool = True

    @property
    def head(self) -> str:
        """Of a macro: its name, with its parameters if it has any."""
        return self.argument.partition("=")[0]

    @property
    def name(self) -> str:
        return self.head.partition("(")[0]

    @property
    def body(self) -> str:
        _, is_given, body = self.argument.partition("=")
        return body if is_given else "1"


def read_options(options: Iterable[str]) -> list[Option]:
    """Each of `options` may hold several."""
    words, found = iter(_WORD.findall(" ".join(options))), []
    for word in words:
        bare = _unquoted(word)
        if bare in (*_JOINED_FLAGS, _INCLUDE) and (following := next(words, None)):
            written, flag, argument = [word, following], bare, _unquoted(following)
        elif bare[:2] in _JOINED_FLAGS and bare[2:]:
            written, flag, argument = [word], bare[:2], bare[2:]
        else:
            written, flag, argument = [word], "", ""
        is_portable = all(map(_PORTABLE_WORD.fullmatch, written))
        found.append(Option(" ".join(written), flag, argument, is_portable))
    return found


def definitions(options: Iterable[str]) -> list[Option]:
    """The `-D` options that hold in the end."""
    holding: dict[str, Option] = {}
    for option in read_options(options):
        if option.flag == "-D":
            holding[option.name] = option
        elif option.flag == "-U":
            holding.pop(option.name, None)
    return [*holding.values()]


def defined_by(options: Iterable[str]) -> dict[str, str]:
    """Each macro's body, by its head."""
    return {each.head: each.body for each in definitions(options)}


def _unquoted(word: str) -> str:
    return _ESCAPE_OR_QUOTE.sub(r"\1", word)
