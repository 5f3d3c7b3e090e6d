"""Issue the loads of a run of statements first, each once, so that they wait for memory together.

Precondition: the load is certain to happen, and its address is known at the start of the run. Its
buffer overlaps no other, and is either never written, or reached only as `buffer[index]` with every
earlier store of the run provably to another element. Pixels of read-only images count as loads.
"""

from collections import defaultdict
from collections.abc import Iterator

from tunesmith.rewrites.buffers import Buffers
from tunesmith.rewrites.effects import (
    assigned,
    certain,
    exposed,
    is_access,
    is_fixed,
    leaves,
    reads_memory,
    targets,
    whole_of,
)
from tunesmith.rewrites.indices import Index, Indices
from tunesmith.rewrites.loops import count_of, literal
from tunesmith.rewrites.tree import LOOPS, Function, Names, Node, block, declare, variable
from tunesmith.rewrites.vectors import Load, as_vectors


class Prefetcher:
    """`vectors` names the buffers whose neighbouring elements may be loaded as one."""

    def __init__(self, kernel: Function, buffers: Buffers, names: Names, vectors: set[str]) -> None:
        self.buffers, self.names, self.vectors = buffers, names, vectors
        self.exposed = exposed(kernel.body)
        self.aligned: dict[str, int] = {}  # in bytes, what the vector loads need of each buffer
        self.kernel = kernel.with_body(self._within(kernel.body, Indices(kernel.body)))

    def _within(self, node: Node, indices: Indices) -> Node:
        if node.kind == "block":
            return block(self._statements(node, indices))
        if node.kind not in ("if", *LOOPS):
            return node
        count = count_of(node, self.exposed) if self.vectors else None
        if count and (start := literal(count.start)) is not None:
            indices = indices.copy()
            indices.count(count.counter.label, start, count.step)
        return node.with_children([self._within(each, indices) for each in node.children])

    def _statements(self, body: Node, indices: Indices) -> Iterator[Node]:
        run = _Run(self, indices)
        for statement in _flat(body):
            if statement.kind in ("declare", "evaluate") or _is_passable(statement):
                run.add(statement)
            else:
                yield from run.finish()
                yield self._within(statement, indices)
                run = _Run(self, indices)
        yield from run.finish()


def _flat(body: Node) -> Iterator[Node]:
    """Each variable has a name of its own, so inner braces need not end a run."""
    for statement in body.children:
        if statement.kind == "block" and not statement.has("fixed"):
            yield from _flat(statement)
        else:
            yield statement


def _is_passable(statement: Node) -> bool:
    """A branch that loads nothing. Others get runs of their own."""
    return statement.kind == "if" and not (
        leaves(statement) or statement.has(*LOOPS) or reads_memory(statement)
    )


class _Run:
    def __init__(self, prefetcher: Prefetcher, indices: Indices) -> None:
        self._all, self._indices = prefetcher, indices.copy()
        self._changed = set(prefetcher.exposed)  # since the start of the run
        self._stored: defaultdict[str, list[Index | None]] = defaultdict(list)
        self._addresses: list[Node] = []  # declarations, moved to the start
        self._loads: dict[object, Load] = {}
        self._statements: list[Node] = []

    def add(self, statement: Node) -> None:
        if self._declares_address(statement):
            self._addresses.append(statement)
            self._indices.define(statement)
            return
        self._changed |= assigned(statement)
        # Unless it is the statement's last act, a store may come before one of its loads.
        is_last = statement.kind == "evaluate" and statement[0].kind == "assign"
        last = [whole_of(statement[0][0])] if is_last else []
        stores = [each for each in targets(statement) if is_access(each)]
        self._note([each for each in stores if each not in last])
        is_simple = statement.kind != "if"
        self._statements.append(self._with_loads(statement, stores) if is_simple else statement)
        self._note([each for each in stores if each in last])

    def finish(self) -> Iterator[Node]:
        loads, whole = list(self._loads.values()), self._all
        yield from self._addresses
        wide = [load for load in loads if load.buffer in whole.vectors]
        vectors, lanes = as_vectors(wide, whole.names, whole.aligned)
        yield from vectors
        yield from (declare(load.name, lanes.get(load.name, load.access)) for load in loads)
        yield from self._statements

    def _declares_address(self, statement: Node) -> bool:
        return (
            statement.kind == "declare"
            and statement.label == "="
            and statement[0].type.form in ("integer", "pointer")
            and statement[0].label not in self._indices.changing
            and all(map(self._is_known, statement.children[1:]))
        )

    def _is_known(self, value: Node) -> bool:
        """Whether it has, at the start of the run, the value that it has here."""
        return is_fixed(value, self._changed)

    def _note(self, stores: list[Node]) -> None:
        for store in stores:
            if buffer := self._all.buffers.buffer_of(store):
                index = self._indices.of(store[1]) if self._is_known(store[1]) else None
                self._stored[buffer].append(index)

    def _with_loads(self, statement: Node, stores: list[Node]) -> Node:
        places = [whole_of(node[0]) for node in statement.nodes if node.kind == "address"]
        loaded = {}
        for node in certain(statement):
            is_load = is_access(node) and node not in stores and node not in places
            is_load |= self._all.buffers.reads_image(node)
            if is_load and (name := self._load(node)):
                loaded[node] = name
        return statement.changed(loaded.get) if loaded else statement

    def _load(self, access: Node) -> Node | None:
        buffers = self._all.buffers
        if not access.type.name or not all(map(self._is_known, access.children)):
            return None
        key: object = str(access)
        buffer, index = buffers.buffer_of(access), None
        if buffer:
            index = self._indices.of(access[1])
            key = buffer, index, access[1].type
            if not all(each and each.is_apart_from(index) for each in self._stored[buffer]):
                return None
        elif access.kind == "read":  # its text holds the function and the sampler
            words = tuple(part for part in access.parts if isinstance(part, str))
            key = words, access[0].label, access[1].type, self._indices.of_pixel(access[1])
        elif not buffers.never_changes(access):
            return None
        if key not in self._loads:
            stem = access[0].label if access[0].kind == "variable" else "value"
            name = variable(self._all.names.fresh(f"{stem}_ahead"), access.type)
            self._loads[key] = Load(name, access, buffer, index)
        return self._loads[key].name
