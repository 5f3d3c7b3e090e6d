"""Turn libclang's syntax tree of a kernel into ours. What ours cannot hold is refused."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from clang.cindex import TypeKind

from tunesmith.rewrites.effects import has_effects
from tunesmith.rewrites.tree import (
    NOTHING,
    Names,
    Node,
    NotRewritable,
    Type,
    block,
    evaluate,
    jump,
    variable,
)
from tunesmith.specs.signature import SCALAR_TYPES
from tunesmith.syntax.lexing import WORD, mask

MAX_DEPTH = 160  # of its syntax tree, helpers included

_PRIVATE = 4  # clang's address space
_SAMPLER = TypeKind.OCLSAMPLER
_SCALARS = {"CHAR_S": "char", "SCHAR": "char", "CHAR_U": "uchar"} | {
    name.upper(): name for name in (*SCALAR_TYPES, "bool")
}
_KINDS = {
    "ARRAY_SUBSCRIPT_EXPR": "element",
    "PAREN_EXPR": "brackets",
    "CSTYLE_CAST_EXPR": "cast",
    "CONDITIONAL_OPERATOR": "choice",
    "CXX_UNARY_EXPR": "sizeof",
    "COMPOUND_ASSIGNMENT_OPERATOR": "assign",
    "BINARY_OPERATOR": "binary",
    "UNARY_OPERATOR": "unary",
    "MEMBER_REF_EXPR": "member",
    "UNEXPOSED_EXPR": "other",
    "INIT_LIST_EXPR": "list",
    "COMPOUND_LITERAL_EXPR": "list",
    "STRING_LITERAL": "other",
}
_OPERATORS = {
    ("binary", "="): "assign",
    ("unary", "++"): "assign",
    ("unary", "--"): "assign",
    ("unary", "*"): "dereference",
    ("unary", "&"): "address",
}
_READS = re.compile(r"vload\w*|read_image\w+|get_image_\w+")
_EFFECTS = re.compile(r"__\w+|\w*(?:barrier|fence|_group_(?!id\b)|_image|_pipe|clock)\w*")


def _type_of(cursor: Any) -> Type:
    whole = cursor.type.get_canonical()
    kind, lanes = whole.kind, ""
    if kind == TypeKind.POINTER:
        return Type("pointer")
    if kind in (TypeKind.CONSTANTARRAY, TypeKind.INCOMPLETEARRAY):
        return Type("array")
    if kind == TypeKind.EXTVECTOR:
        kind, lanes = whole.element_type.kind, str(whole.element_count)
    if not (scalar := _SCALARS.get(kind.name)):
        return Type()
    name = "" if whole.is_volatile_qualified() else scalar + lanes
    is_real = scalar in ("half", "float", "double")
    return Type("real" if is_real else "integer", name, whole.get_size(), bool(lanes))


def _is_private(declaration: Any) -> bool:
    if declaration.kind.name != "VAR_DECL" or declaration.type.get_canonical().kind == _SAMPLER:
        return False
    return bool(declaration.type.get_address_space() == _PRIVATE)


class TreeReader:
    def __init__(self, text: str, at_file_scope: Iterable[str] = (), depth: int = 0) -> None:
        self._text, self._depth = text, depth
        self._names = Names(WORD.findall(text))
        self._variables: dict[int, Node] = {}  # by where they are declared
        self._declared = set(at_file_scope)
        self._helper_kinds: dict[str, str] = {}
        self.bodies: list[Node] = []  # of all that was read, helpers included

    def function(self, cursor: Any) -> tuple[tuple[Node, ...], Node]:
        *_, body = cursor.get_children()
        if re.search(r"#pragma (?!(?:no)?unroll)", self._text[slice(*self._span(body))]):
            raise NotRewritable("it has a pragma in its body")
        parameters = tuple(self._declarator(p, *self._span(p)) for p in cursor.get_arguments())
        head = self._text[cursor.location.offset : self._span(body)[0]]
        if head.count("__attribute") > "".join(map(str, parameters)).count("__attribute"):
            raise NotRewritable("it has an attribute after a parameter")
        self.bodies.append(self._block(body))
        return parameters, self.bodies[-1]

    def _span(self, cursor: Any) -> tuple[int, int]:
        """clang ends `(int2)(0)`, and all that ends with it, before its last bracket."""
        extent = cursor.extent
        start, end = extent.start.offset, extent.end.offset
        text = self._text[start:end]
        text = mask(text) if "'" in text or '"' in text else text
        return start, end + max(text.count("(") - text.count(")"), 0)

    def _block(self, cursor: Any) -> Node:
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
            case "IF" | "SWITCH" as word:
                parts = [self._expression(children[0]), *map(self._block, children[1:])]
                return [Node(word.lower(), parts)]
            case "FOR":
                return [self._for(cursor, children)]
            case "WHILE":
                test = self._expression(children[0])
                return [Node("for", [NOTHING, test, NOTHING, self._block(children[1])])]
            case "DO":
                return [Node("do", [self._block(children[0]), self._expression(children[1])])]
            case "CASE" | "DEFAULT":
                label = self._text[self._span(cursor)[0] : self._span(children[-1])[0]].partition(
                    "#"
                )[0]
                with self._deeper(1):
                    return [Node("label", [label.strip()]), *self._statements(children[-1])]
            case "RETURN" | "BREAK" | "CONTINUE" as word:
                return [
                    *(evaluate(self._expression(each)) for each in children),
                    jump(word.lower()),
                ]
            case "NULL":
                return []
            case "UNEXPOSED" if len(children) == 1:  # a loop with a hint
                *rest, loop = self._statements(children[0])
                hint = self._text[self._span(cursor)[0] : self._span(children[0])[0]].strip()
                if loop.kind in ("for", "do"):
                    return [*rest, Node(loop.kind, loop.parts, hint)]
        return [evaluate(self._expression(cursor))]

    def _for(self, cursor: Any, children: list[Any]) -> Node:
        *given, body = children
        start, clauses = self._span(cursor)[0], [NOTHING] * 3
        for each in given:  # libclang leaves out the missing ones
            place = self._text.count(";", start, self._span(each)[0])
            if each.kind.name != "DECL_STMT":
                clauses[place] = self._expression(each)
            elif len(declared := self._statements(each)) == 1:
                clauses[0] = declared[0]
            else:
                return block([*declared, self._for(cursor, children[1:])])
        return Node("for", [*clauses, self._block(body)])

    def _declarations(self, cursor: Any, children: list[Any]) -> Iterator[Node]:
        start, end = self._span(cursor)
        text = self._text[start:end].rstrip(";")
        if len(children) == 2 and re.match(r"(?:struct|union) {", text):  # of a type without a name
            children = children[1:]
        own = [*map(_is_private, children)]
        if not any(own):
            yield Node("fixed", [text])
            return
        specifiers = self._text[start : children[0].location.offset]
        if not all(own) or (len(children) > 1 and ("(" in specifiers or "__attribute" in text)):
            raise NotRewritable(f"it declares `{text[:40]}`")
        shared = ""
        for each in children:
            end = self._span(each)[1]
            yield self._declarator(each, start, end, shared)
            start, shared = self._text.find(",", end) + 1, specifiers.partition("*")[0].rstrip()
        if "=" not in text and "__attribute" in self._text[end : self._span(cursor)[1]]:
            raise NotRewritable(f"it declares `{text[:40]}`")

    def _declarator(self, cursor: Any, start: int, end: int, specifiers: str = "") -> Node:
        """Its first child is the name, and its last the initial value, if its label is `=`."""
        name, at = cursor.spelling, cursor.location.offset
        if not name:
            raise NotRewritable("one of its parameters has no name")
        unique = self._names.fresh(name) if name in self._declared else name
        self._declared.add(name)
        self._variables[at] = variable(unique, _type_of(cursor))
        inner = [
            c for c in cursor.get_children() if c.kind.is_expression() and self._span(c)[0] > at
        ]
        rest = self._parts(at + len(name), end, sorted(inner, key=self._span))
        has_value = len(rest) > 1 and str(rest[-2]).rstrip().endswith("=")
        prefix = specifiers + self._text[start:at]
        return Node("declare", [prefix, self._variables[at], *rest], "=" * has_value)

    def _parts(self, start: int, end: int, children: Sequence[Any]) -> list[Node | str]:
        parts: list[Node | str] = []
        for child in children:
            first, last = self._span(child)
            if not start <= first < last <= end:
                raise NotRewritable(f"`{self._text[first:end][:40]}` cannot be taken apart")
            with self._deeper(1):
                parts += [self._text[start:first], self._expression(child)]
            start = last
        return [part for part in (*parts, self._text[start:end]) if part != ""]

    def _expression(self, cursor: Any) -> Node:
        (start, end), name, type = self._span(cursor), cursor.kind.name, _type_of(cursor)
        text = self._text[start:end]
        if name == "DECL_REF_EXPR":
            declaration = cursor.referenced
            kind = "other" if declaration.kind.name == "ENUM_CONSTANT_DECL" else "memory"
            return self._variables.get(declaration.location.offset) or Node(
                kind, [text], text, type
            )
        if name == "INTEGER_LITERAL" and (digits := re.fullmatch(r"(0|[1-9]\d*)[uUlL]*", text)):
            return Node("number", [text], digits[1], type)
        children = [each for each in cursor.get_children() if each.kind.is_expression()]
        if (
            name == "UNEXPOSED_EXPR"
            and len(children) == 1
            and self._span(children[0]) == (start, end)
        ):
            inner = self._expression(children[0])
            is_converted = type.name and inner.type.name and type != inner.type
            return Node("cast", [inner], "implicit", type) if is_converted else inner
        if not children or text.isidentifier():  # a literal, or one of OpenCL's macros
            if name.endswith(("STMT", "StmtExpr")) or "{" in text.replace("{ }", "").strip("'"):
                raise NotRewritable(f"it uses `{text[:40]}`")
            return Node("other", [text], type=type)
        if name == "CALL_EXPR":
            # In the place of a constant sampler's name, clang gives the text that defines it.
            arguments = [
                each for each in children[1:] if each.type.get_canonical().kind != _SAMPLER
            ]
            parts = self._parts(start, end, arguments)
            return Node(self._call_kind(cursor, parts), parts, cursor.spelling, type)
        if name not in _KINDS:
            raise NotRewritable(f"it uses `{text[:40]}`")
        return _operation(_KINDS[name], self._parts(start, end, children), type)

    def _call_kind(self, cursor: Any, parts: list[Node | str]) -> str:
        name, definition = cursor.spelling, cursor.referenced.get_definition()
        takes_memory = any(isinstance(each, Node) and not each.type.size for each in parts)
        if not definition:
            if _READS.fullmatch(name):
                return "read"
            return "effect" if takes_memory or _EFFECTS.fullmatch(name) else "math"
        key = definition.get_usr()
        if key not in self._helper_kinds:
            self._helper_kinds[key] = "effect"
            helper = TreeReader(self._text, depth=self._depth + 2)
            helper._helper_kinds, helper.bodies = self._helper_kinds, self.bodies
            try:
                if not has_effects(helper.function(definition)[1]):
                    self._helper_kinds[key] = "read"
            except NotRewritable:
                pass  # so it may do anything
        return self._helper_kinds[key]


def _operation(kind: str, parts: list[Node | str], type: Type) -> Node:
    marks = "".join(part for part in parts if isinstance(part, str)).strip()
    if kind in ("other", "member") and isinstance(parts[0], Node) and marks[:1] in (".", "-"):
        kind = "member" if marks[0] == "." else "dereference"
    node = Node(_OPERATORS.get((kind, marks), kind), parts, marks, type)
    if kind == "element" and node[1].type.form in ("pointer", "array"):
        raise NotRewritable(f"it has an index before its array, in `{node}`")
    return node
