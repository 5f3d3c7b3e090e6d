"""The stored verdicts: `results/journal/@screening/<kernel>/<launch>-<device>.json`.

A file appears whole and is named by content, so jobs share them without locks.
"""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from tunesmith.digests import digest
from tunesmith.documents import Model
from tunesmith.inference.completion import Completion
from tunesmith.opencl.drivers import how_to_get_a_device
from tunesmith.outcomes import PASSING_VERDICTS
from tunesmith.specs.spec import Size
from tunesmith.storage.files import replace_text

_FOLDER = "@screening"  # no device's label can be this
_METHOD = 1  # raised when a change to screening can change a verdict
_DEVICE_BOUND = {"compile_error", "launch_error", "non_terminating"}


class Verdict(Model):
    format: Literal[1] = 1
    verdict: str
    reason: str = ""
    device: str = ""  # the name of the one that gave it

    @property
    def holds_anywhere(self) -> bool:
        return self.verdict not in {*_DEVICE_BOUND, *PASSING_VERDICTS, "not_screened"}


@dataclass(frozen=True)
class Subject:
    """One guessed launch: a kernel at a size."""

    completion: Completion
    size: Size
    journals: Path

    @cached_property
    def key(self) -> str:
        problem = self.completion.problem
        varied = problem.spec.parameters if self.completion.varies_guessed_launch else None
        checks = [self.completion.has_spec, varied]
        return digest([_METHOD, problem.version, self.size, problem.spec.baseline, checks])

    def verdicts(self) -> dict[str, Verdict]:
        """By the key of the device that gave each. One that holds anywhere comes first."""
        found = {}
        for path in sorted(self._folder.glob(f"{self.key}-*.json")):
            with suppress(ValidationError):  # damaged, or of another format: screened again
                found[path.stem.partition("-")[2]] = Verdict.model_validate_json(path.read_bytes())
        return dict(sorted(found.items(), key=lambda each: not each[1].holds_anywhere))

    def verdict(self) -> Verdict:
        """The one that counts."""
        if found := self.verdicts():
            return next(iter(found.values()))
        reason = "a working CPU device must run it first, and there is none"
        return Verdict(verdict="not_screened", reason=f"{reason}; {how_to_get_a_device()}")

    def store(self, device_key: str, verdict: Verdict) -> None:
        replace_text(self._folder / f"{self.key}-{device_key}.json", verdict.model_dump_json())

    @property
    def _folder(self) -> Path:
        return self.journals / _FOLDER / self.completion.problem.name
