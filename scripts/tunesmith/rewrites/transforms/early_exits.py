"""Turn `if (c) return; rest` into `if (c) {} else { rest }`, and the same for `continue`."""

from collections.abc import Callable, Sequence

from tunesmith.rewrites.analyses.effects import has_escaping_jump
from tunesmith.rewrites.building import block
from tunesmith.rewrites.tree import Block, If, Jump, Node


def without_exits(
    statements: Sequence[Node], word: str, instead: Callable[[Jump], list[Node]] = lambda _: []
) -> list[Node] | None:
    """None if another jump leaves them, or if a statement would have to be repeated."""
    at = next((at for at, each in enumerate(statements) if has_escaping_jump(each)), None)
    if at is None:
        return [*statements]
    before, rest = statements[:at], statements[at + 1 :]
    match statements[at]:
        case Jump() as jump if jump.word == word:
            return [*before, *instead(jump)]
        case Block(inner):  # each variable has a name of its own
            return without_exits([*before, *inner, *rest], word, instead)
        case If(test, then, otherwise):
            branches = then.statements, otherwise.statements if otherwise else ()
            if rest and not any(map(_always_jumps, branches)):
                return None
            first, second = (
                without_exits([*each, *(() if _always_jumps(each) else rest)], word, instead)
                for each in branches
            )
            if first is not None and second is not None:
                return [*before, If(test, block(first), block(second) if second else None)]
    return None


def _always_jumps(statements: Sequence[Node]) -> bool:
    def jumps(node: Node) -> bool:
        match node:
            case Block(inner):
                return _always_jumps(inner)
            case If(_, then, Block() as otherwise):
                return jumps(then) and jumps(otherwise)
        return isinstance(node, Jump)

    return any(map(jumps, statements))
