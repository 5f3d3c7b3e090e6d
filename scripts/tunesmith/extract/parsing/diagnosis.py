"""Work out from the compiler's errors which names a text lacks."""

import re
from collections.abc import Callable, Iterator, Sequence

from tunesmith.extract.parsing.declarators import QUALIFIER
from tunesmith.extract.parsing.outline import Outline, Unit
from tunesmith.syntax.compiler import Error
from tunesmith.syntax.lexing import NOT_INCLUDED

_UNKNOWN_NAME = re.compile(
    r"(?:use of undeclared identifier|unknown type name|undeclared function|declaration of function"
    r"|incomplete (?:definition of |element )?type) '(?:[\w ]* )?(\w+)'"
)
_BROKEN_SYNTAX = re.compile(
    r"expected|extraneous|redefinition|conflicting|unterminated|not allowed"
    r"|too many errors|nesting|missing|invalid preprocessing"
)
_PLACEHOLDER = re.compile(r"\$\{\w+\}|%\(\w+\)[sdfi]\b")


def is_garbled(errors: Sequence[Error]) -> bool:
    """Whether an error may have spread beyond its own declaration, or hidden others."""
    return any(_BROKEN_SYNTAX.search(error.message) for error in errors)


def failed_directives(outline: Outline, errors: Sequence[Error]) -> list[Error]:
    """Such as a missing include, which may change what any kernel in the file means."""
    return [
        Error(error.offset, error.message.strip('"').removeprefix(NOT_INCLUDED))
        for error in errors
        if (unit := outline.directive_at(error.offset)) and unit.verb != "define"
    ]


def has_error_directive(outline: Outline, errors: Sequence[Error]) -> bool:
    units = (outline.directive_at(error.offset) for error in errors)
    return any(unit and unit.verb == "error" for unit in units)


def host_placeholder(outline: Outline, errors: Sequence[Error]) -> Error | None:
    """No define can mend text that its host fills in before compiling it."""
    for error in errors:
        if found := _PLACEHOLDER.search(
            outline.masked, max(0, error.offset - 2), error.offset + 40
        ):
            return Error(found.start(), f"`{found[0]}` is for its host to fill in; make it a macro")
    return None


def missing_names(
    outline: Outline,
    code: str,
    errors: Sequence[Error],
    errors_after: Callable[[str], Sequence[Error]],
) -> tuple[str, ...]:
    """`errors_after` compiles `code` again, after some lines."""
    names = list(unknown_names(outline, errors))
    if types := [name for name in dict.fromkeys(names) if _is_used_as_type(name, code)]:
        # Each variable of an unknown type is unknown too, until the type has a stand-in.
        stand_ins = "".join(f"typedef float {name};" for name in types)
        names = [*types, *unknown_names(outline, errors_after(stand_ins + "\n"))]
    return tuple(dict.fromkeys(names))


def unknown_names(outline: Outline, errors: Sequence[Error]) -> Iterator[str]:
    for error in errors:
        unit = outline.directive_at(error.offset)
        is_authors = unit and NOT_INCLUDED not in outline.text[unit.start : unit.end]
        if unit and unit.verb == "error" and unit.branches and is_authors:
            group, branch = unit.branches[-1]
            yield from _demanded(outline, outline.groups[group][: branch + 1])
        elif found := _UNKNOWN_NAME.search(error.message):
            yield found[1]


def _demanded(outline: Outline, conditions: Sequence[Unit]) -> list[str]:
    """The macros for want of which an author's #error is reached. One of them may be enough."""
    words = {word for each in conditions for word in each.words} - {"defined", *outline.macros}
    return sorted(w for w in words if w.isidentifier() and not w.startswith(("__", "cl_", "CL_")))


def _is_used_as_type(name: str, code: str) -> bool:
    for use in re.finditer(rf"{name}\b\s*(\*[\s*]*)?[A-Za-z_]", code):
        before = code[max(0, use.start() - 40) : use.start()]
        if re.search(r"\w$|\b(?:struct|union|enum)\s+$", before):
            continue
        if not use[1] or re.search(rf"(?:[;{{}}]|\b(?:{QUALIFIER.pattern}))\s*$", before):
            return True
    return False
