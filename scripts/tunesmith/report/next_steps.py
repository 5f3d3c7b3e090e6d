"""The few things that the reader should do next, for the top of the page."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tunesmith.formats.records import is_unnamed
from tunesmith.report.contents import ReportedResults
from tunesmith.report.kernel_statuses import SourceStatus
from tunesmith.report.origins import Origins
from tunesmith.report.time_pictures import Program
from tunesmith.storage.notes import Note

_NAMED = 3
_FOR_NOTES = {
    "Refused": ("its baseline fails", "Launches are refused there. Mend the kernel or its spec."),
    "Rejected": ("a replacement was rejected", "Mend it, and check it with `tunesmith try`."),
    "Withheld": ("a tuned form was withheld", "Those launches use another, or the program's own."),
    "Baseline": ("a fault in the baseline", "Mend the kernel; the simulator says where."),
    "Barred": ("some configurations barred", "They are never used. Mend the kernel to gain them."),
    "Restricted": ("some configurations serve only some launches", "The finding says what helps."),
}
_FOR_GUESSES = "Record the program, or write a spec, before trusting these figures."
_FOR_CHANGED_RESULTS = (
    "tuning changed its results",
    "Run `tunesmith compare` again before you rely on `tunesmith run`.",
    "compared",
)
_FOR_OLD_COMPARISONS = ("tuned anew since it was compared", "Run `tunesmith compare`.", "compared")
_FOR_UNNAMED = "To name it, write `{path: FILE, device: NAME}` under `imports`."


class NextStep(NamedTuple):
    kernels: str
    problem: str
    advice: str
    section: str  # that has the details


def next_steps_of(
    contents: ReportedResults,
    sources: Sequence[SourceStatus],
    notes: Sequence[Note],
    origins: Origins,
    programs: Sequence[Program],
) -> list[NextStep]:
    """One for each kind of problem, gravest first."""
    kernels: dict[tuple[str, str, str], list[str]] = {}
    for program in programs:
        if program.is_outdated:
            kernels.setdefault(_FOR_OLD_COMPARISONS, []).append(program.name)
        elif program.comparison and program.comparison.results.verdict == "changed":
            kernels.setdefault(_FOR_CHANGED_RESULTS, []).append(program.name)
    for note in notes:
        if note.kind in _FOR_NOTES:
            kernels.setdefault((*_FOR_NOTES[note.kind], "trust"), []).append(note.kernel)
    for entry in (entry for source in sources for entry in source.entries):
        for reason in entry.reasons[:1]:
            problem = f"{entry.outcome}, {reason.meaning}"
            name = entry.kernel or entry.origin
            kernels.setdefault((problem, reason.advice, "sources"), []).append(name)
    for key in filter(contents.is_local, contents.best):
        if contents.basis(key.version) == "guess":
            step = ("tuned on guessed arguments", _FOR_GUESSES, "winners")
            kernels.setdefault(step, []).append(contents.titles[key.version])
    for label, paths in origins.devices.items():
        if is_unnamed(label):
            step = ("no device is named", _FOR_UNNAMED, "devices")
            kernels.setdefault(step, []).extend(paths)
    return [NextStep(_some(names), *step) for step, names in kernels.items()]


def _some(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    more = f" and {len(distinct) - _NAMED:,} more" if len(distinct) > _NAMED else ""
    return ", ".join(distinct[:_NAMED]) + more
