"""Turn libclang's syntax tree of a kernel into ours.

What ours cannot hold exactly is noted as an obstacle and read roughly, which is enough for guesses.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from clang.cindex import TypeKind

from tunesmith.rewrites import tree
from tunesmith.rewrites.analyses.effects import has_effects, reads_memory
from tunesmith.rewrites.building import Names, block, indexed, number
from tunesmith.rewrites.built_ins import is_barrier, kind_of_call
from tunesmith.rewrites.clang_types import space_of, type_of
from tunesmith.rewrites.tree import Block, Declare, Helper, Node, NotRewritable, Variable, bare
from tunesmith.rewrites.value_types import Type
from tunesmith.syntax.lexing import WORD, mask

MAX_DEPTH = 160  # of its syntax tree, helpers included

_INTEGER = re.compile(r"(0|[1-9]\d*|0[xX][0-9a-fA-F]+)[uUlL]*")
_VERBATIM = {
    "CXX_UNARY_EXPR": tree.Sizeof,
    "INIT_LIST_EXPR": tree.Aggregate,
    "COMPOUND_LITERAL_EXPR": tree.Aggregate,
    "UNEXPOSED_EXPR": tree.Verbatim,
    "STRING_LITERAL": tree.Verbatim,
}
_CallKind = Literal["math", "read", "effect"]


@dataclass
class Program:
    """What the readers of a kernel and of its helpers have in common."""

    text: str
    kernel_start: int
    helpers: dict[str, tuple[_CallKind, Helper]] = field(default_factory=dict)
    has_references: bool = False  # of C++, through which a variable changes unseen


class TreeReader:
    """Reads one function."""

    def __init__(self, program: Program, at_file_scope: Iterable[str] = (), depth: int = 0) -> None:
        self._program, self._text, self._depth = program, program.text, depth
        self._names = Names(WORD.findall(self._text))
        self._variables: dict[int, Variable] = {}  # by where they are declared
        self._samplers: dict[str, Node] = {}  # among its parameters
        self._declared = set(at_file_scope)
        self.obstacles: list[str] = []

    def function(self, cursor: Any) -> tuple[tuple[Declare, ...], Block]:
        *_, body = cursor.get_children()
        if re.search(r"#pragma (?!(?:no)?unroll)", self._text[slice(*self._span(body))]):
            self.obstacles.append("it has a pragma in its body")
        self._declared -= {
            each.spelling for each in cursor.get_arguments()
        }  # they keep their names
        parameters = tuple(self._declarator(p, *self._span(p)) for p in cursor.get_arguments())
        names = (each.variable for each in parameters)
        self._samplers = {each.name: each for each in names if each.type.form == "sampler"}
        head = self._text[cursor.location.offset : self._span(body)[0]]
        if head.count("__attribute") > "".join(map(str, parameters)).count("__attribute"):
            self.obstacles.append("it has an attribute after a parameter")
        return parameters, self._block(body)

    def _span(self, cursor: Any) -> tuple[int, int]:
        """clang ends `(int2)(0)`, and all that ends with it, before its last bracket."""
        extent = cursor.extent
        start, end = extent.start.offset, extent.end.offset
        text = self._text[start:end]
        text = mask(text) if "'" in text or '"' in text else text
        return start, end + max(text.count("(") - text.count(")"), 0)

    def _block(self, cursor: Any) -> Block:
        inner = cursor.get_children() if cursor.kind.name == "COMPOUND_STMT" else [cursor]
        with self._deeper(2):
            return block([node for each in inner for node in self._statements(each)])

    @contextmanager
    def _deeper(self, levels: int) -> Iterator[None]:
        """Python's own limit would strike inside libclang, which then drops children unseen."""
        self._depth += levels
        if self._depth > MAX_DEPTH:
            raise NotRewritable("it is nested too deeply")
        yield
        self._depth -= levels

    def _statements(self, cursor: Any) -> list[Node]:
        kind, children = cursor.kind.name, list(cursor.get_children())
        match kind.removesuffix("_STMT"):
            case "COMPOUND":
                return [self._block(cursor)]
            case "DECL":
                return [*self._declarations(cursor, children)]
            case "IF" if children[0].kind.is_expression():
                return [tree.If(self._expression(children[0]), *map(self._block, children[1:]))]
            case "SWITCH":
                return [tree.Switch(self._expression(children[0]), self._block(children[-1]))]
            case "FOR":
                return [self._for(cursor, children)]
            case "WHILE":
                test = self._expression(children[0])
                return [tree.For(None, test, None, self._block(children[-1]))]
            case "DO":
                return [tree.Do(self._block(children[0]), self._expression(children[1]))]
            case "CASE" | "DEFAULT":
                label = self._text[self._span(cursor)[0] : self._span(children[-1])[0]]
                with self._deeper(1):
                    inner = self._statements(children[-1])
                return [tree.Label(label.partition("#")[0].strip()), *inner]
            case "RETURN" if children and children[0].type.kind == TypeKind.VOID:
                return [*self._statements(children[0]), tree.Jump("return")]
            case "RETURN" | "BREAK" | "CONTINUE" as word:
                return [tree.Jump(word.lower(), *map(self._expression, children))]
            case "NULL":
                return []
            case "UNEXPOSED" if len(children) == 1:  # a loop with a hint
                *rest, loop = self._statements(children[0]) or [block([])]
                hint = self._text[self._span(cursor)[0] : self._span(children[0])[0]].strip()
                if isinstance(loop, tree.LOOPS):
                    return [*rest, replace(loop, hint=hint)]
        if not cursor.kind.is_expression():
            self._note_unknown(cursor)
            return [self._block(each) for each in children]
        value = self._expression(cursor)
        waits = isinstance(value, tree.Call) and is_barrier(value.name)
        return [tree.Barrier(value) if waits else tree.Evaluate(value)]

    def _note_unknown(self, cursor: Any) -> None:
        self.obstacles.append(f"it uses `{self._text[slice(*self._span(cursor))][:40]}`")

    def _for(self, cursor: Any, children: list[Any]) -> Node:
        *given, body = children
        start = self._span(cursor)[0]
        clauses: dict[int, Node] = {}
        for each in given:  # libclang leaves out the missing ones
            place = self._text.count(";", start, self._span(each)[0])
            if each.kind.name != "DECL_STMT":
                clauses[place] = self._expression(each)
            elif len(declared := self._statements(each)) == 1:
                clauses[0] = declared[0]
            else:
                return block([*declared, self._for(cursor, children[1:])])
        return tree.For(clauses.get(0), clauses.get(1), clauses.get(2), self._block(body))

    def _declarations(self, cursor: Any, children: list[Any]) -> Iterator[Node]:
        start, end = self._span(cursor)
        text = self._text[start:end].rstrip(";")
        if len(children) == 2 and re.match(r"(?:struct|union) {", text):  # of a type without a name
            children = children[1:]
        own = [each for each in children if _is_private(each)]
        if not own:
            names = tuple(_shared(each) for each in children if each.kind.name == "VAR_DECL")
            yield tree.DeclareShared(text, names)
            return
        specifiers = self._text[start : own[0].location.offset]
        is_intricate = len(own) > 1 and ("(" in specifiers or "__attribute" in text)
        shared = ""
        for each in own:
            end = self._span(each)[1]
            yield self._declarator(each, start, end, shared)
            start, shared = self._text.find(",", end) + 1, specifiers.partition("*")[0].rstrip()
        is_intricate |= "=" not in text and "__attribute" in self._text[end : self._span(cursor)[1]]
        if is_intricate or len(own) < len(children):
            self.obstacles.append(f"it declares `{text[:40]}`")

    def _declarator(self, cursor: Any, start: int, end: int, specifiers: str = "") -> Declare:
        name, at = cursor.spelling, cursor.location.offset
        if not name:
            self.obstacles.append("one of its parameters has no name")
        self._program.has_references |= "REFERENCE" in cursor.type.get_canonical().kind.name
        unique = self._names.fresh(name) if name in self._declared else name
        self._declared.add(name)
        variable = self._variables[at] = Variable(unique, type=type_of(cursor))
        inner = [
            c for c in cursor.get_children() if c.kind.is_expression() and self._span(c)[0] > at
        ]
        rest = self._pieces(at + len(name), end, sorted(inner, key=self._span))
        value: Node | None
        match rest:
            case [*extents, str(mark), Node() as value] if mark.rstrip().endswith("="):
                rest = [*extents, *filter(None, [mark.rstrip()[:-1].rstrip()])]
            case _:
                value = None
        after = tree.Verbatim(tuple(rest)) if rest else None
        return Declare(specifiers + self._text[start:at], variable, after, value)

    def _pieces(self, start: int, end: int, children: Sequence[Any]) -> list[Node | str]:
        pieces: list[Node | str] = []
        for child in children:
            first, last = self._span(child)
            if not start <= first < last <= end:
                self.obstacles.append(f"`{self._text[first:end][:40]}` cannot be taken apart")
                continue
            with self._deeper(1):
                pieces += [self._text[start:first], self._expression(child)]
            start = last
        return [piece for piece in (*pieces, self._text[start:end]) if piece != ""]

    def _expression(self, cursor: Any) -> Node:
        (start, end), name, type = self._span(cursor), cursor.kind.name, type_of(cursor)
        text = self._text[start:end]
        if name == "DECL_REF_EXPR" and (declaration := cursor.referenced):
            if declaration.kind.name == "ENUM_CONSTANT_DECL":
                return tree.Verbatim((text,), type=type)
            return self._variables.get(declaration.location.offset) or _shared(declaration)
        if name == "INTEGER_LITERAL" and (digits := _INTEGER.fullmatch(text)):
            return tree.Number(int(digits[1], 0), text, type=type)
        children = [each for each in cursor.get_children() if each.kind.is_expression()]
        if name == "UNEXPOSED_EXPR" and [*map(self._span, children)] == [(start, end)]:
            inner = self._expression(children[0])
            is_converted = type.name and inner.type.name and type != inner.type
            return tree.Cast("", inner, type=type) if is_converted else inner
        if not children or text.isidentifier():  # a literal, or one of OpenCL's macros
            if name.endswith(("STMT", "StmtExpr")) or "{" in text.replace("{ }", "").strip("'"):
                self._note_unknown(cursor)
            return tree.Verbatim((text,), type=type)
        if name == "CALL_EXPR" and text.startswith(f"{cursor.spelling}(") and cursor.referenced:
            return self._call(cursor, children[1:], type)
        pieces = self._pieces(start, end, children)
        if operation := _operation(name, pieces, type):
            return operation
        if name not in _VERBATIM:
            self._note_unknown(cursor)
        return _VERBATIM.get(name, tree.Verbatim)(tuple(pieces), type=type)

    def _call(self, cursor: Any, given: list[Any], type: Type) -> Node:
        arguments: list[Node] = []
        for position, each in enumerate(given):
            if (kind := type_of(each)).form == "sampler":
                # In the place of a constant sampler's name, clang gives the text that defines it.
                text = _argument_text(self._text[slice(*self._span(cursor))], position)
                arguments.append(self._samplers.get(text) or tree.Verbatim((text,), type=kind))
            else:
                with self._deeper(1):
                    arguments.append(self._expression(each))
        if definition := cursor.referenced.get_definition():
            return tree.Call(
                cursor.spelling, tuple(arguments), *self._helper(definition), type=type
            )
        takes_memory = any(not each.type.size for each in arguments)
        effect = kind_of_call(cursor.spelling, takes_memory)
        return tree.Call(cursor.spelling, tuple(arguments), effect, type=type)

    def _helper(self, definition: Any) -> tuple[_CallKind, Helper]:
        known, key, (start, end) = (
            self._program.helpers,
            definition.get_usr(),
            self._span(definition),
        )
        if key not in known:
            # It stays so for a call of itself, and if it cannot be read. It may then do anything.
            known[key] = "effect", Helper((), block([]), frozenset(WORD.findall(self._text)), False)
            reader = TreeReader(self._program, depth=self._depth + 2)
            try:
                parameters, body = reader.function(definition)
            except NotRewritable:
                return known[key]
            words = frozenset(WORD.findall(self._text[start:end]))
            is_movable = not reader.obstacles and start < self._program.kernel_start
            kind: _CallKind = "read" if reads_memory(body) else "math"
            kind = "effect" if reader.obstacles or has_effects(body) else kind
            known[key] = kind, Helper(parameters, body, words, is_movable)
        return known[key]


