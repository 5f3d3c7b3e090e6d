"""Which buffers a kernel may write to, and which buffer each pointer leads into."""

from collections import Counter, defaultdict
from collections.abc import Collection

from tunesmith.rewrites.analyses.effects import address_taken, whole_of
from tunesmith.rewrites.built_ins import synchronises
from tunesmith.rewrites.tree import (
    Access,
    Address,
    Assign,
    Binary,
    Brackets,
    Call,
    Cast,
    Choice,
    Declare,
    Element,
    Function,
    Node,
    Reduce,
    Variable,
    Verbatim,
    helpers_of,
)

_UNKNOWN = ""  # the origin of a pointer that was loaded, or made from a number


class Buffers:
    """`separate` names the arguments that overlap no other, unless neither is written."""

    def __init__(self, kernel: Function, separate: Collection[str]) -> None:
        given = {each.variable.name: each for each in kernel.parameters}
        self._names = {name for name, each in given.items() if _is_pointer(each.variable)}
        self._origins = defaultdict(set, {name: {name} for name in self._names})
        self._body = kernel.body
        self._follow_pointers()
        self.written = self._written() & self._names
        # Work-items may talk through a buffer that they write, and must see each other's stores.
        shared = self.written if synchronises(kernel.vocabulary) else set()
        images = {name for name, each in given.items() if _is_read_image(each)}
        self.exclusive = ((self._names - shared) | images) & {*separate}
        self.indexed = self._only_indexed()

    def origins(self, node: Node) -> set[str]:
        """The arguments that a pointer may lead into."""
        if node.type.size:  # a number
            return set()
        if isinstance(node, Variable):
            return self._origins[node.name] if _is_pointer(node) else {_UNKNOWN}
        if isinstance(node, Address) or node.type.form == "array":
            whole = whole_of(node.place if isinstance(node, Address) else node)
            return self.origins(whole.pointer) if isinstance(whole, Access) else {_UNKNOWN}
        found: set[str] = set().union(*map(self.origins, node.children))
        is_derived = isinstance(node, Binary | Brackets | Cast | Choice | Assign)
        return found if is_derived and found else found | {_UNKNOWN}

    def never_changes(self, node: Node) -> bool:
        """Whether it is an access or a call that reads only what nothing can write to."""
        if isinstance(node, Access):
            return self._is_read_only(node.pointer)
        if not isinstance(node, Call) or node.kind != "read":
            return False
        inside = (each for helper in helpers_of(node) for each in helper.body.nodes)
        given = (each for each in node.arguments if not each.type.size)
        return all(map(self._is_read_only, given)) and not any(map(_makes_pointer, inside))

    def buffer_of(self, node: Node) -> str | None:
        """For `buffer[index]`, where the kernel reaches that buffer in no other way."""
        name = node.buffer if isinstance(node, Element) else None
        return name if name in self.indexed and name in self.exclusive else None

    def _is_read_only(self, node: Node) -> bool:
        if node.type.form in ("image", "sampler"):
            return node.type.form == "sampler" or str(node) in self.exclusive
        origins = self.origins(node)
        return bool(origins) and origins <= self.exclusive - self.written

    def _follow_pointers(self) -> None:
        changes: list[Assign | Declare] = [*self._body.find(Declare), *self._body.find(Assign)]
        moves = [
            (str(node.children[0]), node.value)
            for node in changes
            if node.value and _is_pointer(node.children[0]) and not isinstance(node, Reduce)
        ]
        for name in address_taken(self._body):
            self._origins[name].add(_UNKNOWN)
        while news := [(n, v) for n, v in moves if not self.origins(v) <= self._origins[n]]:
            for name, value in news:
                self._origins[name] |= self.origins(value)

    def _written(self) -> set[str]:
        """A pointer that goes where we cannot follow counts as written through."""
        body, pointers = self._body, list[Node]()
        for change in (*body.find(Declare), *body.find(Assign)):
            place, *rest = change.children
            whole = whole_of(place)
            pointers += [whole.pointer] if isinstance(whole, Access) else []
            pointers += () if _is_pointer(place) else rest
        calls = (each for each in body.find(Call) if each.kind == "effect" or not each.type.size)
        to_numbers = (each for each in body.find(Cast) if each.type.size)
        for node in (*calls, *to_numbers, *body.find(Verbatim)):
            pointers += node.children
        pointers += [each.place for each in body.find(Address) if each.place.type.form == "pointer"]
        return set().union(*map(self.origins, pointers))

    def _only_indexed(self) -> set[str]:
        uses = Counter(each.name for each in self._body.find(Variable))
        uses.subtract(each.buffer or "" for each in self._body.find(Element) if each.type.name)
        addressed = (name for each in self._body.find(Address) for name in self.origins(each))
        return {name for name in self._names if not uses[name]} - {*addressed}


def _is_pointer(node: Node) -> bool:
    return isinstance(node, Variable) and node.type.form == "pointer"


def _is_read_image(parameter: Declare) -> bool:
    return parameter.variable.type.form == "image" and "write" not in parameter.specifiers


def _makes_pointer(node: Node) -> bool:
    """From a number or from memory, so that it may lead anywhere."""
    is_made = isinstance(node, Access) or (isinstance(node, Cast) and bool(node.operand.type.size))
    return is_made and node.type.form == "pointer"
