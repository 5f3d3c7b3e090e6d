"""One digest of all that a source's extraction reads, so that it reruns just when it must.

Contents count, not times or places, so a folder that is moved or copied stays up to date.
"""

import re
import shlex
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from tunesmith.digests import digest, file_digest
from tunesmith.errors import TunesmithError
from tunesmith.extract.sources.documents import read_file
from tunesmith.extract.sources.inventory import (
    Inventory,
    is_misnamed_spec,
    kind_of,
    take_inventory,
    walk,
)
from tunesmith.extract.sources.programs import ProgramFiles
from tunesmith.extract.sources.recorded import recordings_of, specs_of_recordings
from tunesmith.extract.with_specs.files import SpecFile, found_specs, listed_specs
from tunesmith.logs import logger
from tunesmith.record.recording import describing_files
from tunesmith.settings.sources import Source
from tunesmith.syntax.includes import Document, Headers, Inliner
from tunesmith.syntax.limits import MAX_PROSE_BYTES, RefusedError


def fingerprint(name: str, source: Source) -> str:
    """Also checks the source's paths and specs, before any work starts."""
    if recordings := recordings_of(source):
        assert source.path
        files = [path for folder in recordings for path in describing_files(folder)]
        specs_beside = specs_of_recordings(name, source)
        _name_misnamed_specs([*recordings, source.path.expanduser()], specs_beside)
        scripts = [path for each in specs_beside for path in sorted(each.parent.glob("*.py"))]
        return digest([*map(_digest, files + specs_beside + scripts)])
    for folder in source.include:
        if not folder.expanduser().is_dir():
            raise TunesmithError(f"sources.{name}.include: there is no folder `{folder}`")
    specs = list(listed_specs(name, source))
    contents: list[object] = []
    if source.command:
        contents.append(sampler_digest(source))
        is_opaque = True
    else:
        inventory = take_inventory(name, source)
        specs += found_specs(inventory)
        _name_misnamed_specs((each.parent for each in inventory.files), (s.path for s in specs))
        finder = ProgramFiles(Headers(inventory.root, source))  # the inventory may lack them
        programs = (source.program, *(each.spec.program for each in specs))
        contents += [_digest(path) for each in programs for path in finder.present(each)]
        contents += [(str(p.relative_to(inventory.root)), _digest(p)) for p in inventory.files]
        contents += map(_digest, _included(inventory, source, specs))
        is_opaque = any(kind_of(path) in ("archive", "database") for path in inventory.files)
    if is_opaque:  # what it includes is not known yet
        paths = (path for folder in source.include for path in walk(folder.expanduser()))
        contents += [(path.name, _digest(path)) for path in paths if path.is_file()]
    return digest([contents, [(each.path.name, each.spec.model_dump_json()) for each in specs]])


def _name_misnamed_specs(folders: Iterable[Path], specs: Iterable[Path]) -> None:
    read = {each.resolve() for each in specs}
    files = sorted(path for folder in {*folders} for path in folder.iterdir())
    for path in filter(is_misnamed_spec, files):
        if path.resolve() not in read:
            name = f"{path.name.partition('.')[0]}.tune.yaml"
            logger.warning("%s looks like a spec, but is not read; rename it to %s", path, name)


def sampler_digest(source: Source) -> str:
    """Covers what decides the samples: the settings, and the scripts that the command names."""
    words: list[str] = []
    with suppress(ValueError):  # the shell will say what is wrong with it
        words = shlex.split(source.command or "")
    scripts = [file_digest(Path(word)) for word in words if _is_script(Path(word))]
    return digest([source.command, source.seed, source.batch, scripts])


def _is_script(path: Path) -> bool:
    """Not an interpreter, which may be upgraded, nor a log, which the command itself may write."""
    with suppress(OSError):
        return path.suffix in (".py", ".sh") and path.is_file()
    return False


def _included(inventory: Inventory, source: Source, specs: Sequence[SpecFile]) -> list[Path]:
    headers = Headers(inventory.root, source)
    given = [each.spec.defines for each in specs]
    given += [variant.defines for each in specs for variant in each.spec.variants.values()]
    # Only a define that looks like a file's name can change what is included.
    choices: list[dict[str, str]] = [
        {},
        *(each for each in given if any(v.startswith(('"', "<")) for v in each.values())),
    ]
    for path in filter(_may_include, inventory.files):
        parts = read_file(path, "", headers)
        for document in (part for part in parts if isinstance(part, Document)):
            for choice in choices:
                with suppress(OSError, RefusedError):
                    Inliner(headers, source.defines | choice).add(document)
    return headers.included


def _may_include(path: Path) -> bool:
    with suppress(OSError):
        if kind_of(path) not in ("archive", "database") and path.stat().st_size <= MAX_PROSE_BYTES:
            return re.search(rb"#[ \t]*include", path.read_bytes()) is not None
    return False


def _digest(path: Path) -> str:
    try:
        return file_digest(path)
    except OSError as error:
        return str(error.errno)
