"""Choose the units that a kernel can reach, under any outcome of the text's #if lines."""

import copy
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from tunesmith.extract.parsing.outline import Outline, Unit
from tunesmith.syntax.lexing import KERNEL_WORDS, WORD, is_spelt_by

_PREDEFINED = re.compile(r"__[A-Z_]+__")


@dataclass
class _Needs:
    """What one unit needs directly."""

    units: set[Unit] = field(default_factory=set)
    words: set[str] = field(default_factory=set)  # its own, and those of the macros that it uses
    pastes: bool = False
    mentioned: set[Unit] = field(
        default_factory=set
    )  # kernels that it names, but seems not to call


class Slicer:
    def __init__(
        self, outline: Outline, values: Mapping[str, Sequence[str]], is_cxx: bool = False
    ) -> None:
        """`values` are those that each parameter can take."""
        self._outline = outline
        self._values = values
        self._names = sorted({*outline.macros, *(n for unit in outline.code for n in unit.names)})
        self._pragmas = _pragmas(outline)
        self._error_directives = _between_declarations(outline, "error")
        # Overloads, operators and `using` are reached without being named.
        self._always = [unit for unit in outline.code if is_cxx and not _is_just_a_kernel(unit)]
        self._needs: dict[Unit, _Needs] = {}
        self.declared: dict[str, list[Unit]] = defaultdict(list)
        self._nameless: list[Unit] = []
        for unit in outline.code:
            if not unit.declarations and outline.is_dead(unit):
                continue
            for name in unit.names:
                self.declared[name].append(unit)
            if not unit.declarations and not unit.names:
                first = found[0] if (found := WORD.match(unit.masked)) else ""
                if first in outline.macros or first == "_Pragma" or unit.words & KERNEL_WORDS:
                    self._nameless.append(unit)

    def slice(self, entry_points: Iterable[Unit], generous: bool = False) -> list[Unit]:
        """In the text's order. A generous slice has every kernel that is as much as named."""
        kept: set[Unit] = set()
        self._keep([*entry_points, *self._always], kept, generous)
        names = {name for unit in kept for name in unit.kernels}
        self._keep((unit for unit in self._nameless if self._may_make(unit, names)), kept, generous)
        end = max(unit.end for unit in kept)
        self._keep((unit for unit in self._pragmas if unit.start < end), kept, generous)
        if errors := self._errors():
            used = set().union(*(self._needs_of(unit).words for unit in kept))
            used &= self._outline.macros.keys()
            self._keep((unit for unit, words in errors if words & used), kept, generous)
        return _outermost(kept)

    def excerpt(
        self, entry_points: Iterable[Unit], values: Mapping[str, Sequence[str]]
    ) -> list[Unit]:
        """All that a slice could hold if these macros were given, and all that could stop it."""
        other = copy.copy(self)
        other._values, other._needs = values, {}
        return other.slice([*entry_points, *self._error_directives], generous=True)

    def is_used(self, macro: Unit, units: Iterable[Unit]) -> bool:
        """Whether a #define reaches the code among `units`, or decides one of their #if lines."""
        sites = (unit for unit in units if unit.verb in ("", "if", "elif"))
        return any(macro in self._needs_of(unit).units for unit in sites)

    def is_certain(self, units: Iterable[Unit]) -> bool:
        """Whether the slice compiles if the whole text does, with no need to try."""
        return not any(
            needs.mentioned or (needs.pastes and any(map(_PREDEFINED.fullmatch, needs.words)))
            for needs in map(self._needs_of, units)
        )

    def _keep(self, units: Iterable[Unit], kept: set[Unit], generous: bool) -> None:
        pending = list(units)
        while pending:
            if (unit := pending.pop()) not in kept:
                kept.add(unit)
                needs = self._needs_of(unit)
                pending += needs.units | needs.mentioned if generous else needs.units

    def _errors(self) -> list[tuple[Unit, set[str]]]:
        """Each #error between declarations, with the words that its conditions test."""
        groups = self._outline.groups
        return [
            (unit, {w for each in groups[unit.branches[-1][0]] for w in self._needs_of(each).words})
            for unit in self._error_directives
            if unit.branches
        ]

    def _may_make(self, unit: Unit, kernels: set[str]) -> bool:
        """Whether a skipped use of a macro could declare something that these kernels need."""
        needs = self._needs_of(unit)
        return not needs.words & KERNEL_WORDS or any(
            name in needs.words or (needs.pastes and is_spelt_by(name, needs.words))
            for name in kernels
        )

    def _needs_of(self, unit: Unit) -> _Needs:
        if unit not in self._needs:
            needs = self._needs[unit] = _Needs()
            for group in unit.groups | {group for group, _ in unit.branches}:
                needs.units.update(self._outline.groups[group])
            if unit.verb == "define":  # its body means something only where it is used
                needs.units.update(self._undefs_before(unit))
            elif unit.verb not in ("undef", "error"):
                self._follow_words(unit, needs)
        return self._needs[unit]

    def _follow_words(self, site: Unit, needs: _Needs) -> None:
        texts = [site.masked]
        fresh = set(site.words)
        while fresh:
            needs.words |= fresh
            found: set[str] = set()
            for value in (each for name in fresh for each in self._values.get(name, ())):
                texts.append(f"{value}(")  # it may name what is called
                needs.pastes |= "##" in value
                found.update(WORD.findall(value))
            for name in filter(self._outline.macros.__contains__, fresh):
                for macro in self._in_force(name, site):
                    needs.units.add(macro)
                    if macro.verb == "define":
                        texts.append(macro.masked)
                        needs.pastes |= "##" in macro.masked
                        found |= macro.words
            fresh = found - needs.words
            if needs.pastes and not fresh:
                fresh = set(self._pasted_from(needs.words)) - needs.words
        if site.verb:
            return
        for name in (needs.words & self.declared.keys()) - site.kernels:
            for unit in self.declared[name]:
                if name in unit.kernels and not re.search(rf"\b{name}\s*\(", "\n".join(texts)):
                    needs.mentioned.add(unit)
                else:
                    needs.units.add(unit)
        for name in site.kernels:  # a prototype may carry attributes
            needs.units.update(unit for unit in self.declared[name] if name not in unit.kernels)

    def _in_force(self, name: str, site: Unit) -> Iterator[Unit]:
        """Each #define and #undef of `name` that can hold somewhere in `site`."""
        history = self._outline.macros[name]
        for index in reversed(range(bisect_left(history, site.end, key=_start))):
            macro = history[index]
            if _excludes(macro, site):
                continue
            yield macro
            if macro.start < site.start and _always_precedes(macro, site):
                return

    def _undefs_before(self, define: Unit) -> Iterator[Unit]:
        for name in define.names:
            history = self._outline.macros[name]
            for index in reversed(range(bisect_left(history, define.start, key=_start))):
                if history[index].verb == "undef":
                    yield history[index]
                    if _always_precedes(history[index], define):
                        break

    def _pasted_from(self, words: set[str]) -> Iterator[str]:
        """The names that `##` could make of these words."""
        names = self._names
        starts = [""]
        seen = set(starts)
        for start in starts:
            for longer in {start + word for word in words} - seen:
                index = bisect_left(names, longer)
                if index < len(names) and names[index].startswith(longer):
                    starts.append(longer)
                    seen.add(longer)
                    if names[index] == longer:
                        yield longer


