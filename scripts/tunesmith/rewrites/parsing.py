"""Find a kernel in its program, with the program's macros expanded, and read it."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from tunesmith.rewrites.clang_types import space_of
from tunesmith.rewrites.expansion import expand
from tunesmith.rewrites.reading import Program, TreeReader
from tunesmith.rewrites.tree import Function, NotRewritable
from tunesmith.specs.signature import SCALAR_TYPES
from tunesmith.syntax.compiler import Compiler, Declaration, crash_recovery
from tunesmith.syntax.lexing import WORD
from tunesmith.syntax.limits import RefusedError

MAX_KERNEL_CHARACTERS = 100_000  # with its macros expanded

_UNREADABLE = {
    *("printf", "enqueue_kernel", "__auto_type"),
    *("asm", "__asm", "__asm__", "typeof", "__typeof", "__typeof__"),
}


def read_kernel(code: str, options: Sequence[str], name: str) -> Function:
    """All of libclang's work. Raises `NotRewritable` if not even a rough tree can be made."""
    try:
        with crash_recovery():
            return _read(code, options, name)
    except RefusedError as error:
        raise NotRewritable(str(error)) from None


@cache
def _compiler() -> tuple[Compiler, TemporaryDirectory[str]]:
    scratch = TemporaryDirectory(prefix="tunesmith-", ignore_cleanup_errors=True)
    return Compiler(Path(scratch.name)), scratch


def _read(code: str, options: Sequence[str], name: str) -> Function:
    compiler, options = _compiler()[0], [word for each in options for word in each.split()]
    expansion = expand(code, options, compiler)
    words = frozenset(WORD.findall(expansion.text))
    prelude = _reinterpretations(words)
    text = prelude + expansion.text
    parsed = compiler.parse(text, options)
    if parsed.errors:
        raise NotRewritable(f"it does not compile here: {parsed.errors[0].message}")
    kernel = next(
        (each for each in parsed.declarations if each.is_kernel and name in each.names), None
    )
    if not kernel or kernel.end - kernel.start > MAX_KERNEL_CHARACTERS:
        raise NotRewritable("it is too long" if kernel else "it is not defined here")
    # An attribute may stand before the extent, on the same line.
    start = text.rfind("\n", 0, kernel.start) + 1
    before, after = text[len(prelude) : start], text[kernel.end :]
    program = Program(text, kernel.start)
    reader = TreeReader(program, (name for each in parsed.declarations for name in each.names))
    parameters, body = reader.function(kernel.cursor)
    obstacles = [
        *expansion.obstacles,
        *(f"it uses `{word}`" for word in sorted(words & _UNREADABLE)),
        *["it uses references"] * program.has_references,
        *["its program has variables in global memory"] * any(map(_is_global, parsed.declarations)),
        *["it is declared twice, or called"] * bool(re.search(rf"\b{name}\(", before + after)),
        *reader.obstacles,
    ]
    return Function(
        before=before,
        head=text[start : kernel.cursor.location.offset + len(name)],
        parameters=parameters,
        body=body,
        after=after + expansion.checks,
        words=words,
        skipped_words=expansion.skipped_words,
        obstacle=next(iter(obstacles), ""),
    )


def _is_global(declaration: Declaration) -> bool:
    cursor = declaration.cursor
    return bool(cursor.kind.name == "VAR_DECL" and space_of(cursor.type) == "global")


def _reinterpretations(words: frozenset[str]) -> str:
    """`as_float` and its like as functions, since inside a macro no node has its own text."""
    lanes = ("", "2", "3", "4", "8", "16")
    types = [scalar + count for scalar, count in product(SCALAR_TYPES, lanes)]
    lines = ["#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"]
    for target in (each for each in types if f"as_{each}" in words):
        lines.append(f"#undef as_{target}\n")
        lines += [f"{target} __attribute__((overloadable)) as_{target}({t});\n" for t in types]
    return "".join(lines)
