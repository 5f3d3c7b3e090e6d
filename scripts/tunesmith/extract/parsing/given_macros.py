"""Make the macros that a user gives take effect, where the text defines them too."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from tunesmith.syntax.lexing import (
    CONTINUES_CONDITION,
    DEFINITION,
    DIRECTIVE,
    OPENS_CONDITION,
    WORD,
    mask,
)


@dataclass(frozen=True)
class OwnDefinition:
    """A `#define` in the text."""

    name: str
    start: int
    end: int
    words: list[str]  # all that follows `#define`
    follows_undef: bool  # the author means to replace whatever value there was
    is_default: bool  # an #if around it tests the macro, as `#ifndef` does


def as_lines(macros: Mapping[str, str]) -> str:
    return "".join(f"#define {head} {value}".rstrip() + "\n" for head, value in macros.items())


def yielding_to(
    text: str, parameters: Collection[str], defines: Mapping[str, str]
) -> tuple[str, list[OwnDefinition]]:
    """`text` with the definitions blanked that would override the given ones. Offsets hold.

    Also gives those that contradict one of `defines` and have to stay, as they follow an #undef.
    """
    given = {head.partition("(")[0]: f"{head} {value}".split() for head, value in defines.items()}
    parts, position, staying = [], 0, []
    for own in _own_definitions(text, {*parameters, *given}):
        if own.name in given and (own.is_default or own.words == given[own.name]):
            continue
        if not own.follows_undef:
            parts += [text[position : own.start], re.sub(r".", " ", text[own.start : own.end])]
            position = own.end
        elif own.name in given:
            staying.append(own)
    return "".join([*parts, text[position:]]), staying


def overriding_the_device(text: str, names: Collection[str], start: int) -> list[OwnDefinition]:
    """Those from `start` on that replace a device's define. Other devices need them."""
    return [
        own for own in _own_definitions(text, names) if own.start >= start and not own.is_default
    ]


def _own_definitions(text: str, names: Collection[str]) -> Iterator[OwnDefinition]:
    tested: list[set[str]] = []  # by each #if that is open
    undefined = set()
    for found in DIRECTIVE.finditer(mask(text)) if names else ():
        verb, rest = found["verb"], found["rest"].rstrip()
        if verb in OPENS_CONDITION:
            tested.append({*WORD.findall(rest)})
        elif tested and verb in CONTINUES_CONDITION:
            tested[-1].update(WORD.findall(rest))
        elif tested and verb == "endif":
            tested.pop()
        elif (macro := DEFINITION.match(rest)) and (name := macro["name"]) in names:
            if verb == "undef":
                undefined.add(name)
            elif verb == "define":
                written = text[found.start("rest") :][: len(rest)] if {*rest} & {*"\"'"} else rest
                is_default = any(name in words for words in tested)
                span = found.start("hash"), found.end()
                yield OwnDefinition(name, *span, written.split(), name in undefined, is_default)
