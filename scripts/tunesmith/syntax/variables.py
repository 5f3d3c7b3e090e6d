"""Variables that keep their values from one launch to the next, which OpenCL 2 allows."""

from collections.abc import Iterator

from clang.cindex import CursorKind, StorageClass

from tunesmith.syntax.compiler import Parsed

_FUNCTION_SCOPE = StorageClass.NONE, StorageClass.REGISTER, StorageClass.AUTO


def lasting_variables(parsed: Parsed) -> Iterator[str]:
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
