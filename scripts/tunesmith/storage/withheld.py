"""The journal of entries that `tunesmith compare` has withheld: `withheld/<kernel>/<time>.json`."""

import json
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from tunesmith.digests import digest
from tunesmith.documents import Model
from tunesmith.errors import InputError
from tunesmith.specs.problem import Problem
from tunesmith.specs.rewriting import NEUTRAL, WORK_GROUP
from tunesmith.storage.files import replace_text

FOLDER = "withheld"  # beside the devices' journals


class Withheld(Model):
    """One that differs is withheld everywhere. One that loses is withheld only where it lost."""

    format: Literal[1] = 1
    kernel: str
    version: str
    code: str  # see `code_digest_of`
    parameters: str
    cause: Literal["differs", "loses"]
    suspects: dict[str, Any] = {}  # any entry with these values is taken to differ too
    size: dict[str, int]  # at which it was tuned
    group: tuple[str, str, str, str]  # the type, vendor, architecture and name that it was for
    program: str
    detail: str

    def covers(self, parameters: str, size: dict[str, int], group: tuple[str, ...]) -> bool:
        """Of its version. Wider groups count too, or the device would get it from there."""
        if self.cause == "differs":
            shares_suspects = self.suspects.items() <= json.loads(parameters).items()
            return parameters == self.parameters or (bool(self.suspects) and shares_suspects)
        is_on_its_way = all(own in ("", its) for own, its in zip(group, self.group, strict=True))
        return parameters == self.parameters and size == self.size and is_on_its_way


def suspects_among(parameters: str, baseline: Mapping[str, object]) -> dict[str, Any]:
    """The likeliest cause of other results: the user's macros, else rewrites, else the group."""
    changed = {k: value for k, value in json.loads(parameters).items() if value != baseline.get(k)}
    rewrites = {name: value for name, value in changed.items() if name not in WORK_GROUP}
    macros = {name: value for name, value in rewrites.items() if name not in NEUTRAL}
    return macros or rewrites or changed


def code_digest_of(problem: Problem) -> str:
    """Unlike its version, this stays the same when the program is recorded again."""
    replacements = [each.model_dump(mode="json") for each in problem.spec.replacements]
    return digest([problem.name, problem.code, problem.spec.options, replacements])


def for_versions(
    withheld: Sequence[Withheld], problems: Mapping[str, Problem]
) -> Iterator[Withheld]:
    """What holds for these. An entry that differs does so whichever launches were recorded."""
    for version, problem in problems.items() if withheld else ():
        code = code_digest_of(problem) if problem.spec.is_bit_for_bit else None
        for each in withheld:
            if each.version == version or (each.cause == "differs" and each.code == code):
                yield each.model_copy(update={"version": version})


def withhold(journals: Path, entry: Withheld) -> None:
    path = journals / FOLDER / entry.kernel / f"{time.time_ns()}.json"
    replace_text(path, entry.model_dump_json() + "\n")


def withheld_files(journals: Path) -> list[Path]:
    return sorted(journals.glob(f"{FOLDER}/*/[!.]*.json"))


def read_withheld(files: Iterable[Path]) -> list[Withheld]:
    entries = []
    for path in files:
        try:
            entries.append(Withheld.model_validate_json(path.read_bytes()))
        except ValidationError:
            raise InputError(path, "is damaged, or from a newer tunesmith; delete it") from None
    return entries
