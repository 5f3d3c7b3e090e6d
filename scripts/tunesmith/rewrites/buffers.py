"""Which buffers a kernel may write to, and which buffer each pointer leads into."""

import re
from collections import defaultdict
from collections.abc import Collection

from tunesmith.rewrites.effects import exposed, is_access, whole_of
from tunesmith.rewrites.tree import Function, Node

_UNKNOWN = ""  # the origin of a pointer that was loaded, or made from a number
_SYNCHRONISING = re.compile(
    r"\w*(?:barrier|fence|_group_(?!id\b|size\b|size_hint\b))\w*|atom(?:ic)?_\w+|volatile|__\w+_\w+_\w+"
)


def _is_read_image(parameter: Node) -> bool:
    words = str(parameter.parts[0])
    return bool(re.search(r"\bimage[123]d\w*_t\b", words)) and "write" not in words


class Buffers:
    """`separate` names the arguments that overlap no other, unless neither is written."""

    def __init__(self, kernel: Function, separate: Collection[str]) -> None:
        self._names = {
            each[0].label for each in kernel.parameters if each[0].type.form == "pointer"
        }
        self._origins = defaultdict(set, {name: {name} for name in self._names})
        self._body = kernel.body
        self._follow_pointers()
        self.written = self._written() & self._names
        # Work-items may talk through a buffer that they write, and must see each other's stores.
        talks = any(map(_SYNCHRONISING.fullmatch, kernel.words))
        self.exclusive = (self._names & {*separate}) - (self.written if talks else set())
        self.exclusive |= {each[0].label for each in kernel.parameters if _is_read_image(each)} & {
            *separate
        }
        self.indexed = self._only_indexed()

    def origins(self, node: Node) -> set[str]:
        """The arguments that a pointer may lead into."""
        if node.type.size:  # a number
            return set()
        if node.kind == "variable":
            return self._origins[node.label] if node.type.form == "pointer" else {_UNKNOWN}
        if node.kind == "address" or node.type.form == "array":
            whole = whole_of(node[0] if node.kind == "address" else node)
            return self.origins(whole[0]) if is_access(whole) else {_UNKNOWN}
        found: set[str] = set().union(*map(self.origins, node.children))
        is_derived = node.kind in ("binary", "brackets", "cast", "choice", "assign")
        return found if is_derived and found else found | {_UNKNOWN}

    def never_changes(self, access: Node) -> bool:
        origins = self.origins(access[0])
        return bool(origins) and origins <= self.exclusive - self.written

    def reads_image(self, node: Node) -> bool:
        """Whether it reads a pixel that nothing can change."""
        is_read = node.kind == "read" and node.label.startswith("read_image")
        return is_read and len(node.children) == 2 and node[0].label in self.exclusive

    def buffer_of(self, node: Node) -> str | None:
        """For `buffer[index]`, where the kernel reaches that buffer in no other way."""
        name = node[0].label if node.kind == "element" and node[0].kind == "variable" else None
        return name if name in self.indexed and name in self.exclusive else None

    def _follow_pointers(self) -> None:
        moves = [
            (node[0].label, node[-1])
            for node in self._body.nodes
            if node.kind in ("assign", "declare") and node.label == "="
            if node[0].kind == "variable" and node[0].type.form == "pointer"
        ]
        for name in exposed(self._body):
            self._origins[name].add(_UNKNOWN)
        while news := [(n, v) for n, v in moves if not self.origins(v) <= self._origins[n]]:
            for name, value in news:
                self._origins[name] |= self.origins(value)

    def _written(self) -> set[str]:
        """A pointer that goes where we cannot follow counts as written through."""
        pointers = []
        for node in self._body.nodes:
            if node.kind in ("assign", "declare"):
                whole = whole_of(node[0])
                pointers += [whole[0]] if is_access(whole) else []
                if node[0].kind != "variable" or node[0].type.form != "pointer":
                    pointers += node.children[1:]
            elif node.kind in ("effect", "list", "other", "cast" if node.type.size else "read"):
                pointers += node.children
            elif node.kind == "address" and node[0].type.form == "pointer":
                pointers.append(node[0])
        return set().union(*map(self.origins, pointers))

    def _only_indexed(self) -> set[str]:
        others = set()
        for node in self._body.nodes:
            operands = node.children[node.kind == "element" and bool(node.type.name) :]
            others |= {each.label for each in operands if each.kind == "variable"}
            if node.kind == "address":
                others |= self.origins(node)
        return self._names - others
