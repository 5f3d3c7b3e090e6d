"""The data files that a user's Python code names, found without running it."""

import ast
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

_WRITING_FUNCTIONS = re.compile(r"save\w*|imwrite|tofile|to_\w+")  # to their first argument
_WRITING_METHODS = ("write_text", "write_bytes", "touch")  # to their own object
_LISTINGS = {"iterdir", "listdir", "scandir"}
_PLACEHOLDER = re.compile(r"\{[^{}]*\}|%[\d.]*[a-z]")


def data_files(module: Path, nodes: list[ast.AST]) -> list[Path]:
    """Those that a string of the module names, from its folder or from the working directory."""
    written = _only_written(nodes)
    texts = {text for node in nodes if node not in written and (text := _text_of(node))}
    names = {t for t in texts if t.isprintable() and t.strip("*/")}
    names |= {module.stem + name for name in names if re.fullmatch(r"\.\w+", name)}
    bases, folders = {module.parent, Path()}, set[Path]()
    for _ in range(2):  # as in `HERE / "data" / "small" / "x.txt"`
        folders |= {base / name for base in bases | folders for name in names}
        folders = {folder for folder in folders if _exists(folder.is_dir)}
    found = {file for folder in bases | folders for name in names for file in _named(folder, name)}
    if any(getattr(node, "attr", None) in _LISTINGS for node in nodes):
        found |= {file for folder in folders for file in folder.iterdir()}
    return sorted({Path(os.path.relpath(file)) for file in found if _exists(file.is_file)})


def _exists(test: Callable[[], bool]) -> bool:
    with suppress(OSError):  # a string that is too long for a name, or a folder closed to us
        return test()
    return False


def _named(folder: Path, name: str) -> Iterator[Path]:
    yield folder / name
    # Without a suffix, a pattern is more likely a message, and would match all sorts.
    if "*" in name and re.search(r"\.[A-Za-z]\w*$", name):
        place = folder / name
        with suppress(ValueError, OSError):  # no pattern after all
            yield from Path(place.anchor).glob(str(place.relative_to(place.anchor)))


def _text_of(node: ast.AST) -> str | None:
    """With `*` for each part that is filled in at run time."""
    match node:
        case ast.Constant(value=str(text)):
            return _PLACEHOLDER.sub("*", text)
        case ast.JoinedStr(values=parts):
            return re.sub(r"\*+", "*", "".join(_text_of(part) or "*" for part in parts))
        case ast.BinOp(op=ast.Add(), left=left, right=right):
            return re.sub(r"\*+", "*", (_text_of(left) or "*") + (_text_of(right) or "*"))
    return None


def _only_written(nodes: list[ast.AST]) -> set[ast.AST]:
    """What names a log or a dump, which would make every run look like a change."""
    targets = (_target_written(node) for node in nodes if isinstance(node, ast.Call))
    written = {part for target in targets if target for part in ast.walk(target)}
    uses = [node for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)]
    names = {use.id for use in uses if use in written} - {u.id for u in uses if u not in written}
    for node in nodes:
        if isinstance(node, ast.Assign) and getattr(node.targets[0], "id", None) in names:
            written.update(ast.walk(node.value))
    return written


def _target_written(call: ast.Call) -> ast.AST | None:
    name = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
    owner, first = getattr(call.func, "value", None), call.args[0] if call.args else None
    if name == "open":
        given = [*call.args, *(keyword.value for keyword in call.keywords)]
        modes = [each for each in given if re.fullmatch("[wax][bt]?", _text_of(each) or "")]
        return None if not modes else first if first and first not in modes else owner
    if name in _WRITING_METHODS:
        return owner
    return first if _WRITING_FUNCTIONS.fullmatch(str(name)) else None
