"""Follow a kernel's values through its variables, pointers and helper functions, with libclang.

The order of statements is ignored, and a pointer stands for all that it points to.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from clang.cindex import TypeKind

from tunesmith.rewrites.expansion import expand
from tunesmith.rewrites.tree import NotRewritable
from tunesmith.syntax.compiler import Compiler, crash_recovery
from tunesmith.syntax.limits import RefusedError
from tunesmith.tuning.verification.dataflow import Dataflow, Operation, Site
from tunesmith.tuning.verification.probes import ROUNDING_FUNCTIONS

Cursor = Any
Variable = int  # its declaration's hash. A function stands for what it returns

_ID: Variable = -1
_REALS = {TypeKind.HALF: "half", TypeKind.FLOAT: "float", TypeKind.DOUBLE: "double"}
_ADDRESSES = (TypeKind.POINTER, TypeKind.CONSTANTARRAY, TypeKind.INCOMPLETEARRAY)
_LOOPS = ("FOR_STMT", "WHILE_STMT", "DO_STMT")
_BRANCHES = ("IF_STMT", "SWITCH_STMT", "CONDITIONAL_OPERATOR")
_STEP = re.compile(r"^(?:\+\+|--)|(?:\+\+|--)$")
_JUMPS = ("BREAK_STMT", "RETURN_STMT", "GOTO_STMT")
# The arguments of a built-in function that say where it reads or writes.
_PLACES = {
    r"vload\w*": slice(0, 1),
    r"vstore\w*|write_image\w+": slice(1, 2),
    r"read_image\w+": slice(1, None),
    r"async_work_group\w+": slice(2, None),
}


def read_dataflow(code: str, options: Sequence[str], kernels: Sequence[str]) -> Dataflow | None:
    """None if it cannot be parsed. Call it in a process that holds no driver."""
    compiler = _compiler()[0]
    try:
        with crash_recovery():
            try:
                text = expanded = expand(code, options, compiler).text
            except NotRewritable:
                given = re.findall(r"(?:^| )-D ?(\w+)(?:=(\S*))?", " ".join(options))
                defines = "".join(f"#define {name} {value or 1}\n" for name, value in given)
                text, expanded = (defines + code).encode().decode("latin-1"), ""
            parsed = compiler.parse(text, options)
        entries = [d.cursor for d in parsed.declarations if d.is_kernel and {*kernels} & {*d.names}]
        if parsed.errors or not entries:
            return None
        return _Reader(text, entries).dataflow(expanded)
    except (RefusedError, RecursionError):
        return None


@cache
def _compiler() -> tuple[Compiler, TemporaryDirectory[str]]:
    scratch = TemporaryDirectory(prefix="tunesmith-", ignore_cleanup_errors=True)
    return Compiler(Path(scratch.name)), scratch


class _Reader:
    def __init__(self, text: str, entries: Sequence[Cursor]) -> None:
        self._text = text
        self._sources: defaultdict[Variable, set[Variable]] = defaultdict(set)
        self._indices, self._bounds = set[Variable](), set[Variable]()
        self._conditions: list[set[Variable]] = []
        self._sites: dict[Site, None] = {}
        self._jumps = 0
        self._changes: list[set[Variable]] = []  # of each assignment, as are `_exits` of each jump
        self._exits: list[set[Variable]] = []
        self._loops: list[tuple[list[set[Variable]], set[Variable]]] = []  # counters, and all
        self._read: set[tuple[Variable, bool]] = set()  # functions, and whether a loop calls them
        self._arguments = [each for entry in entries for each in entry.get_arguments()]
        for entry in entries:
            self._function(entry, in_loop=bool(re.search(r"\bgoto\b", text)))

    def dataflow(self, text: str) -> Dataflow:
        buffers = {_variable(a): a.spelling for a in self._arguments if _is_memory(a)}
        scalars = {_variable(a): a.spelling for a in self._arguments if not _is_memory(a)}
        bounds = self._behind(self._bounds)
        looping = bounds if "goto" in self._text else self._without_a_counter(buffers.keys())
        steering = self._behind(self._indices) | looping
        conditions = map(self._behind, {*map(frozenset, self._conditions)})
        guards = set[Variable]().union(*(each for each in conditions if _ID in each))
        return Dataflow(
            steering=tuple(sorted({buffers[each] for each in steering & buffers.keys()})),
            looping=tuple(sorted({buffers[each] for each in looping & buffers.keys()})),
            bounds=frozenset(scalars[each] for each in bounds & scalars.keys()),
            guards=frozenset(scalars[each] for each in guards & scalars.keys()),
            loops_follow_data=bool(bounds & buffers.keys()),
            sites=tuple(self._sites),
            text=text,
        )

    def _without_a_counter(self, buffers: Set[Variable]) -> set[Variable]:
        """What ends the loops that no counter ends, as one does the inner loop of a sort."""
        return self._behind(
            variable
            for counters, deciding in self._loops
            if all(self._behind(each) & buffers for each in counters)
            for variable in deciding
        )

    def _behind(self, variables: Iterable[Variable]) -> set[Variable]:
        found, waiting = set[Variable](), [*variables]
        while waiting:
            if (each := waiting.pop()) not in found:
                found.add(each)
                waiting += self._sources[each]
        return found

    def _function(self, definition: Cursor, in_loop: bool) -> None:
        if (key := (_variable(definition), in_loop)) not in self._read:
            self._read.add(key)
            jumps, body = self._jumps, [*definition.get_children()][-1]
            self._visit(body, key[0], in_loop)
            self._jumps = jumps

    def _visit(self, node: Cursor, function: Variable, in_loop: bool) -> set[Variable]:
        """The variables that an expression's value comes from."""
        kind, children, jumps = node.kind.name, [*node.get_children()], self._jumps
        if kind == "DECL_REF_EXPR":
            return {_variable(node.referenced)} if node.referenced else set()
        if kind == "CXX_UNARY_EXPR":  # `sizeof`
            return set()
        if kind == "CALL_EXPR":
            return self._call(node, function, in_loop)
        changes, exits = len(self._changes), len(self._exits)
        parts = [self._visit(each, function, in_loop or kind in _LOOPS) for each in children]
        everything = set[Variable]().union(*parts)
        if kind in _LOOPS:
            heads = slice(1, None) if kind == "DO_STMT" else slice(-1)
            self._bounds.update(*parts[heads])
            changed = set[Variable]().union(*self._changes[changes:])
            tests = [
                self._visit(it, function, True) for h in children[heads] for it in _orderings(h)
            ]
            deciding = set[Variable]().union(*parts[heads], *self._exits[exits:])
            self._loops.append(([each for each in tests if each & changed], deciding))
        elif kind == "UNARY_OPERATOR" and _STEP.search(
            self._text[node.extent.start.offset : node.extent.end.offset]
        ):
            self._changes.append(everything)
        elif kind in _BRANCHES:
            self._conditions.append(parts[0])
            if in_loop and kind != "SWITCH_STMT" and self._jumps > jumps:
                self._bounds |= parts[0]
                self._exits.append(parts[0])
        elif kind in _JUMPS:
            self._jumps += 1
            self._sources[function] |= everything
        elif kind == "VAR_DECL":
            self._assign({_variable(node)}, everything, _is_memory(node))
        elif kind == "ARRAY_SUBSCRIPT_EXPR":
            return self._offset(children, parts)
        elif kind in ("BINARY_OPERATOR", "COMPOUND_ASSIGNMENT_OPERATOR"):
            self._note_arithmetic(node, children, parts, in_loop)
            if node.spelling == "=" or kind == "COMPOUND_ASSIGNMENT_OPERATOR":
                self._assign(parts[0], parts[1], _is_memory(children[1]))
                self._changes.append(parts[0])
            if _is_memory(node):
                return self._offset(children, parts)
        return everything

    def _offset(self, children: Sequence[Cursor], parts: Sequence[set[Variable]]) -> set[Variable]:
        """An address, from a pointer and an index in either order. A vector may be indexed too."""
        pointers = [_is_memory(each) for each in children]
        found: set[Variable] = set()
        for is_base, part in zip(pointers if any(pointers) else (True, False), parts, strict=True):
            (found if is_base else self._indices).update(part)
        return found

    def _call(self, node: Cursor, function: Variable, in_loop: bool) -> set[Variable]:
        arguments, name = [*node.get_arguments()], node.spelling
        parts = [self._visit(each, function, in_loop) for each in arguments]
        if definition := node.referenced and node.referenced.get_definition():
            for parameter, part in zip(definition.get_arguments(), parts, strict=False):
                self._assign({_variable(parameter)}, part, _is_memory(parameter))
            self._function(definition, in_loop)
            return {_variable(definition)}
        if name.startswith("get_"):
            return {_ID} if name.endswith("_id") else set()
        real = next(filter(None, map(_real_type, arguments)), "")
        if real and name in ROUNDING_FUNCTIONS:
            self._note(name, real, node)
        for pattern, places in _PLACES.items():
            if re.fullmatch(pattern, name):
                self._indices.update(*parts[places])
                parts[places] = [set() for _ in parts[places]]
        everything = set[Variable]().union(*parts)
        for argument, part in zip(arguments, parts, strict=True):
            if _is_memory(argument):  # it may be written
                self._assign(part, everything, False)
        return everything

    def _assign(self, targets: set[Variable], sources: set[Variable], is_address: bool) -> None:
        for target in targets:
            self._sources[target] |= sources
        for source in sources if is_address else ():  # what is stored through one, the other holds
            self._sources[source] |= targets

    def _note_arithmetic(
        self, node: Cursor, children: Sequence[Cursor], parts: list[set[Variable]], in_loop: bool
    ) -> None:
        if not (real := _real_type(node)):
            return
        operator = node.spelling
        if operator in ("+", "-", "*", "/"):
            self._note("division" if operator == "/" else "arithmetic", real, node)
        elif operator in ("+=", "-=", "*=", "/="):
            self._note("division" if operator == "/=" else "arithmetic", real, children[1])
        is_update = operator in ("+=", "-=", "*=", "/=")
        if in_loop and (is_update or (operator == "=" and parts[0] & self._behind(parts[1]))):
            self._note("sum", real, children[1])

    def _note(self, name: str, real: str, value: Cursor) -> None:
        """clang ends `(float2)(0)`, and all that ends with it, before its last bracket."""
        start, end = value.extent.start.offset, value.extent.end.offset
        while self._text.count("(", start, end) > self._text.count(")", start, end):
            end = self._text.find(")", end) + 1 or start
        self._sites[Site(Operation(name, real), start, end)] = None


def _orderings(condition: Cursor) -> Iterator[Cursor]:
    """The comparisons such as `i < n` that `&&` joins in it. Any one of them can end a loop."""
    operator = condition.spelling if condition.kind.name == "BINARY_OPERATOR" else ""
    if operator in ("<", "<=", ">", ">="):
        yield condition
    elif operator == "&&" or condition.kind.name in ("PAREN_EXPR", "UNEXPOSED_EXPR"):
        for each in condition.get_children():
            yield from _orderings(each)


def _variable(declaration: Cursor) -> Variable:
    return int(declaration.hash)


def _is_memory(cursor: Cursor) -> bool:
    canonical = cursor.type.get_canonical()
    return canonical.kind in _ADDRESSES or canonical.kind.name.startswith("OCLIMAGE")


def _real_type(cursor: Cursor) -> str:
    """Empty for any other."""
    canonical, lanes = cursor.type.get_canonical(), ""
    if canonical.kind == TypeKind.EXTVECTOR:
        canonical, lanes = canonical.element_type, str(canonical.element_count).replace("3", "4")
    return _REALS[canonical.kind] + lanes if canonical.kind in _REALS else ""
