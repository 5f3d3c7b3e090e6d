"""Tell a foreign file's format from its content, and read it."""

import json
from collections.abc import Iterable
from dataclasses import replace

from tunesmith.errors import InputError
from tunesmith.formats import kernel_tuner, ktt, winners
from tunesmith.formats.acl import tuner_file as acl
from tunesmith.formats.clblast import header_reader
from tunesmith.formats.clblast import results as clblast
from tunesmith.formats.json_files import parse_json
from tunesmith.formats.records import Batch, ForeignKernel, Origin
from tunesmith.formats.t4 import results as t4
from tunesmith.settings.imports import Import

_HEAD_BYTES = 4096
_JSON_READERS = (
    (clblast.is_tuner_file, clblast.read_tuner_file),
    (clblast.is_database, clblast.read_database),
    (kernel_tuner.is_cache, kernel_tuner.read_cache),
    (t4.is_t4, t4.read_t4),
    (ktt.is_ktt, ktt.read_ktt),
)
_JSON_REPAIRS = (kernel_tuner.closed_caches, clblast.escaped_tuner_files)


def read_foreign(name: str, data: bytes, entry: Import) -> Iterable[Batch | ForeignKernel] | None:
    """None if it is no results file. One that only looks like it is an error."""
    encoding, bare_name = json.detect_encoding(data), name.lower().removesuffix(".gz")
    head = data[:_HEAD_BYTES].decode(encoding, "replace")
    if bare_name.endswith(".jsonl"):  # a journal, in a `results` folder that was sent whole
        return None
    if head.lstrip().startswith("{") or bare_name.endswith(".json"):
        file = parse_json(name, data, _JSON_REPAIRS)
        for recognises, read in _JSON_READERS if isinstance(file.content, dict) else ():
            if recognises(file.content):
                origin = Origin(name, file.content, entry)
                return (_amended(batch, entry) for batch in read(file, origin))
    elif bare_name.endswith((".hpp", ".h", ".cpp")):
        text = data.decode(encoding, "replace")
        return header_reader.read_header(name, text) if header_reader.is_header(text) else None
    elif winners.is_winners_file(head):
        return winners.read_winners(name, data.decode(encoding, "replace"))
    elif separator := acl.separator_of(bare_name, head):
        return acl.read_choices(name, data.decode(encoding, "replace"), separator, entry)
    elif bare_name.endswith(".db"):
        raise InputError(name, "is not an SQLite database")
    return None


def _amended(batch: Batch, entry: Import) -> Batch:
    """What the entry says about the kernel takes the place of what the file says."""
    old = batch.kernel
    size = batch.size if entry.size is None else entry.size
    kernel = ForeignKernel(entry.kernel or old.name, entry.variant or old.variant, old.details)
    if entry.vouch and batch.trials:
        first = batch.trials[0].parameters
        constant = {
            name: value
            for name, value in first.items()
            if all(trial.parameters.get(name) == value for trial in batch.trials)
        }
        claim = {"size": sorted(size), "parameters": sorted(first), "constant": constant}
        kernel = replace(kernel, details={**old.details, "vouched": claim})
    elif (kernel.name, kernel.variant) == (old.name, old.variant):
        kernel = old
    return replace(batch, kernel=kernel, size=size)
