"""Which macros can change what a text preprocesses to.

`TILE_A` does nothing where `#if STAGE_A` skips every use of it, so configurations that differ only
in `TILE_A` need one build. The driver's own macros are unknown here. Where a condition may depend
on one, or is beyond simple arithmetic, both branches count as compiled.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from tunesmith.build_options import definitions
from tunesmith.expressions import Call, Expression, ExpressionError, Node
from tunesmith.expressions.evaluation import evaluate
from tunesmith.syntax.lexing import (
    CONTINUES_CONDITION,
    DEFINITION,
    DIRECTIVE,
    OPENS_CONDITION,
    mask,
)

_WORD = re.compile(r"\w+|##")
_DEFINED = re.compile(r"\bdefined\s*(?:\(\s*(\w+)\s*\)|(\w+))")
_INTEGER = re.compile(r"0|[1-9]\d{0,8}")
_COMPARISON = re.compile(r"[=!<>]=|[<>]")
# What C and our expressions read alike, given one comparison at most between && and ||.
_SIMPLE = re.compile(r"(?:\s|[()+/%<>!]|\*(?!\*)|[=<>!]=|&&|\|\||unknown|(?:0|[1-9]\d{0,8})\b)*+")
_BEYOND_US = re.compile(
    r"#\s*(?:include|import|embed)|p(?:ush|op)_macro|%:|\?\?[=/]|\w\\[ \t]*\n\w"
)


class _Passage(NamedTuple):
    """A directive, or all the code between two."""

    verb: str
    rest: str
    words: frozenset[str]


class LiveMacros:
    def __init__(self, text: str, options: str) -> None:
        masked = mask(text)
        self._is_readable = not _BEYOND_US.search(text) and "-include" not in options
        given = " ".join(each.argument for each in definitions([options]))
        self._lines = [_Passage("", "", _words(given))]
        position = 0
        for found in DIRECTIVE.finditer(masked):
            self._lines.append(_Passage("", "", _words(masked[position : found.start()])))
            self._lines.append(_Passage(found["verb"], found["rest"], _words(found["rest"])))
            position = found.end()
        self._lines.append(_Passage("", "", _words(masked[position:])))
        self._deciding: set[str] = set()  # the macros whose values have chosen a branch
        self._known: dict[tuple[str | None, ...], set[str]] = {}

    def among(self, macros: Mapping[str, str]) -> dict[str, str]:
        """Two sets of values for the same macros give the same code if these are the same."""
        if not self._is_readable:
            return dict(macros)
        if self._key(macros) not in self._known:
            reading = _Reading(macros)
            live = reading.live_words(self._lines)
            if deciding := (reading.tested & macros.keys()) - self._deciding:
                self._deciding |= deciding
                self._known.clear()
            self._known[self._key(macros)] = {*macros} if "##" in live else live & macros.keys()
        live = self._known[self._key(macros)]
        return {name: value for name, value in macros.items() if name in live}

    def _key(self, macros: Mapping[str, str]) -> tuple[str | None, ...]:
        """A value that is no number may name other macros."""
        return tuple(
            value if name in self._deciding or not value.isdigit() else None
            for name, value in macros.items()
        )


class _Reading:
    """One pass over the text. A truth is None where it cannot be decided."""

    def __init__(self, macros: Mapping[str, str]) -> None:
        self.tested: set[str] = set()
        self._bodies: dict[str, str | None] = dict(macros)  # where certain. None: undefined
        self._possible = defaultdict(set, {name: {body} for name, body in macros.items()})

    def live_words(self, lines: Iterable[_Passage]) -> set[str]:
        used: set[str] = set()
        active: bool | None = True
        enclosing: list[tuple[bool | None, bool | None]] = []  # active, and no branch taken yet
        for verb, rest, words in lines:
            if verb in OPENS_CONDITION:
                enclosing.append((active, True))
            if enclosing and verb in (*OPENS_CONDITION, *CONTINUES_CONDITION):
                outer, untaken = enclosing[-1]
                reached = _both(outer, untaken)
                holds = False if reached is False else self._holds(verb, rest)
                active = _both(reached, holds)
                enclosing[-1] = outer, _both(untaken, _opposite(holds))
            elif enclosing and verb == "endif":
                active, _ = enclosing.pop()
            elif active is False:
                continue
            elif verb in ("define", "undef") and (found := DEFINITION.match(rest)):
                self._define(verb, found, is_certain=bool(active))
            else:
                used |= words
        return self._reached_from(used | self.tested)

    def _define(self, verb: str, found: re.Match[str], is_certain: bool) -> None:
        name = found["name"]
        body = found[0][found.end("name") :].strip()  # with any parameters
        if verb == "define":
            self._possible[name].add(body)
        self._bodies.pop(name, None)
        if is_certain and found["parameters"] is None:
            self._bodies[name] = body if verb == "define" else None

    def _holds(self, verb: str, condition: str) -> bool | None:
        if verb == "else":
            return True
        if verb.endswith("def"):
            condition = f"{'!' * verb.endswith('ndef')}defined {condition}"
        condition = _DEFINED.sub(lambda found: self._is_defined(found[1] or found[2]), condition)
        self.tested |= self._reached_from(_words(condition))
        return _truth(re.sub(r"\b[A-Za-z_]\w*", lambda found: self._number(found[0]), condition))

    def _is_defined(self, name: str) -> str:
        return str(int(self._bodies[name] is not None)) if name in self._bodies else "unknown"

    def _number(self, name: str) -> str:
        if _INTEGER.fullmatch(body := self._bodies.get(name) or ""):
            return body
        is_number = all(map(_INTEGER.fullmatch, self._possible.get(name, ())))
        return "unknown" if is_number else "?"  # which may expand to anything

    def _reached_from(self, words: Iterable[str]) -> set[str]:
        reached = {*words}
        waiting = [*reached & self._possible.keys()]
        while waiting:
            new = {word for body in self._possible[waiting.pop()] for word in _words(body)}
            waiting += (new - reached) & self._possible.keys()
            reached |= new
        return reached


@lru_cache(maxsize=4096)
def _words(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(text))


@lru_cache(maxsize=4096)
def _truth(condition: str) -> bool | None:
    clauses = re.split(r"&&|\|\|", condition)
    is_chained = any(len(_COMPARISON.findall(clause)) > 1 for clause in clauses)
    if is_chained or "//" in condition or not _SIMPLE.fullmatch(condition):
        return None
    try:
        return _node_truth(Expression(condition).tree)
    except ExpressionError:
        return None


def _node_truth(node: Node) -> bool | None:
    if isinstance(node, Call) and node.operator == "and":
        return _both(*map(_node_truth, node.operands))
    if isinstance(node, Call) and node.operator == "or":
        return _opposite(_both(*(_opposite(_node_truth(each)) for each in node.operands)))
    if "unknown" in repr(node):
        return None
    value, is_defined = evaluate(node, {})
    return bool(value) if is_defined else None


def _both(*truths: bool | None) -> bool | None:
    return False if False in truths else None if None in truths else True


def _opposite(truth: bool | None) -> bool | None:
    return None if truth is None else not truth
