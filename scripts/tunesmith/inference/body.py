"""What a kernel's text says of its launch.

An extracted kernel carries just the functions and macros that it reaches, so all of its text
counts, whichever side of an `#if` it is on.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from tunesmith.syntax.lexing import DEFINE_LINE, WORD, mask

_QUERY = re.compile(
    r"\bget_(?P<what>global_id|local_id|group_id|global_size)\s*\(\s*(?:(?P<axis>[012])[uU]?\s*\))?"
)
_CAST = r"(?:\(\s*(?:unsigned\s+)?\w+\s*\)\s*)?"
_PLAIN_ID = re.compile(rf"(\w+)\s*=\s*{_CAST}get_global_id\s*\(\s*([012])[uU]?\s*\)\s*[;,]")
_ASSIGNMENT = re.compile(r"\b(\w+)\s*[-+]?=(?!=)((?:[^;,(){}]|\([^;{}]{0,400}\))*+)")
_LOOP_BOUND = re.compile(
    rf"\bfor\s*\([^;]*;[\s(]*\w+\s*<\s*{_CAST}[\s(]*(\w+)(?:\s*-\s*\d+)?[\s)]*;"
)
_MOST_NAMES = 200  # of those that one expression is traced through


class Body:
    def __init__(self, code: str) -> None:
        self.text = mask(re.sub(r"\\[ \t]*\n", "", code))
        self.words = set(WORD.findall(self.text))

    @cached_property
    def dimensions(self) -> int:
        """0 if no work-item asks which one it is."""
        queries = [*_QUERY.finditer(self.text)]
        if all(each["what"] == "global_size" for each in queries):
            return 0
        axes = [int(each["axis"]) for each in queries if each["axis"]]
        return 1 + max(axes) if axes else 3

    @cached_property
    def guards(self) -> dict[str, int]:
        """The names that a global id is compared with, as in `x >= width`, and that id's axis."""
        ids = {rf"get_global_id\s*\(\s*{axis}\s*\)": axis for axis in range(3)}
        plain = _PLAIN_ID.findall(self.text)
        for name, axis in plain:
            if self._changes(name) == plain.count((name, axis)):
                ids[name] = int(axis)
        found: dict[str, int] = {}
        for name, axis in ids.items():
            for below in (rf"{name}\s*(?:<|>=)\s*{_CAST}(\w+)", rf"(\w+)\s*(?:>|<=)\s*{name}"):
                for bound in re.findall(rf"[(&|;]\s*{_CAST}{below}\s*(?:[);?]|&&|\|\|)", self.text):
                    if not self._changes(bound):
                        found.setdefault(bound, axis)
        return found

    @cached_property
    def loop_bounds(self) -> set[str]:
        """The names that a loop counts up to, as in `for (k = 0; k < depth; k++)`."""
        return {name for name in _LOOP_BOUND.findall(self.text) if not self._changes(name)}

    def divides_by(self, name: str) -> bool:
        return re.search(rf"[/%]=?\s*{_CAST}{name}\b", self.text) is not None

    def is_stride(self, name: str) -> bool:
        """Whether it parts the rows of a table, as in `y * step + x`."""
        in_sum = rf"\*\s*{name}\s*\)?\s*\+|\+\s*\w+\s*\*\s*{name}\b|\b{name}\s*\*\s*\w+\s*\+"
        in_call = rf"\bmad24\s*\((?:[^;]*,)?\s*{name}\s*,"
        return self.dimensions > 1 and re.search(f"{in_sum}|{in_call}", self.text) is not None

    def sources_of(self, names: Iterable[str]) -> set[str]:
        """These names, and those from which their values are worked out."""
        found = list(dict.fromkeys(names))
        for name in found:
            if len(found) > _MOST_NAMES:
                break
            used = WORD.findall(" ".join(self._values.get(name, ())))
            found += [word for word in dict.fromkeys(used) if word not in found]
        return set(found)

    def is_per_item(self, pointer: str) -> bool:
        """Whether each work-item has its own place in this buffer."""
        return any(word.endswith("_id") for word in WORD.findall(self.index_text(pointer)))

    def may_steer(self, pointer: str) -> bool:
        """Whether what it points to may become an index or a loop's bound."""
        if len(re.findall(r"\b(?!if\b|switch\b)\w+\s*\([^;{}]*\)\s*\{", self.text)) > 1:
            return True  # values are not followed through functions, nor round loops
        if re.search(r"_image|\bv(?:load|store)|\bwhile\b|#\s*define\s+\w+\(", self.text):
            return True
        offsets = " ".join(re.findall(r"\[[^\];]*|\*\s*\([^;]*", self.text))
        is_moved = re.search(r"\*\s*\w+\s*=[^;]*\+|\+=", self.text)  # so may a pointer be
        return bool(is_moved) or pointer in self.sources_of(WORD.findall(offsets))

    def holds_starts(self, pointer: str) -> bool:
        """Whether `pointer[i]` and `pointer[i + 1]` bound a range, as a sparse matrix's rows do."""
        ends = re.findall(rf"[=<]\s*{pointer}\s*\[\s*([\w()]+)\s*\+\s*1\s*\]\s*[;,)]", self.text)
        starts = re.findall(rf"=\s*{pointer}\s*\[\s*([\w()]+)\s*\]", self.text)
        return (
            not {*ends}.isdisjoint(starts)
            and re.search(r"\b(?:for|while)\b", self.text) is not None
        )

    def index_text(self, pointer: str) -> str:
        """Every expression that takes part in an offset from this pointer."""
        uses = re.findall(rf"\b{pointer}\s*(?:\[([^;\]]*)|\+([^;]*))", self.text)
        direct = " ; ".join(part for use in uses for part in use)
        values = (self._values.get(name, ()) for name in self.sources_of(WORD.findall(direct)))
        # What is loaded from memory is a value, and says nothing of how far the pointer reaches.
        offsets = (text for texts in values for text in texts if not re.search(r"\[|read_", text))
        return " ; ".join([direct, *sorted(offsets)])

    def constant(self, word: str) -> int | None:
        """The value of a whole number, or of a macro that is one."""
        texts = [word] if word.isdecimal() else self._values.get(word, ())
        numbers = (re.fullmatch(r"[\s(]*(\d{1,9})[uUlL\s)]*", text) for text in texts)
        return next((int(found[1]) for found in numbers if found), None)

    def _changes(self, name: str) -> int:
        """How often it is assigned. A step across the whole grid leaves an id an id."""
        assigned = rf"\b{name}\s*(?:(?:[-+*/%&|^]|<<|>>)?=(?!=)|\+\+|--)|(?:\+\+|--)\s*{name}\b"
        strides = rf"\b{name}\s*\+=\s*get_global_size"
        return len(re.findall(assigned, self.text)) - len(re.findall(strides, self.text))

    @cached_property
    def _values(self) -> dict[str, list[str]]:
        values = defaultdict(list)
        for name, text in DEFINE_LINE.findall(self.text) + _ASSIGNMENT.findall(self.text):
            values[name].append(text)
        return dict(values)
