"""Divide a text into the units that a kernel can keep or lose: directives and declarations.

clang marks out the code that it compiled. What lies between, which another device or another
value of a parameter may enable, is divided by its punctuation.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from tunesmith.extract.parsing.declarators import declared_names, opens_function
from tunesmith.syntax.compiler import Declaration, Parsed
from tunesmith.syntax.lexing import (
    CONTINUES_CONDITION,
    DEFINITION,
    DIRECTIVE,
    KERNEL_HEAD,
    OPENS_CONDITION,
    WORD,
    mask,
    without_directives,
)

Branch = tuple[int, int]  # an #if group, and one of its branches
_NOT_SPACE = re.compile(r"\S")
_PUNCTUATION = re.compile(r"[{}();]")


@dataclass(eq=False)
class Unit:
    start: int
    end: int
    verb: str  # of a directive; empty for code
    branches: tuple[Branch, ...]  # that it starts in, outermost first
    masked: str
    names: set[str] = field(default_factory=set)
    kernels: set[str] = field(default_factory=set)
    groups: set[int] = field(default_factory=set)  # that it is or holds a directive of
    declarations: list[Declaration] = field(default_factory=list)

    @cached_property
    def words(self) -> frozenset[str]:
        if self.verb == "define" and (found := DEFINITION.match(self.masked)):
            return frozenset(WORD.findall(found["body"])) - {
                *WORD.findall(found["parameters"] or "")
            }
        return frozenset(WORD.findall(self.masked))


class Outline:
    def __init__(self, text: str, parsed: Parsed) -> None:
        self.text = text
        self.masked = mask(text)
        self.bare = without_directives(self.masked)
        self.directives: list[Unit] = []
        self.groups: list[list[Unit]] = []
        self.macros: dict[str, list[Unit]] = defaultdict(list)  # each #define and #undef, in order
        self._branches_after: list[tuple[Branch, ...]] = [()]
        self._read_directives()
        self._starts = [unit.start for unit in self.directives]
        self._complete: dict[str, bool] = {}
        declarations = sorted(parsed.declarations, key=lambda each: each.start)
        self.code = [self._unit(*span) for span in self._joined(self._spans(declarations))]
        self._name_code(declarations, is_sound=not parsed.errors)

    def directive_at(self, offset: int) -> Unit | None:
        index = bisect_right(self._starts, offset) - 1
        return (
            self.directives[index] if index >= 0 and offset <= self.directives[index].end else None
        )

    def is_dead(self, unit: Unit) -> bool:
        """Under `#if 0`."""
        conditions = (self.groups[group][index] for group, index in unit.branches)
        return any(each.verb == "if" and each.masked.strip() == "0" for each in conditions)

    def _read_directives(self) -> None:
        branches: list[Branch] = []
        for found in DIRECTIVE.finditer(self.masked):
            verb, rest = found["verb"], found["rest"].rstrip()
            end = found.start("rest") + len(rest)
            group = None
            if verb in OPENS_CONDITION:
                group = len(self.groups)
                self.groups.append([])
            elif branches and (verb == "endif" or verb in CONTINUES_CONDITION):
                group, _ = branches.pop()
            unit = Unit(found.start("hash"), end, verb or "#", tuple(branches), rest)
            if group is not None:
                unit.groups.add(group)
                if verb != "endif":
                    branches.append((group, len(self.groups[group])))
                self.groups[group].append(unit)
            elif verb in ("define", "undef") and (definition := DEFINITION.match(rest)):
                unit.names.add(definition["name"])
                self.macros[definition["name"]].append(unit)
            self.directives.append(unit)
            self._branches_after.append(tuple(branches))

    def _spans(self, declarations: Sequence[Declaration]) -> Iterator[tuple[int, int]]:
        position, start = 0, None
        for begin, end, has_body in _extents(declarations):
            spans, start = self._scan(position, begin, start)
            yield from spans
            start = begin if start is None else start
            position = end
            last = self.bare[end - 1]
            if end > begin and ((has_body and last in "})") or self._is_macro_use(begin, end)):
                yield start, end
                start = None
        spans, start = self._scan(position, len(self.bare), start)
        yield from spans
        if start is not None:
            yield start, max(start, len(self.bare.rstrip()))

    def _scan(
        self, position: int, stop: int, start: int | None
    ) -> tuple[list[tuple[int, int]], int | None]:
        """The whole declarations up to `stop`, and the start of one that is still open there."""
        spans: list[tuple[int, int]] = []
        while first := _NOT_SPACE.search(self.bare, position, stop):
            start = first.start() if start is None else start
            if (end := self._end(start, first.start(), stop)) is None:
                break
            spans.append((start, end))
            position, start = end, None
        return spans, start

    def _end(self, start: int, position: int, stop: int) -> int | None:
        word = WORD.match(self.bare, position)
        is_macro = word is not None and self._is_complete(word[0])
        if (
            word
            and is_macro
            and not self.macros[word[0]][0].masked.strip().startswith(word[0] + "(")
        ):
            return word.end()
        depth, in_function = 0, False
        for found in _PUNCTUATION.finditer(self.bare, position, stop):
            mark = found[0]
            if mark == "}" and depth == 0:  # another branch's end of the function before
                return found.end()
            if mark == "{" and depth == 0:
                in_function = opens_function(self.bare[start : found.start()])
            depth = max(0, depth + (mark in "{(") - (mark in "})"))
            if depth == 0 and (mark == ";" or (in_function if mark == "}" else is_macro)):
                return found.end()
        return None

    def _is_macro_use(self, start: int, end: int) -> bool:
        word = WORD.match(self.bare, start)
        return (
            word is not None and self._is_complete(word[0]) and self._end(start, start, end) == end
        )

    def _is_complete(self, name: str) -> bool:
        """Whether a macro expands to whole declarations, so that no `;` need follow it."""
        if name not in self.macros:
            return False
        if name not in self._complete:
            self._complete[name] = False
            for unit in self.macros[name]:
                body = found["body"].strip() if (found := DEFINITION.match(unit.masked)) else ""
                first = WORD.match(body)
                self._complete[name] |= (
                    body.endswith(";")
                    or (body.endswith("}") and opens_function(body.partition("{")[0]))
                    or (
                        first is not None and (first[0] == "_Pragma" or self._is_complete(first[0]))
                    )
                )
        return self._complete[name]

    def _joined(self, spans: Iterator[tuple[int, int]]) -> list[tuple[int, int]]:
        """Code that an #if cuts in two goes together with what the other branches put there."""
        joined: list[tuple[int, int]] = []
        holder: dict[int, int] = {}
        for start, end in spans:
            for group in self._groups_within(start, end):
                start = min(start, holder.setdefault(group, start))
                if self.groups[group][0].start > start:
                    end = max(end, self.groups[group][-1].end)
            while joined and joined[-1][1] > start:
                earlier = joined.pop()
                start, end = min(start, earlier[0]), max(end, earlier[1])
            joined.append((start, end))
        return joined

    def _groups_within(self, start: int, end: int) -> set[int]:
        inner = self.directives[bisect_left(self._starts, start) : bisect_left(self._starts, end)]
        return {group for unit in inner for group in unit.groups}

    def _unit(self, start: int, end: int) -> Unit:
        branches = self._branches_after[bisect_left(self._starts, start)]
        groups = self._groups_within(start, end)
        return Unit(start, end, "", branches, self.masked[start:end], groups=groups)

    def _name_code(self, declarations: Sequence[Declaration], is_sound: bool) -> None:
        starts = [unit.start for unit in self.code]
        for declaration in declarations if starts else ():
            unit = self.code[max(0, bisect_right(starts, declaration.start) - 1)]
            unit.declarations.append(declaration)
            unit.names.update(declaration.names)
            unit.kernels.update(declaration.names if declaration.is_kernel else ())
        for unit in self.code:
            code = self.bare[unit.start : unit.end]
            is_skipped = not unit.declarations or unit.groups
            heads = set()
            if (is_skipped or not is_sound) and "{" in code:
                heads = {found["name"] for found in KERNEL_HEAD.finditer(code)}
                unit.kernels |= heads - self.macros.keys()
                unit.names |= unit.kernels
            if is_skipped:  # a name that is a macro elsewhere may still be declared here
                macro_uses = {*WORD.findall(code)[:1], *heads} & self.macros.keys()
                unit.names |= declared_names(code) - macro_uses


def _extents(declarations: Sequence[Declaration]) -> list[tuple[int, int, bool]]:
    extents: list[tuple[int, int, bool]] = []
    for each in declarations:
        start, end, has_body = each.start, max(each.start, each.end), each.has_body
        if extents and (start < extents[-1][1] or start == extents[-1][0]):
            start, earlier_end, had_body = extents.pop()
            end, has_body = max(end, earlier_end), has_body or had_body
        extents.append((start, end, has_body))
    return extents
