"""The programs of recordings, with the text and the options that their own hosts built."""

from pathlib import Path

from tunesmith.record.recording import read_recording
from tunesmith.specs.recorded import Recorded
from tunesmith.tuning.building.programs import Program


class OwnTexts:
    """Reads each recording once."""

    def __init__(self) -> None:
        self._by_folder: dict[str, dict[str, Program]] = {}

    def of(self, recorded: Recorded) -> list[Program]:
        if recorded.folder not in self._by_folder:
            programs = (each.program for each in read_recording(Path(recorded.folder)).kernels)
            self._by_folder[recorded.folder] = {
                each.key: Program(each.source, each.options) for each in programs
            }
        return [self._by_folder[recorded.folder][key] for key in recorded.programs]
