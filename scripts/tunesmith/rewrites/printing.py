"""A kernel's tree as the text of a program."""

from collections.abc import Iterator

from tunesmith.rewrites.layout import INDENT
from tunesmith.rewrites.tree import Block, Do, For, Function, If, Node, Switch


def program_text(kernel: Function) -> str:
    parameters = f",\n{INDENT}".join(map(str, kernel.parameters))
    lines = [f"{kernel.head}(\n{INDENT}{parameters})", *_lines(kernel.body)]
    return kernel.before + "\n".join(lines) + kernel.after


def _lines(node: Node, opening: str = "") -> Iterator[str]:
    if isinstance(node, For | Do) and node.hint:
        yield node.hint
    match node:
        case Block(statements):
            yield opening + "{"
            yield from (INDENT + line for each in statements for line in _lines(each))
            yield "}"
        case If(test, then, otherwise):
            yield from _lines(then, f"if ({test}) ")
            yield from _lines(otherwise, "else ") if otherwise else ()
        case Switch(test, body):
            yield from _lines(body, f"switch ({test}) ")
        case For(start, test, advance, body):
            yield from _lines(body, f"for ({start or ''}; {test or ''}; {advance or ''}) ")
        case Do(body, test):
            yield from _lines(body, "do ")
            yield f"while ({test});"
        case _:
            yield f"{node};"
