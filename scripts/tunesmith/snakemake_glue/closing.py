"""The last words of a run: its results, and then its problems."""

import re
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from tunesmith.settings.config import Config
from tunesmith.snakemake_glue import troubles
from tunesmith.snakemake_glue.gains import gains_table
from tunesmith.storage.corpus import CORPUS
from tunesmith.storage.databases import read_database
from tunesmith.storage.results import RESULTS
from tunesmith.tuning.assignments import Assignment


def summary(
    defaults: Path,
    corpora: Sequence[Path],
    settings: Config | None = None,
    assigned: Mapping[str, Assignment] | None = None,
    places: Sequence[str] = (),
) -> str:
    """`places` are sentences that say where the results are."""
    with read_database(defaults, RESULTS) as database:
        gains = [*gains_table(database)]
        found = [*troubles.extraction_troubles(corpora), *troubles.tuning_troubles(database)]
        if settings:
            found += troubles.config_troubles(database, settings)
    found += troubles.device_troubles(assigned or {})
    hint = ["`tunesmith show KERNEL` prints the winners' parameters."] if gains else []
    return _paragraphs(gains, [*places, *hint], _problems(found))


def corpus_summary(corpora: Sequence[Path]) -> str:
    """For a run that tunes nothing."""
    from tunesmith.corpus.summary import describe  # with pandas, which planning can do without

    described = []
    for corpus in corpora:
        with read_database(corpus, CORPUS) as database:
            described.append(describe(database, corpus))
    return _paragraphs(described, _problems(troubles.extraction_troubles(corpora)))


def is_fresh(path: Path | str, start: float) -> bool:
    return Path(path).exists() and Path(path).stat().st_mtime >= start


def errors_since(start: float, logs: Path) -> str:
    """Snakemake's own report of a failed job buries the one line that matters."""
    fresh = (path for path in sorted(logs.rglob("*.log")) if is_fresh(path, start))
    texts = (path.read_text("utf-8", errors="replace") for path in fresh)
    found = (re.search(r"^\S+ \S+ (error: .*)", text, re.MULTILINE | re.DOTALL) for text in texts)
    return "\n".join(dict.fromkeys(match[1].rstrip() for match in found if match))


def _problems(found: Iterable[str]) -> Iterator[str]:
    for index, trouble in enumerate(found):
        lines = map(_folded, f"  {trouble}".splitlines())
        yield from lines if index else ["Problems", *lines]


def _folded(line: str) -> str:
    """A terminal would break it in mid-word. A file keeps it whole, for searching."""
    if not sys.stdout.isatty():
        return line
    width, indent = shutil.get_terminal_size().columns, " " * 6
    return textwrap.fill(
        line, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def _paragraphs(*paragraphs: Iterable[str]) -> str:
    return "".join(f"\n{text}\n" for text in map("\n".join, paragraphs) if text)
