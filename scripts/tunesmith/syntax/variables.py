"""Variables that keep their values from one launch to the next, which OpenCL 2 allows."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from clang.cindex import CursorKind, StorageClass

from tunesmith.syntax.compiler import Compiler, Parsed, standard_of

_FUNCTION_SCOPE = StorageClass.NONE, StorageClass.REGISTER, StorageClass.AUTO


@cache
def has_program_variables(code: str, options: tuple[str, ...]) -> bool:
    """A text that does not parse counts as having some."""
    if standard_of(options).startswith("CL1"):
        return False
    with TemporaryDirectory() as scratch:
        compiler = Compiler(Path(scratch), is_timed=False)
        parsed = compiler.parse(code.encode().decode("latin-1"), options)
        return bool(parsed.errors) or any(_variables(parsed))


def _variables(parsed: Parsed) -> Iterator[str]:
    """Their names. Data that is `__constant` or `const` is no variable, and nor is a sampler."""
    for declaration in parsed.declarations:
        for cursor in declaration.cursor.walk_preorder():
            if cursor.kind != CursorKind.VAR_DECL:
                continue
            if declaration.is_function and cursor.storage_class in _FUNCTION_SCOPE:
                continue
            # A pointer's own qualifiers follow its last star.
            own = cursor.type.get_canonical().spelling.rpartition("*")[2]
            if not {"__constant", "const", "sampler_t"} & {*own.replace("[", " ").split()}:
                yield cursor.spelling
