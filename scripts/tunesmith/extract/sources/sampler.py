"""Run a user's generator in seeded batches, and keep every batch that it finishes.

The store is a header line, then one line for each batch. It is no declared output of a rule,
which Snakemake would delete after an interruption.
"""

import json
import os
import subprocess
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from filelock import FileLock

from tunesmith.errors import InputError, TunesmithError
from tunesmith.extract.sources.fingerprint import sampler_digest
from tunesmith.logs import logger
from tunesmith.settings.sources import Source
from tunesmith.syntax.lexing import decode

_HEADER = b'{"format":"tunesmith-samples","version":1}\n'
_EMPTY_BATCHES = 5  # in a row, after which the generator is taken to be broken


def samples_of(name: str, source: Source, folder: Path) -> Iterator[str]:
    """The first `source.samples` samples, which are generated unless they are stored."""
    folder.mkdir(parents=True, exist_ok=True)
    store = folder / f"{sampler_digest(source)}.jsonl"
    with FileLock(store.with_suffix(".lock")):
        _fill(name, source, store)
    return islice((text for batch in _batches(store) for text in batch), source.samples)


def _fill(name: str, source: Source, store: Path) -> None:
    with store.open("ab+") as file:
        file.seek(0)
        # An interrupted write leaves part of a line.
        file.truncate(sum(len(line) for line in file if line.endswith(b"\n")))
        if not file.seek(0, os.SEEK_END):
            file.write(_HEADER)
            file.flush()
        sizes = [len(batch) for batch in _batches(store)]
        stored, empty = sum(sizes), 0
        while stored < (source.samples or 0):
            batch = _generate(name, source, source.seed + len(sizes))
            empty = 0 if batch else empty + 1
            if empty >= _EMPTY_BATCHES:
                raise TunesmithError(
                    f"sources.{name}.command: printed nothing {empty} times in a row"
                )
            file.write(json.dumps(batch).encode() + b"\n")
            file.flush()
            sizes.append(len(batch))
            stored += len(batch)
            logger.info("%d of %d samples", stored, source.samples)


def _batches(store: Path) -> Iterator[list[str]]:
    with store.open("rb") as file:
        if file.readline() != _HEADER:
            raise InputError(store, "is not in this version's format; move it away")
        for number, line in enumerate(file, 2):
            try:
                yield json.loads(line)
            except ValueError:
                raise InputError(
                    store, "is damaged; delete the lines from here on", number
                ) from None


def _generate(name: str, source: Source, seed: int) -> list[str]:
    values = {"seed": str(seed), "count": str(source.batch)}
    command = source.command or ""
    for key, value in values.items():
        command = command.replace(f"{{{key}}}", value)
    environment = os.environ | {f"TUNESMITH_{key.upper()}": value for key, value in values.items()}
    run = subprocess.run(
        command, shell=True, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    )
    if run.returncode:
        raise TunesmithError(
            f"sources.{name}.command: `{command}` ended with status {run.returncode}; "
            "the samples so far are kept, and the next run goes on from them"
        )
    output = decode(run.stdout).removeprefix("\ufeff")
    lines = [_sample(line) for line in output.split("\n") if line.strip()]
    return [output] if None in lines else [text for text in lines if text is not None]


def _sample(line: str) -> str | None:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return None
    text = value.get("text") if isinstance(value, dict) else value
    return text.encode(errors="replace").decode() if isinstance(text, str) else None
