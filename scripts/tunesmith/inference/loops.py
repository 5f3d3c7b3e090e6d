"""How much work one work-item does, roughly, by the loops in its text."""

import re
from collections.abc import Collection

from tunesmith.inference.body import Body
from tunesmith.syntax.lexing import WORD

_TOKEN = re.compile(r"\b(?:for|while)\s*\(|[(){};]")
_UNKNOWN_TRIPS = 3  # as from -radius to radius, with a radius of 1
_MOST_TRIPS = 1 << 16
_MOST_DEPTH = 16
_SHARED = {"get_global_size", "get_local_size"}

Nest = tuple[int, int]  # a number of trips, and how many times an extent multiplies it


def loop_nests(body: Body, extents: Collection[str]) -> set[Nest]:
    """For each loop, how often its body runs. `extents` names the arguments that hold one."""
    nests: set[Nest] = {(1, 0)}
    open_loops: list[tuple[int, Nest]] = []  # each with the depth of braces at its head
    braces = parentheses = 0
    head: int | None = None
    for token in _TOKEN.finditer(body.text):
        if token[0].endswith("("):
            head = token.end() if token[0] != "(" and not parentheses else head
            parentheses += 1
        elif token[0] == ")":
            parentheses = max(0, parentheses - 1)
            if head and not parentheses and len(open_loops) < _MOST_DEPTH:
                trips, power = _trips(body, body.text[head : token.start()], extents)
                outer = open_loops[-1][1] if open_loops else (1, 0)
                open_loops.append((braces, (outer[0] * trips, outer[1] + power)))
                nests.add(open_loops[-1][1])
            head = head if parentheses else None
        elif token[0] == "{":
            braces += 1
        elif not parentheses:
            braces -= token[0] == "}"
            open_loops = [each for each in open_loops if each[0] < braces]
    return nests


def _trips(body: Body, head: str, extents: Collection[str]) -> Nest:
    _, condition, step = head.split(";") if head.count(";") == 2 else ("", head, "")
    if body.sources_of(WORD.findall(step)) & _SHARED:  # the work-items divide it among them
        return 1, 0
    if "*" in step or "/" in step or "<<" in step or ">>" in step:
        return _UNKNOWN_TRIPS, 0
    words = WORD.findall(condition)
    if any(word in extents for word in words):
        return 1, 1
    stated = max(filter(None, map(body.constant, words[1:])), default=_UNKNOWN_TRIPS)
    return min(max(stated, 2), _MOST_TRIPS), 0
