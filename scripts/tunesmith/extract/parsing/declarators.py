"""Read the names off a file-scope declaration that the compiler has skipped."""

import re

from tunesmith.syntax.lexing import ATTRIBUTE, WORD

BUILT_IN_TYPE = re.compile(
    r"(?:u?(?:char|short|int|long)|half|float|double)(?:2|3|4|8|16)?"
    r"|void|bool|unsigned|signed|size_t|ptrdiff_t|u?intptr_t|sampler_t|event_t|image\dd\w*_t"
)
QUALIFIER = re.compile(
    r"(?:__)?(?:global|local|constant|private|generic|read_only|write_only|read_write|restrict)"
    r"|const|volatile"
)
_KEYWORDS = {"struct", "union", "enum", "typedef", "static", "inline", "extern", "kernel"}
_ATTRIBUTE = re.compile(ATTRIBUTE)
_TOKEN = re.compile(r"\w+|\S")
_TAG = re.compile(r"\b(?:struct|union|enum)\s+(\w+)\s*\{")
_ENUMERATORS = re.compile(r"\benum\b[\w\s]*\{([^{}]*)\}")
_OPENS_DATA = re.compile(r"=|\b(?:struct|union|enum)\b[\w\s]*$")


def opens_function(head: str) -> bool:
    """Whether a `{` after `head` starts a function's body."""
    return not _OPENS_DATA.search(_ATTRIBUTE.sub(" ", head))


def declared_names(code: str) -> set[str]:
    """`code` is masked and has no directives. A macro's use gives the macro's own name."""
    code = _ATTRIBUTE.sub(" ", code)
    names = set(_TAG.findall(code))
    for body in _ENUMERATORS.findall(code):
        names.update(found[0] for part in body.split(",") if (found := WORD.search(part)))
    depth, previous, in_value = 0, "", False
    for token in _TOKEN.findall(code):
        if depth == 0:
            if token in "([=,;" and previous.isidentifier() and not in_value:
                names.add(previous)
            in_value = token == "=" or (in_value and token not in ",;")
        depth = max(0, depth + (token in "([{") - (token in ")]}"))
        previous = token
    return {name for name in names if not is_reserved(name)}


def is_reserved(word: str) -> bool:
    return word in _KEYWORDS or bool(BUILT_IN_TYPE.fullmatch(word) or QUALIFIER.fullmatch(word))
