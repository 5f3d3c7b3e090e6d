"""The step that turns a source into `extracted/<source>.jsonl`."""

from pathlib import Path

from tunesmith.extract.parsing.answers import open_answers
from tunesmith.extract.pipeline import extract_batch
from tunesmith.extract.records import write_records
from tunesmith.extract.sources.opening import open_source
from tunesmith.logs import logger
from tunesmith.settings.sources import Source


def extract_kernels(name: str, source: Source, target: Path, threads: int = 1) -> None:
    """Extract every kernel of a source. What outlives the step is kept beside `target`'s folder."""
    results = target.parent.parent
    unpacked, samples = results / "unpacked" / name, results / "samples" / name
    specs, families = open_source(name, source, unpacked, samples)
    # A spec may be for a kernel anywhere in the source, so then all of it is one batch.
    batches = [list(families)] if specs else ([family] for family in families)
    with open_answers(results / "cache" / "extract" / f"{name}.db", threads) as answers:
        found = (extract_batch(batch, specs, source.defines, answers) for batch in batches)
        write_records(target, (record for records in found for record in records))
    logger.info("parsed %d texts", answers.parsed)
