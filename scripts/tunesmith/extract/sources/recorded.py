"""Which recordings a source names, and the specs that go with them."""

from pathlib import Path

from tunesmith.extract.sources.inventory import is_misnamed_spec, is_spec, spec_paths
from tunesmith.record.recording import is_recording
from tunesmith.settings.sources import Source


def recordings_of(source: Source) -> list[Path]:
    """Its path is a recording, or a folder of nothing else."""
    if not source.path or not (folder := source.path.expanduser()).is_dir():
        return []
    if is_recording(folder):
        return [folder]
    visible = sorted(each for each in folder.iterdir() if not each.name.startswith("."))
    inside = [each for each in visible if not (is_spec(each) or is_misnamed_spec(each))]
    return inside if all(map(is_recording, inside)) else []


def specs_of_recordings(name: str, source: Source) -> list[Path]:
    """Those under the source's `specs:`, and those in its folder."""
    assert source.path
    found = {path.resolve(): path for path in spec_paths(name, (*source.specs, source.path))}
    return list(found.values())