def _is_private(declaration: Any) -> bool:
    if declaration.kind.name != "VAR_DECL" or type_of(declaration).form == "sampler":
        return False
    return space_of(declaration.type) == "private"


def _shared(declaration: Any) -> tree.Shared:
    return tree.Shared(declaration.spelling, space_of(declaration.type), type=type_of(declaration))


def _argument_text(call: str, position: int) -> str:
    depth, marks = 0, []
    for at, letter in enumerate(mask(call)):
        depth += letter in "([{"
        marks += [at] * (depth == 1 and letter in "(,)")
        depth -= letter in ")]}"
    return call[marks[position] + 1 : marks[position + 1]].strip()


def _operation(kind: str, pieces: list[Node | str], type: Type) -> Node | None:
    match kind, [each.strip() if isinstance(each, str) else each for each in pieces]:
        case "PAREN_EXPR", ["(", Node() as inner, ")"]:
            return tree.Brackets(inner, type=type)
        case "CSTYLE_CAST_EXPR", [str(spelling), Node() as operand]:
            return tree.Cast(spelling, operand, type=type)
        case "CSTYLE_CAST_EXPR", [str(spelling), Node() as operand, ")"] if spelling[-1] == "(":
            return tree.Cast(spelling[:-1], tree.Brackets(operand, type=operand.type), type=type)
        case "ARRAY_SUBSCRIPT_EXPR", [Node() as base, "[", Node() as index, "]"]:
            return None if index.type.element else indexed(base, index, type)
        case "CONDITIONAL_OPERATOR", [Node() as test, "?", Node() as then, ":", Node() as other]:
            return tree.Choice(test, then, other, type=type)
        case "BINARY_OPERATOR", [Node() as target, "=", Node() as value]:
            return tree.Assign(target, "=", value, type=type)
        case "BINARY_OPERATOR", [Node() as left, str(operator), Node() as right]:
            return tree.Binary(left, operator, right, type=type)
        case "COMPOUND_ASSIGNMENT_OPERATOR", [Node() as target, str(operator), Node() as value]:
            return tree.Reduce(target, operator, value, type=type)
        case "UNARY_OPERATOR", ["++" | "--" as marks, Node() as target]:
            return tree.Increment(target, f"{str(marks)[0]}=", number(1), True, type=type)
        case "UNARY_OPERATOR", [Node() as target, "++" | "--" as marks]:
            return tree.Increment(target, f"{str(marks)[0]}=", number(1), type=type)
        case "UNARY_OPERATOR", ["*", Node() as pointer]:
            return _dereference(pointer, type)
        case "UNARY_OPERATOR", ["&", Node() as place]:
            return tree.Address(place, type=type)
        case "UNARY_OPERATOR", [str(operator), Node() as operand]:
            return tree.Unary(operator, operand, type=type)
        case "MEMBER_REF_EXPR" | "UNEXPOSED_EXPR", [Node() as whole, str(name)] if name[:1] == ".":
            return tree.Member(whole, name[1:].strip(), type=type)
        case "MEMBER_REF_EXPR" | "UNEXPOSED_EXPR", [Node() as whole, str(name)] if name[:2] == "->":
            return tree.Dereference(whole, name[2:].strip(), type=type)
    return None


def _dereference(pointer: Node, type: Type) -> Node:
    match bare(pointer):
        case tree.Binary(Variable() as base, "+", index) if base.type.element:
            return indexed(base, bare(index), type)
    return tree.Dereference(pointer, type=type)
