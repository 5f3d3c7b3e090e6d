"""What a kernel's arguments decide, and where it rounds. The checks choose their launches by it.

Values are followed through variables, pointers and helpers. The order of statements is ignored, and
a pointer stands for all that it points to, so each set may hold too many names but never too few.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass

from tunesmith.expressions import Value
from tunesmith.rewrites import tree
from tunesmith.rewrites.original import rough_tree
from tunesmith.rewrites.transforms.inlining import inlined
from tunesmith.rewrites.tree import Function, Helper, Node, bare, helpers_of
from tunesmith.specs.problem import Problem
from tunesmith.tuning.verification.operations import Operation, Site, operation_of, real_type

_Scope = Function | Helper | None  # None: the program's
_Name = tuple[_Scope, str]
_Names = set[_Name]

_ID: _Name = (None, "an id")
_RESULT = "its result"
# The arguments of a built-in function that say where it reads or writes.
_PLACES = {
    r"vload\w*": slice(0, 1),
    r"vstore\w*|write_image\w+": slice(1, 2),
    r"read_image\w+": slice(1, None),
    r"async_work_group\w+": slice(2, None),
}


@dataclass(frozen=True)
class Dataflow:
    """The names are those of the kernel's arguments."""

    steering: tuple[str, ...] = ()  # buffers whose values may become an index or a loop's bound
    looping: tuple[str, ...] = ()  # those of them that a loop needs in order to end
    bounds: frozenset[str] = frozenset()  # scalars that decide how often a loop runs
    guards: frozenset[str] = frozenset()  # scalars that are compared with a work-item's id
    loops_follow_data: bool = False  # a buffer's values decide how often a loop runs
    sites: tuple[Site, ...] = ()
    kernel: Function | None = None  # in which the sites lie, if its tree can be printed exactly

    @property
    def operations(self) -> list[Operation]:
        return sorted({site.operation for site in self.sites})

    @property
    def of_buffers(self) -> dict[str, tuple[str, ...]]:
        """The fields that a `Problem` takes from it."""
        return {"steering": self.steering, "looping": self.looping}


def dataflow_of(
    problem: Problem, parameters: Mapping[str, Value], size: Mapping[str, int]
) -> Dataflow | None:
    """None if some of it cannot be read."""
    options, kernels = problem.build_options(parameters, size), []
    for name in problem.spec.entry_points:
        kernel = rough_tree(problem.code, options, name)
        if isinstance(kernel, str) or any(map(_is_unread, helpers_of(kernel.body))):
            return None
        kernels.append(kernel if kernel.obstacle else inlined(kernel))
    return _Follower(kernels).dataflow()


def _is_unread(helper: Helper) -> bool:
    return not (helper.is_movable or helper.body.statements or helper.parameters)


