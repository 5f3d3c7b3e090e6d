"""The step that turns a source into `extracted/<source>.jsonl`."""

from collections.abc import Iterator
from pathlib import Path

from tunesmith.extract.parsing.answers import Answers, open_answers
from tunesmith.extract.pipeline import extract_batch
from tunesmith.extract.recordings import extract_recordings
from tunesmith.extract.records import FileRecord, KernelRecord, write_records
from tunesmith.extract.sources.opening import open_source
from tunesmith.extract.sources.recorded import recordings_of, specs_of_recordings
from tunesmith.logs import logger
from tunesmith.record.recording import read_recording
from tunesmith.settings.sources import Source


def extract_kernels(name: str, source: Source, target: Path, threads: int = 1) -> None:
    """Extract every kernel of a source. What outlives the step is kept beside `target`'s folder."""
    results = target.parent.parent
    with open_answers(results / "cache" / "extract" / f"{name}.db", threads) as answers:
        write_records(target, _records(name, source, results, answers))
    logger.info("parsed %d texts", answers.parsed)


def _records(
    name: str, source: Source, results: Path, answers: Answers
) -> Iterator[KernelRecord | FileRecord]:
    if recordings := [*map(read_recording, recordings_of(source))]:
        yield from extract_recordings(
            recordings, source, specs_of_recordings(name, source), answers
        )
        return
    unpacked, samples = results / "unpacked" / name, results / "samples" / name
    specs, document_sets = open_source(name, source, unpacked, samples)
    # A spec may be for a kernel anywhere in the source, so then all of it is one batch.
    for batch in (
        [list(document_sets)] if specs else ([document_set] for document_set in document_sets)
    ):
        yield from extract_batch(batch, specs, source.defines, answers)
