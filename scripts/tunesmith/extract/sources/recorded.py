"""Which recordings a source names, and the specs that go with them."""

from pathlib import Path

from tunesmith.errors import TunesmithError
from tunesmith.extract.sources.inventory import is_spec, walk
from tunesmith.record.recording import is_recording
from tunesmith.settings.sources import Source


def recordings_of(source: Source) -> list[Path]:
    """Its path is a recording, or a folder of nothing else."""
    if not source.path or not (folder := source.path.expanduser()).is_dir():
        return []
    if is_recording(folder):
        return [folder]
    visible = sorted(each for each in folder.iterdir() if not each.name.startswith("."))
    inside = [each for each in visible if not is_spec(each)]
    return inside if all(map(is_recording, inside)) else []


def specs_of_recordings(name: str, source: Source) -> list[Path]:
    """Those under the source's `specs:`, and those in its folder."""
    assert source.path
    found = {}
    for listed in (path.expanduser() for path in (*source.specs, source.path)):
        if not listed.exists():
            raise TunesmithError(f"sources.{name}.specs: `{listed}` does not exist")
        for path in filter(is_spec, walk(listed)) if listed.is_dir() else [listed]:
            found[path.resolve()] = path
    return list(found.values())
