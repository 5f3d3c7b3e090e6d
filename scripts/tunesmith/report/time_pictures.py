"""Where each recorded program's wall time goes, before and after, for the top of the page."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tunesmith.comparing.findings import Comparison, time_pictures
from tunesmith.digests import file_digest
from tunesmith.interposer.tuned_library import LIBRARY
from tunesmith.record.time_profile import TimeProfile
from tunesmith.report.programs import ProgramTimes

# For each verdict of a comparison: its tag's class and words.
VERDICTS = {
    "same": ("tuned", "same results"),
    "changed": ("wrong", "results differed"),
    "varies": ("guess", "results vary even untuned"),
    "nothing_read": ("guess", "results not compared"),
}


@dataclass(frozen=True)
class Program:
    name: str
    kernels: list[ProgramTimes]  # for each device that tuned any
    before: TimeProfile | None = None  # None for a recording of format 1
    after: TimeProfile | None = None  # an estimate, unless there is a comparison
    comparison: Comparison | None = None
    is_outdated: bool = False  # the library has changed since that comparison


def programs_pictured(
    results: Path, recordings: Sequence[Path], kernels: Sequence[ProgramTimes]
) -> list[Program]:
    pictures = {each.program: each for each in time_pictures(results, [*recordings])}
    library = results / LIBRARY
    programs = []
    for name in sorted({*pictures, *(each.name for each in kernels)}):
        own = [each for each in kernels if each.name == name]
        if name not in pictures:
            programs.append(Program(name, own))
            continue
        _, before, after, found = pictures[name]
        is_outdated = bool(found and library.exists() and found.library != file_digest(library))
        after = after or _estimate(before, own)
        programs.append(Program(name, own, before, after, found, is_outdated))
    return programs


def _estimate(before: TimeProfile, kernels: Sequence[ProgramTimes]) -> TimeProfile | None:
    """Only the wait shrinks, by no more than the kernels gain on the device that was recorded."""
    for each in kernels:
        if each.is_recorded_device:
            saved = (each.before_ms - each.after_ms) / 1e3
            in_proportion = before.waiting * each.after_ms / each.before_ms
            return before.model_copy(update={"waiting": max(before.waiting - saved, in_proportion)})
    return None
