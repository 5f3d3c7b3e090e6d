"""The step that turns extracted kernels into `corpus/<source>.db`."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from pydantic_core import to_json

from tunesmith.corpus.features import features_of
from tunesmith.corpus.summary import describe, describe_rejections
from tunesmith.digests import digest
from tunesmith.extract.records import KernelRecord, read_records
from tunesmith.logs import DETAIL, logger
from tunesmith.settings.sources import Labels
from tunesmith.storage.corpus import CORPUS
from tunesmith.storage.databases import write_database

_LABEL_KERNELS = """
UPDATE kernels SET (benchmark, oracle) = (
    SELECT min(benchmark), max(oracle) FROM origins WHERE kernel_id = kernels.id
)"""


def build_corpus(extracted: Path, target: Path, labels: tuple[Labels, ...] = ()) -> None:
    """Merge duplicates, keep every origin, and print a summary."""
    files, origins, proposals = [], [], []

    def distinct_kernels() -> Iterator[dict[str, object]]:
        """One at a time, since their texts may not fit in memory."""
        seen = set()
        for record in read_records(extracted):
            if file := record.file:
                files.append(file.model_dump(include={"origin", "digest", "lines"}))
            if record.proposal:
                proposals.append(record.proposal.model_dump())
            if kernel := record.kernel:
                key = _id_of(kernel)
                origins.append({"kernel_id": key, **_origin(kernel, labels)})
                if key not in seen:
                    seen.add(key)
                    yield {"id": key, **_kernel_row(kernel)}

    with write_database(target, CORPUS) as database:
        database.table("kernels").insert_all(distinct_kernels())
        database.table("files").insert_all(files, ignore=True)
        database.table("origins").insert_all(origins, ignore=True)
        database.table("proposals").insert_all(proposals)
        database.execute(_LABEL_KERNELS)
        database.table("kernels").enable_fts(["name", "code"])
        summary = describe(database.conn, target), describe_rejections(database.conn, target)
    logger.log(DETAIL, "%s", "\n".join(filter(None, summary)))


def _id_of(kernel: KernelRecord) -> str:
    # A spec names arguments, so under one their names do matter.
    content = kernel.code if kernel.spec else kernel.shape or kernel.code
    return digest(
        [kernel.name, kernel.variant, kernel.status, content or kernel.origin, kernel.spec]
    )


def _kernel_row(kernel: KernelRecord) -> dict[str, object]:
    plain = {"name", "variant", "origin", "code", "status", "reason", "spec"}
    return {
        **kernel.model_dump(include=plain),
        "missing": _json(kernel.missing),
        "signatures": _json(kernel.signatures),
        "symbols": _json(kernel.symbols),
        "features": _json(features_of(kernel.code)) if kernel.status == "ok" else None,
    }


def _origin(kernel: KernelRecord, labels: Sequence[Labels]) -> dict[str, object]:
    matching = [
        each
        for each in labels
        if fnmatchcase(kernel.origin, each.files) and fnmatchcase(kernel.name, each.kernel)
    ]
    return {
        "origin": kernel.origin,
        "line": kernel.line,
        "benchmark": next((each.benchmark for each in matching if each.benchmark), None),
        "oracle": any(each.oracle for each in matching),
    }


def _json(value: object) -> str:
    return to_json(value).decode()
