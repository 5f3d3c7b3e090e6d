"""Python functions and `.npy` arrays that a spec names."""

import ast
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from string import Template
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo

from tunesmith.digests import digest, file_digest
from tunesmith.documents import Model, suggestion
from tunesmith.specs.data_files import data_files

_FILLS = ("random", "zeros", "ones", "index")


class UserFile(Model):
    path: str  # from the working directory, so that the folder can move
    function: str | None = None
    digest: str
    depends_on: tuple[str, ...] = ()  # modules beside it that it imports, and data that they read
    takes: tuple[str, ...] | None = None  # the function's parameters, where its text shows them
    pickled: bytes | None = Field(None, exclude=True, repr=False)  # a function that is in no file


def user_file(value: object, info: ValidationInfo) -> object:
    """Resolve `file.py:function` or `file.npy` against the spec's folder."""
    if not isinstance(value, str) or value in _FILLS:
        return value
    name, _, function = value.rpartition(":") if ".py:" in value else (value, "", "")
    if not function and not name.lower().endswith(".npy"):
        raise ValueError(
            f"write `file.py:function`, or for a fill also `file.npy`, a number or one of "
            f"{', '.join(_FILLS)}; not `{value}`"
        )
    path = Path(os.path.relpath((info.context or {}).get("folder", Path()) / name))
    if not path.is_file():
        raise ValueError(f"there is no file {path}; the path starts at the spec's folder")
    files, takes = [path], None
    if function:
        modules = _with_imported_siblings(path)
        _check_defined(path, modules[path], function.strip())
        takes = _parameters_of(modules[path], function.strip())
        data = (file for module, nodes in modules.items() for file in data_files(module, nodes))
        files = [*dict.fromkeys([*modules, *data])]
    return UserFile(
        path=str(path),
        function=function.strip() or None,
        takes=takes,
        digest=digest([*map(file_digest, files)]),
        depends_on=tuple(map(str, files[1:])),
    )


def _with_imported_siblings(path: Path) -> dict[Path, list[ast.AST]]:
    files, modules = [path], {}
    for file in files:
        modules[file] = _nodes(file)
        for node in modules[file]:
            if isinstance(node, ast.Import | ast.ImportFrom):
                level = getattr(node, "level", 0)
                start = Path(os.path.normpath(file / ("../" * level))) if level else path.parent
                siblings = _files_imported(node, start)
                files.extend(each for each in siblings if each.is_file() and each not in files)
    return modules


def _files_imported(node: ast.Import | ast.ImportFrom, start: Path) -> Iterator[Path]:
    """Each part of a dotted name may be a module or a package."""
    for alias in node.names:
        place = start
        for part in f"{getattr(node, 'module', None) or ''} {alias.name}".replace(".", " ").split():
            yield from (place / f"{part}.py", place / part / "__init__.py")
            place /= part


def _parameters_of(nodes: list[ast.AST], function: str) -> tuple[str, ...] | None:
    found = [node for node in nodes if isinstance(node, ast.FunctionDef) and node.name == function]
    if len(found) != 1 or found[0].decorator_list:
        return None
    return tuple(each.arg for each in (*found[0].args.args, *found[0].args.kwonlyargs))


def _check_defined(path: Path, nodes: list[ast.AST], function: str) -> None:
    names = {getattr(node, key, None) for node in nodes for key in ("name", "asname", "id")}
    if names.isdisjoint((function, "*")):
        defined = [node.name for node in nodes if isinstance(node, ast.FunctionDef)]
        raise ValueError(f"{path} has no function `{function}`; {suggestion(function, defined)}")


def _nodes(path: Path) -> list[ast.AST]:
    try:
        return [*ast.walk(ast.parse(path.read_bytes()))]
    except SyntaxError as error:
        raise ValueError(f"{path}:{error.lineno}: {error.msg}") from None


def _names_a_function(file: UserFile) -> UserFile:
    if not file.function:
        raise ValueError("write it as `file.py:function`")
    return file


UserFunction = Annotated[UserFile, BeforeValidator(user_file), AfterValidator(_names_a_function)]


class ArraysBySize(Model):
    """One `.npy` file for each size."""

    sizes: tuple[dict[str, int], ...]
    files: tuple[Annotated[UserFile, BeforeValidator(user_file)], ...]

    def at(self, values: Mapping[str, object]) -> UserFile | None:
        pairs = zip(self.sizes, self.files, strict=True)
        return next((file for size, file in pairs if size.items() <= values.items()), None)


def with_arrays_by_size(name: str, argument: object, sizes: Sequence[dict[str, int]]) -> object:
    """Pair the sizes with a fill such as `x_$n.npy`, or with a list of files."""
    if not isinstance(argument, dict):
        return argument
    fill = argument.get("fill")
    if isinstance(fill, str) and sizes and sizes[0].keys() & Template(fill).get_identifiers():
        fill = [Template(fill).safe_substitute(size) for size in sizes]
    if not isinstance(fill, list):
        return argument
    if len(fill) != len(sizes) or not all(str(each).lower().endswith(".npy") for each in fill):
        raise ValueError(
            f"{name}.fill: a list has one `.npy` file for each of the {len(sizes)} sizes"
        )
    return argument | {"fill": {"sizes": sizes, "files": fill}}