class _Follower:
    def __init__(self, kernels: Sequence[Function]) -> None:
        self._kernels = kernels
        self._sources: defaultdict[_Name, _Names] = defaultdict(set)
        self._indices, self._bounds = _Names(), _Names()
        self._conditions: list[_Names] = []
        self._changes: list[_Names] = []  # of each assignment, as are `_exits` of each jump
        self._exits: list[_Names] = []
        self._loops: list[tuple[list[_Names], _Names]] = []  # counters, and all that ends each
        self._sites: dict[Site, None] = {}
        self._operations: dict[tuple[Helper, bool], set[Operation]] = {}  # also by `in_loop`
        self._has_goto = any("goto" in each.words for each in kernels)
        for kernel in kernels:
            self._visit(kernel.body, kernel, self._has_goto)

    def dataflow(self) -> Dataflow:
        given = [(k, each.variable) for k in self._kernels for each in k.parameters]
        buffers = {(k, each.name) for k, each in given if _is_memory(each)}
        scalars = {(k, each.name) for k, each in given if not _is_memory(each)}
        bounds = self._behind(self._bounds)
        looping = bounds if self._has_goto else self._without_a_counter(buffers)
        conditions = map(self._behind, {*map(frozenset, self._conditions)})
        guards = _Names().union(*(each for each in conditions if _ID in each))
        return Dataflow(
            steering=_spelt((self._behind(self._indices) | looping) & buffers),
            looping=_spelt(looping & buffers),
            bounds=frozenset(_spelt(bounds & scalars)),
            guards=frozenset(_spelt(guards & scalars)),
            loops_follow_data=bool(bounds & buffers),
            sites=tuple(self._sites),
            kernel=None if self._kernels[0].obstacle else self._kernels[0],
        )

    def _without_a_counter(self, buffers: Set[_Name]) -> _Names:
        """What ends the loops that no counter ends, as one does the inner loop of a sort."""
        return self._behind(
            name
            for counters, deciding in self._loops
            if all(self._behind(each) & buffers for each in counters)
            for name in deciding
        )

    def _behind(self, names: Iterable[_Name]) -> _Names:
        found, waiting = _Names(), [*names]
        while waiting:
            if (each := waiting.pop()) not in found:
                found.add(each)
                waiting += self._sources[each]
        return found

    def _visit(self, node: Node, scope: _Scope, in_loop: bool) -> _Names:
        """The names that an expression's value comes from."""
        match node:
            case tree.Variable(name):
                return {(scope, name)}
            case tree.Shared(name):
                return {(None, name)}
            case tree.Sizeof():
                return set()
            case tree.For() | tree.Do():
                self._loop(node, scope)
                return set()
        parts = [self._visit(each, scope, in_loop) for each in node.children]
        everything = _Names().union(*parts)
        if operation := operation_of(node):
            self._note(operation, node, scope)
        match node:
            case tree.Call():
                return self._call(node, parts, scope, in_loop)
            case tree.If() | tree.Switch() | tree.Choice():
                self._conditions.append(parts[0])
                if in_loop and isinstance(node, tree.If) and any(map(_leaves, node.nodes)):
                    self._bounds |= parts[0]
                    self._exits.append(parts[0])
            case tree.Jump():
                self._sources[scope, _RESULT] |= everything
            case tree.Declare(_, variable, _, Node()):
                self._assign(parts[0], parts[-1], _is_memory(variable))
            case tree.Assign(target, operator, value):
                is_fed_back = parts[0] & self._behind(parts[1]) and not _picks_an_extreme(value)
                is_update = operator != "=" or is_fed_back
                if in_loop and is_update and (real := real_type(target)):
                    self._note(Operation("sum", real), node, scope)
                self._changes.append(parts[0])
                if _is_memory(target) and not _is_memory(value):
                    return self._offset(node, parts)
                self._assign(parts[0], parts[1], _is_memory(value))
            case tree.Element() | tree.Subscript():
                self._indices |= parts[1]
                return parts[0]
            case tree.Binary() if _is_memory(node):
                return self._offset(node, parts)
        return everything

    def _loop(self, loop: tree.For | tree.Do, scope: _Scope) -> None:
        changes, exits = len(self._changes), len(self._exits)
        heads = (each for each in loop.children if each is not loop.body)
        deciding = _Names().union(*(self._visit(each, scope, True) for each in heads))
        self._visit(loop.body, scope, True)
        self._bounds |= deciding
        changed = _Names().union(*self._changes[changes:])
        tests = [self._visit(each, scope, True) for each in _orderings(loop.test)]
        counters = [each for each in tests if each & changed]
        self._loops.append((counters, deciding.union(*self._exits[exits:])))

    def _offset(self, node: Node, parts: Sequence[_Names]) -> _Names:
        """An address, from a pointer and an index in either order."""
        found = _Names()
        for child, part in zip(node.children, parts, strict=True):
            (found if _is_memory(child) else self._indices).update(part)
        return found

    def _call(self, call: tree.Call, parts: list[_Names], scope: _Scope, in_loop: bool) -> _Names:
        if helper := call.helper:
            for parameter, part in zip(helper.parameters, parts, strict=False):
                variable = parameter.variable
                self._assign({(helper, variable.name)}, part, _is_memory(variable))
            operations = self._operations_of(helper, in_loop)
            for operation in sorted(operations) if real_type(call) else ():
                self._note(operation, call, scope)  # another call may be all that reaches it
            return {(helper, _RESULT)}
        if call.name.startswith("get_"):
            return {_ID} if call.name.endswith("_id") else set()
        for pattern, places in _PLACES.items():
            if re.fullmatch(pattern, call.name):
                self._indices.update(*parts[places])
                parts[places] = [set() for _ in parts[places]]
        everything = _Names().union(*parts)
        for argument, part in zip(call.arguments, parts, strict=True):
            if _is_memory(argument) and call.kind == "effect":
                self._assign(part, everything, False)
        return everything

    def _operations_of(self, helper: Helper, in_loop: bool) -> set[Operation]:
        if (key := (helper, in_loop)) not in self._operations:
            self._operations[key] = set()
            self._visit(helper.body, helper, in_loop)
            reached = {helper, *helpers_of(helper.body)}
            self._operations[key] = {s.operation for s in self._sites if s.helper in reached}
        return self._operations[key]

    def _assign(self, targets: _Names, sources: _Names, is_address: bool) -> None:
        for target in targets:
            self._sources[target] |= sources
        for source in sources if is_address else ():  # what is stored through one, the other holds
            self._sources[source] |= targets

    def _note(self, operation: Operation, node: Node, scope: _Scope) -> None:
        value = node.value if isinstance(node, tree.Assign) else node
        self._sites[Site(operation, value, scope if isinstance(scope, Helper) else None)] = None


def _spelt(names: Iterable[_Name]) -> tuple[str, ...]:
    return tuple(sorted({name for _, name in names}))


def _picks_an_extreme(value: Node) -> bool:
    """Which is exact in any order."""
    return isinstance(call := bare(value), tree.Call) and call.name in (
        "min",
        "max",
        "fmin",
        "fmax",
    )


def _leaves(node: Node) -> bool:
    return isinstance(node, tree.Jump) and node.word != "continue"


def _orderings(test: Node | None) -> Iterator[Node]:
    """The comparisons such as `i < n` that `&&` joins in it. Any one of them can end a loop."""
    match test and bare(test):
        case tree.Binary(_, "<" | "<=" | ">" | ">=", _) as comparison:
            yield comparison
        case tree.Binary(left, "&&", right):
            yield from (*_orderings(left), *_orderings(right))


def _is_memory(node: Node) -> bool:
    return node.type.form in ("pointer", "array", "image")
