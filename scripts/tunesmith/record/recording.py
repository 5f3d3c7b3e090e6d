"""Read a recording: the folder that `tunesmith record` writes.

recording.json    the format's number
processes/        a log and counters for each process
profiles/         where the time of each recorded run went
data/<digest>     program texts, and the contents of buffers and images
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tunesmith.errors import InputError
from tunesmith.record.process_logs import LaunchLine, ProgramLine, Sample, read_process_log
from tunesmith.record.representatives import Representative, representatives, typical_launch
from tunesmith.specs.recorded import GLOBAL_SIZES, GROUP_SIZES, RecordedLaunch

FORMAT = 2  # it adds later samples of each class, their own times, and profiles/, to format 1
MARKER = "recording.json"


@dataclass(frozen=True)
class RecordedProgram:
    key: str  # by which the interposer knows it
    source: str  # one text: included files are inlined, and linked parts follow one another
    options: str  # as built, less those that name included files and their folders


@dataclass(frozen=True)
class RecordedKernel:
    program: RecordedProgram
    name: str
    # The longest-running first. Each `size` has the grid and the group, and no scalars yet.
    launches: tuple[RecordedLaunch, ...]
    steady_arguments: frozenset[int]  # positions of the scalars that never changed
    steady_sizes: frozenset[str]  # and the names of such extents of the grid and the group


@dataclass(frozen=True)
class UnrecordedKernel:
    name: str
    reason: str
    launches: int
    device_ms: float


@dataclass(frozen=True)
class Recording:
    folder: Path
    kernels: tuple[RecordedKernel, ...]  # the longest-running first
    unrecorded: tuple[UnrecordedKernel, ...]
    device_ms: float  # of all kinds
    unchosen: tuple[UnrecordedKernel, ...] = ()  # those that the user did not want recorded


def is_recording(path: Path) -> bool:
    return (path / MARKER).is_file()


def describing_files(folder: Path) -> list[Path]:
    """A recording has changed only if one of these has, since contents are named by digest."""
    return [folder / MARKER, *sorted(folder.glob("processes/*"))]


def read_recording(folder: Path) -> Recording:
    check_format(folder)
    logs = [read_process_log(path) for path in sorted(folder.glob("processes/*.jsonl"))]
    programs = {each.key: each for log in logs for each in log.programs}
    classes: dict[tuple[str, str], list[Representative]] = defaultdict(list)
    varied: dict[tuple[str, str], set[int | str]] = defaultdict(set)
    for log in logs:
        for each in log.classes:
            samples = tuple(_with_files_checked(it, programs, folder) for it in each.samples)
            typical = typical_launch(replace(each, samples=samples))
            classes[typical.line.program, typical.line.kernel].append(typical)
        for change in log.varied:
            varied[change.program, change.kernel].add(change.what)

    device_ms = sum(_device_ms(own) for own in classes.values())
    kernels: list[RecordedKernel] = []
    unrecorded: list[UnrecordedKernel] = []
    unchosen: list[UnrecordedKernel] = []
    for (key, name), own in sorted(classes.items(), key=lambda item: -_device_ms(item[1])):
        if chosen := representatives(own):
            steady = _steady(own) - varied[key, name]
            kernels.append(
                RecordedKernel(
                    _program(programs[key], folder),
                    name,
                    tuple(_launch(each, device_ms) for each in chosen),
                    frozenset(each for each in steady if isinstance(each, int)),
                    frozenset(each for each in steady if isinstance(each, str)),
                )
            )
        else:
            line = max(own, key=lambda each: (each.line.is_chosen, each.device_ms)).line
            launches = sum(each.launches for each in own)
            left_out = UnrecordedKernel(name, line.reason, launches, _device_ms(own))
            (unrecorded if line.is_chosen else unchosen).append(left_out)
    return Recording(folder, tuple(kernels), tuple(unrecorded), device_ms, tuple(unchosen))


def check_format(folder: Path) -> None:
    try:
        number = json.loads((folder / MARKER).read_bytes())["format"]
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(folder / MARKER, "is damaged; record the program again") from None
    if number not in range(1, FORMAT + 1):
        remedy = "upgrade tunesmith, or record the program again"
        raise InputError(folder / MARKER, f"has format {number}, not {FORMAT}; {remedy}")


def _device_ms(classes: Sequence[Representative]) -> float:
    return sum(each.device_ms for each in classes)


def _with_files_checked(it: Sample, programs: Mapping[str, ProgramLine], folder: Path) -> Sample:
    def is_whole(digest: str, size: int) -> bool:
        path = folder / "data" / digest
        return digest.isalnum() and path.is_file() and path.stat().st_size == size

    program = programs.get(it.line.program)
    has_source = program is not None and (folder / "data" / program.source).is_file()
    has_inputs = all(is_whole(each.contents, each.size) for each in it.line.allocations)
    if it.line.reason or (has_source and has_inputs):
        return it
    reason = "its files under data/ are missing or cut short"
    return it._replace(line=it.line.model_copy(update={"reason": reason}))


def _program(line: ProgramLine, folder: Path) -> RecordedProgram:
    source = (folder / "data" / line.source).read_bytes().decode("utf-8-sig", "replace")
    return RecordedProgram(line.key, source, line.options)


def _size(line: LaunchLine) -> dict[str, int]:
    group = line.group or (0,) * len(line.grid)
    sizes = [*zip(GLOBAL_SIZES, line.grid, strict=False), *zip(GROUP_SIZES, group, strict=False)]
    return dict(sizes)


def _launch(chosen: Representative, device_ms: float) -> RecordedLaunch:
    line = chosen.line
    return RecordedLaunch(
        size=_size(line),
        offset=line.offset if any(line.offset) else (),
        arguments=line.arguments,
        allocations=line.allocations,
        launches=chosen.launches,
        device_ms=chosen.device_ms,
        share=chosen.device_ms / device_ms if device_ms else 0,
        quickest_ms=chosen.quickest_ms,
        device=line.device,
    )


def _steady(classes: Sequence[Representative]) -> set[int | str]:
    """What all processes agree on. Each process notes what varied within it."""

    def facts(line: LaunchLine) -> Iterator[tuple[int | str, int | str]]:
        yield from _size(line).items()
        for position, argument in enumerate(line.arguments):
            if argument.value is not None:
                yield position, argument.value

    return {what for what, _ in set.intersection(*(set(facts(each.line)) for each in classes))}