def text_of(outline: Outline, units: Iterable[Unit]) -> str:
    """Nothing in it tells where the units stood, so that edits elsewhere leave it as it is."""
    parts = (
        outline.text[unit.start : unit.end] + ("\n" if unit.verb else "\n\n") for unit in units
    )
    return "".join(parts).rstrip("\n") + "\n"


def _between_declarations(outline: Outline, verb: str) -> list[Unit]:
    directives = [unit for unit in outline.directives if unit.verb == verb]
    outer = set(_outermost([*directives, *outline.code])) if directives else set()
    return [unit for unit in directives if unit in outer]


def _pragmas(outline: Outline) -> list[Unit]:
    """Those between declarations, and extensions, which hold from wherever they stand."""
    inner = (u for u in outline.directives if u.verb == "pragma" and "EXTENSION" in u.words)
    return [*_between_declarations(outline, "pragma"), *inner]


def _is_just_a_kernel(unit: Unit) -> bool:
    return bool(unit.kernels) and all(each.is_kernel for each in unit.declarations)


def _start(unit: Unit) -> int:
    return unit.start


def _outermost(units: Iterable[Unit]) -> list[Unit]:
    outer: list[Unit] = []
    for unit in sorted(units, key=_start):
        if not outer or unit.start >= outer[-1].end:
            outer.append(unit)
    return outer


def _always_precedes(earlier: Unit, later: Unit) -> bool:
    shared = zip(earlier.branches, later.branches, strict=False)
    # Code that runs on past its #else is not wholly in the branch where it starts.
    certain = takewhile(lambda pair: pair[0] == pair[1] and pair[0][0] not in later.groups, shared)
    return len(list(certain)) == len(earlier.branches)


def _excludes(macro: Unit, site: Unit) -> bool:
    """Whether they lie in different branches of one #if."""
    pairs = zip(macro.branches, site.branches, strict=False)
    return any(a != b and a[0] == b[0] and a[0] not in site.groups for a, b in pairs)
