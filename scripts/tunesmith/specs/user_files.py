"""Python functions and `.npy` arrays that a spec names."""

import ast
import os
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, ValidationInfo

from tunesmith.digests import digest, file_digest
from tunesmith.documents import Model

_FILLS = ("random", "zeros", "ones", "index")


class UserFile(Model):
    path: str  # from the working directory, so that the folder can move
    function: str | None = None
    digest: str
    depends_on: tuple[str, ...] = ()  # modules beside it that it imports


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
    files = _with_imported_siblings(path) if function else [path]
    return UserFile(
        path=str(path),
        function=function.strip() or None,
        digest=digest([*map(file_digest, files)]),
        depends_on=tuple(map(str, files[1:])),
    )


def _with_imported_siblings(path: Path) -> list[Path]:
    files = [path]
    for file in files:
        try:
            tree = ast.parse(file.read_bytes())
        except SyntaxError as error:
            raise ValueError(f"{file}:{error.lineno}: {error.msg}") from None
        for node in ast.walk(tree):
            modules = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            if isinstance(node, ast.ImportFrom) and node.module:
                modules = [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
            siblings = (path.parent / (module.replace(".", "/") + ".py") for module in modules)
            files.extend(each for each in siblings if each.is_file() and each not in files)
    return files


def _names_a_function(file: UserFile) -> UserFile:
    if not file.function:
        raise ValueError("write it as `file.py:function`")
    return file


UserFunction = Annotated[UserFile, BeforeValidator(user_file), AfterValidator(_names_a_function)]
