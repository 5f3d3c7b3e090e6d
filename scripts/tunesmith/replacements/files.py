"""Read what an author hands in: a `.cl` file, a spec, or one of each with the same stem."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Field

from tunesmith.digests import digest, file_digest
from tunesmith.documents import Model, read_yaml, validate
from tunesmith.errors import InputError, TunesmithError
from tunesmith.expressions import Expression
from tunesmith.specs.keys import Extents, Identifier, Listed, Tolerance
from tunesmith.specs.loading import SPEC_SUFFIXES
from tunesmith.specs.values import Values
from tunesmith.syntax.includes import read_text
from tunesmith.syntax.lexing import KERNEL_HEAD, mask
from tunesmith.syntax.limits import RefusedError

FOLDER = Path("replacements")
_CODE_SUFFIX = ".cl"


class CompilerMessage(InputError):
    """A replacement does not compile."""


class LocalArgument(Model):
    count: Expression


class ReplacementSpec(Model):
    kernel: Identifier | None = None  # needed where there is no code, or it has several kernels
    variant: str | None = None  # absent: each form of that kernel
    parameters: dict[Identifier, Values] = {}
    constraints: Annotated[tuple[Expression, ...], Listed] = ()
    global_size: Extents | None = Field(None, alias="global")
    local_size: Extents | None = Field(None, alias="local")
    arguments: dict[Identifier, LocalArgument] = {}
    finite: bool = False
    tolerance: Tolerance = Tolerance()
    simulate: bool = True


@dataclass(frozen=True)
class Submission:
    path: Path  # of its code, or else of its spec
    text: str  # empty for a spec alone
    spec: ReplacementSpec
    spec_path: Path

    @property
    def name(self) -> str:
        """Fit to be a parameter's value."""
        plain = re.sub(r"[^\w.+-]", "_", self.path.name, flags=re.ASCII)[-60:]
        return plain if plain == self.path.name else f"{digest(self.path.name)[:6]}-{plain}"

    @property
    def kernels(self) -> list[str]:
        """The names of those that it may be meant to replace."""
        if self.spec.kernel:
            return [self.spec.kernel]
        return [*dict.fromkeys(each["name"] for each in KERNEL_HEAD.finditer(mask(self.text)))]


def submitted_files(folder: Path) -> list[Path]:
    """One for each replacement: its code, or else its spec."""
    files = _files_in(folder)
    with_code = {_stem(path) for path in files if _is_code(path)}
    return [it for it in files if _is_code(it) or (_is_spec(it) and _stem(it) not in with_code)]


def read_submission(path: Path) -> Submission:
    """Given either file of a pair."""
    if not path.is_file():
        raise InputError(path, "there is no such file")
    beside = [each for each in _files_in(path.parent) if _stem(each) == _stem(path)]
    code = next(filter(_is_code, beside), None) if _is_spec(path) else path
    spec_path = next(filter(_is_spec, [path, *beside]), None)
    spec = ReplacementSpec()
    if spec_path:
        spec = _read_spec(spec_path)
    try:
        text = read_text(code) if code else ""
    except RefusedError as error:
        raise InputError(code or path, str(error)) from None
    submission = Submission(code or path, text, spec, spec_path or path)
    if code and not (text.strip() and submission.kernels):
        raise InputError(code, "defines no kernel; give it one with the original's name")
    if not submission.kernels:
        raise InputError(path, "kernel: name the kernel whose launch this spec changes")
    return submission


def _read_spec(path: Path) -> ReplacementSpec:
    data = read_yaml(path)
    try:
        return validate(ReplacementSpec, data or {}, path)
    except TunesmithError as error:  # its first line has the place of the first mistake
        line, cause = re.findall(r"(?s)^(?::(\d+))?: (.*)", str(error).removeprefix(str(path)))[0]
        raise InputError(path, cause, int(line) if line else None) from None


def folder_digest(folder: Path) -> str:
    """Of every file, since a replacement may include any. Empty if there is none."""
    found = [(path.name, file_digest(path)) for path in _files_in(folder)]
    return digest(found) if found else ""


def _files_in(folder: Path) -> list[Path]:
    listed = sorted(folder.iterdir()) if folder.is_dir() else []
    return [path for path in listed if path.is_file() and not path.name.startswith(".")]


def _is_code(path: Path) -> bool:
    return path.suffix.lower() == _CODE_SUFFIX


def _is_spec(path: Path) -> bool:
    return path.name.lower().endswith(SPEC_SUFFIXES)


def _stem(path: Path) -> str:
    return (path.with_suffix("") if _is_spec(path) else path).stem.lower()
