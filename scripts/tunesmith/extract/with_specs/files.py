"""Find and load a source's specs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tunesmith.devices.macros import conditional_defines
from tunesmith.errors import InputError
from tunesmith.extract.sources.inventory import Inventory, spec_paths
from tunesmith.settings.sources import Source
from tunesmith.specs.loading import load_spec
from tunesmith.specs.spec import Spec


@dataclass(frozen=True)
class SpecFile:
    path: Path
    spec: Spec
    is_optional: bool = False  # it may be meant for a file that is not part of the source

    def __post_init__(self) -> None:
        try:
            conditional_defines(self.spec.device_defines)
        except ValueError as error:
            raise InputError(self.path, f"device_defines: {error}") from None

    @property
    def stem(self) -> str:
        return self.path.name.rsplit(".", 2)[0].lower()


def listed_specs(name: str, source: Source) -> Iterator[SpecFile]:
    """Those under the source's `specs:`."""
    for path in spec_paths(name, source.specs):
        if is_t1(path):
            from tunesmith.formats.t1.problems import load_t1

            yield SpecFile(path, load_t1(path))
        else:
            yield SpecFile(path, load_spec(path))


def is_t1(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def found_specs(inventory: Inventory) -> Iterator[SpecFile]:
    """Those that lie among the source's files."""
    stems = {path.stem.lower() for path in inventory.files}
    for path in inventory.specs:
        found = SpecFile(path, load_spec(path))
        yield SpecFile(path, found.spec, not inventory.is_whole_tree and found.stem not in stems)


def distinct(specs: Iterable[SpecFile]) -> list[SpecFile]:
    """A file that is both listed and found counts once, as it was first given."""
    by_path: dict[Path, SpecFile] = {}
    for each in specs:
        by_path.setdefault(each.path.resolve(), each)
    return list(by_path.values())
