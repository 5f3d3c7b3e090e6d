"""Find a kernel in its program, with the program's macros expanded, and read it."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from tunesmith.rewrites.expansion import expand
from tunesmith.rewrites.reading import TreeReader
from tunesmith.rewrites.tree import (
    Function,
    NotRewritable,
)
from tunesmith.rewrites.unset_lanes import partly_unset
from tunesmith.specs.signature import SCALAR_TYPES
from tunesmith.syntax.compiler import Compiler, crash_recovery
from tunesmith.syntax.lexing import WORD
from tunesmith.syntax.limits import RefusedError

MAX_KERNEL_CHARACTERS = 100_000  # with its macros expanded

_GLOBAL = 1  # clang's address space
_UNREADABLE = re.compile(r"\b(?:printf|(?:__)?(?:asm|typeof)(?:__)?|__auto_type|enqueue_kernel)\b")


def read_kernel(code: str, options: Sequence[str], name: str) -> Function:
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
    if found := _UNREADABLE.search(expansion.text):
        raise NotRewritable(f"it uses `{found[0]}`")
    prelude = _reinterpretations(expansion.text)
    text = prelude + expansion.text
    parsed = compiler.parse(text, options)
    if parsed.errors:
        raise NotRewritable(f"it does not compile here: {parsed.errors[0].message}")
    for each in parsed.declarations:
        if each.cursor.kind.name == "VAR_DECL" and each.cursor.type.get_address_space() == _GLOBAL:
            raise NotRewritable("its program has variables in global memory")
    kernel = next(
        (each for each in parsed.declarations if each.is_kernel and name in each.names), None
    )
    if not kernel or kernel.end - kernel.start > MAX_KERNEL_CHARACTERS:
        raise NotRewritable("it is too long" if kernel else "it is not defined here")
    # An attribute may stand before the extent, on the same line.
    start = text.rfind("\n", 0, kernel.start) + 1
    before, after = text[len(prelude) : start], text[kernel.end :]
    if re.search(rf"\b{name}\s*\(", before + after):
        raise NotRewritable("it is declared twice, or called")
    reader = TreeReader(text, (name for each in parsed.declarations for name in each.names))
    parameters, body = reader.function(kernel.cursor)
    for vector in filter(None, map(partly_unset, reader.bodies)):
        raise NotRewritable(f"it uses lanes of `{vector}` that are never set")
    return Function(
        before=before,
        head=text[start : kernel.cursor.location.offset + len(name)],
        parameters=parameters,
        body=body,
        after=after + expansion.checks,
        words=frozenset(WORD.findall(expansion.text)) | body.variables,
        helper_words=frozenset(WORD.findall(before + after)),
    )


def _reinterpretations(text: str) -> str:
    """`as_float` and its like as functions, since inside a macro no node has its own text."""
    lanes = ("", "2", "3", "4", "8", "16")
    types = [scalar + count for scalar, count in product(SCALAR_TYPES, lanes)]
    lines = ["#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"]
    for target in {*re.findall(r"\bas_(\w+)", text)} & {*types}:
        lines.append(f"#undef as_{target}\n")
        lines += [f"{target} __attribute__((overloadable)) as_{target}({t});\n" for t in types]
    return "".join(lines)
