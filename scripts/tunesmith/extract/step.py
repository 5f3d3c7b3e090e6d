"""The step that turns a source into `extracted/<source>.jsonl`."""

from pathlib import Path

from tunesmith.extract.answers import open_answers
from tunesmith.extract.binding import distinct, found_specs, listed_specs
from tunesmith.extract.families import Family
from tunesmith.extract.includes import Headers
from tunesmith.extract.inventory import take_inventory
from tunesmith.extract.pipeline import extract_batch
from tunesmith.extract.reading import read_file
from tunesmith.extract.records import write_records
from tunesmith.logs import logger
from tunesmith.settings.sources import Source


def extract_kernels(name: str, source: Source, target: Path, cache: Path, threads: int = 1) -> None:
    """Extract every kernel of a source."""
    inventory = take_inventory(name, source)
    specs = distinct([*listed_specs(name, source), *found_specs(inventory)])
    headers = Headers(inventory.root, source.include)
    contents = [
        read_file(path, path.relative_to(inventory.root).as_posix(), headers)
        for path in inventory.files
    ]
    with open_answers(cache / "answers.db", threads) as answers:
        records = extract_batch([Family(contents, headers)], specs, source.defines, answers)
        write_records(target, records)
    logger.info("parsed %d texts", answers.parsed)
