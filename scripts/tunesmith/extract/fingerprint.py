"""One digest of all that a source's extraction reads, so that it reruns just when it must.

Contents count, not times or places, so a folder that is moved or copied stays up to date.
"""

from contextlib import suppress
from pathlib import Path

from tunesmith.digests import digest, file_digest
from tunesmith.errors import TunesmithError
from tunesmith.extract.binding import found_specs, listed_specs
from tunesmith.extract.includes import Headers, Inliner
from tunesmith.extract.inventory import Inventory, kind_of, take_inventory, walk
from tunesmith.extract.limits import RefusedError
from tunesmith.extract.reading import read_file
from tunesmith.settings.sources import Source


def fingerprint(name: str, source: Source) -> str:
    """Also checks the source's paths and specs, before any work starts."""
    for folder in source.include:
        if not folder.expanduser().is_dir():
            raise TunesmithError(f"sources.{name}.include: there is no folder `{folder}`")
    specs = list(listed_specs(name, source))
    contents = {}
    if source.path:
        inventory = take_inventory(name, source)
        specs += found_specs(inventory)
        variants = [v.defines for each in specs for v in each.spec.variants.values()]
        defines = [{}, *(each.spec.defines for each in specs), *variants]
        contents = _contents(inventory, source, defines)
    return digest([contents, [(each.path.name, each.spec.model_dump_json()) for each in specs]])


def _contents(
    inventory: Inventory, source: Source, defines: list[dict[str, str]]
) -> dict[str, str]:
    headers = Headers(inventory.root, source.include)
    # Only a define that looks like a file's name can change what is included.
    choices = [{}, *(each for each in defines if any(v[:1] in '"<' for v in each.values() if v))]
    for path in inventory.files:
        if kind_of(path) not in ("archive", "database"):
            with suppress(OSError, RefusedError):
                if b"include" in path.read_bytes():
                    for document in read_file(path, path.name, headers).documents:
                        for choice in choices:
                            with suppress(OSError, RefusedError):
                                Inliner(headers, source.defines | choice).add(document)
    files = {path.relative_to(inventory.root).as_posix(): path for path in inventory.files}
    files |= {f"#{index}": path for index, path in enumerate(headers.included)}
    if any(kind_of(path) in ("archive", "database") for path in inventory.files):
        folders = (path for folder in source.include for path in walk(folder.expanduser()))
        files |= {f"include {index}": path for index, path in enumerate(folders)}
    return {name: _digest(path) for name, path in files.items()}


def _digest(path: Path) -> str:
    try:
        return file_digest(path)
    except OSError as error:
        return str(error.errno)
