"""Find and extract just the kernel that an author asks about, without the workflow."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from tunesmith.documents import read_yaml, suggestion
from tunesmith.errors import TunesmithError
from tunesmith.extract.parsing.answers import Answers, open_answers
from tunesmith.extract.pipeline import extract_batch
from tunesmith.extract.recordings import extract_recordings
from tunesmith.extract.records import KernelRecord
from tunesmith.extract.sources.opening import open_source
from tunesmith.extract.sources.recorded import recordings_of, specs_of_recordings
from tunesmith.record.recording import read_recording
from tunesmith.settings.sources import Source


class UnknownKernelError(TunesmithError):
    """No recording or spec has a kernel of that name."""


@contextmanager
def fresh_answers() -> Iterator[Answers]:
    """A parser without a cache. It forks, so this process must have no threads."""
    with (
        TemporaryDirectory(prefix="tunesmith-") as scratch,
        open_answers(Path(scratch, "answers.db"), processes=1) as answers,
    ):
        yield answers


def extract_forms(
    names: Collection[str], sources: Mapping[str, Source], answers: Answers
) -> list[KernelRecord]:
    """Each form of these kernels that has a recording or a spec."""
    known: list[str] = []
    with TemporaryDirectory(prefix="tunesmith-") as scratch:
        found = [
            record
            for label, source in sources.items()
            for record in _records(label, source, names, known, Path(scratch), answers)
            if record.name in names
        ]
    return _usable(found, names, known)


def _usable(
    records: Sequence[KernelRecord], names: Collection[str], known: Sequence[str]
) -> list[KernelRecord]:
    if usable := [each for each in records if each.status == "ok" and each.spec]:
        return usable
    if records:
        raise TunesmithError(f"`{records[0].name}` cannot be replaced: {records[0].reason}")
    name = next(iter(names))
    remedy = suggestion(name, sorted({*known})) if known else "run `tunesmith record` first"
    raise UnknownKernelError(f"no recording or spec here has a kernel `{name}`; {remedy:.400}")


def _records(
    label: str,
    source: Source,
    names: Collection[str],
    known: list[str],
    scratch: Path,
    answers: Answers,
) -> Iterator[KernelRecord]:
    """Adds the names of all its kernels to `known`."""
    if recordings := [*map(read_recording, recordings_of(source))]:
        known += (kernel.name for each in recordings for kernel in each.kernels)
        wanted = [
            replace(each, kernels=tuple(it for it in each.kernels if it.name in names))
            for each in recordings
        ]
        beside = [path for path in specs_of_recordings(label, source) if _kernel_in(path) in names]
        yield from extract_recordings(wanted, source, beside, answers)
    elif source.path:  # a sampler's kernels have no names beforehand
        source = source.model_copy(update={"only_with_specs": True})
        specs, document_sets = open_source(label, source, scratch / label, scratch / label)
        known += (each.spec.kernel for each in specs)
        if specs := [each for each in specs if each.spec.kernel in names]:
            records = extract_batch([*document_sets], specs, source.defines, answers)
            yield from (each for each in records if isinstance(each, KernelRecord))


def _kernel_in(spec: Path) -> str:
    data = read_yaml(spec)
    return str(data.get("kernel")) if isinstance(data, dict) else ""
