"""Extract a source once, outside the user's folder, to see what it holds and lacks."""

import os
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from tunesmith.cores import usable_cores
from tunesmith.extract.records import KernelRecord, read_records
from tunesmith.extract.sources.inventory import take_inventory, walk
from tunesmith.extract.sources.recorded import recordings_of
from tunesmith.extract.step import extract_kernels
from tunesmith.settings.sources import Source

_LOST_INCLUDE = re.compile(r"cannot find (.+?) inside the source")
_USUAL_NEIGHBOURS = (".", "include", "inc", "headers", "common")  # of the source's parent
_MOST_ROUNDS = 4  # a header that is found may include more


@dataclass(frozen=True)
class Survey:
    name: str
    source: Source
    records: list[KernelRecord]

    @property
    def root(self) -> Path:
        return root_of(self.name, self.source)

    @property
    def missing_macros(self) -> Counter[str]:
        """How many kernels lack each."""
        lacking = (each for each in self.records if each.status == "needs_defines")
        return Counter(name for each in lacking for name in each.missing)

    @property
    def lost_includes(self) -> dict[str, str]:
        """Each with the file that wants it."""
        found = ((_LOST_INCLUDE.search(each.reason), each.origin) for each in self.records)
        return {match[1]: origin for match, origin in found if match}


def root_of(name: str, source: Source) -> Path:
    if source.path and recordings_of(source):
        return source.path.expanduser()
    return take_inventory(name, source).root


def survey(name: str, source: Source) -> Survey:
    with TemporaryDirectory(prefix="tunesmith-") as scratch:
        target = Path(scratch) / "extracted" / f"{name}.jsonl"
        target.parent.mkdir()
        extract_kernels(name, source, target, usable_cores())
        return Survey(name, source, [each.kernel for each in read_records(target) if each.kernel])


def survey_with_includes(name: str, source: Source) -> Survey:
    """Adds the include folder of each header that has just one likely place."""
    found = survey(name, source)
    for _ in range(_MOST_ROUNDS):
        folders = dict.fromkeys([*found.source.include, *_folders_for(found)])
        if len(folders) == len(found.source.include):
            break
        found = survey(name, source.model_copy(update={"include": tuple(folders)}))
    return found


def _folders_for(found: Survey) -> list[Path]:
    lost, root = found.lost_includes, found.root
    inside = {path.parent for path in walk(root)} if lost else set()
    inside |= {parent for folder in inside for parent in folder.parents if root in parent.parents}
    outside = {Path(os.path.normpath(root / ".." / name)) for name in _USUAL_NEIGHBOURS}
    folders = []
    for name, origin in lost.items():
        if Path(name).is_absolute():
            continue
        if ".." in Path(name).parts:
            header = Path(os.path.normpath((root / origin).parent / name))
            places = [header.parent] if header.is_file() and header.parent in outside else []
        else:
            places = [each for each in inside if (each / name).is_file()]
            places = places or [each for each in outside if (each / name).is_file()]
        folders += places if len(places) == 1 else []
    return folders
