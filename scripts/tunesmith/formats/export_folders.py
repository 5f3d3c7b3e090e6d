"""An export's folder: safe file names, and notes on what the format had no room for."""

import re
from pathlib import Path

from tunesmith.digests import digest
from tunesmith.logs import logger

NOTES = "notes.txt"

_NAME_LENGTH = 100


class Folder:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._notes: dict[str, None] = {}
        self._warnings: list[str] = []
        self._owners: dict[str, str] = {}
        root.mkdir(parents=True, exist_ok=True)

    def name_for(self, text: str, owner: object = None) -> str:
        """A name that no other text or owner has here, even where letter case does not count."""
        key = digest([text, owner])
        name = "_".join(re.findall(r"[A-Za-z0-9+-]+", text))[:_NAME_LENGTH]
        if not name or self._owners.setdefault(name.lower(), key) != key:
            return f"{name}_{key[:8]}"
        return name

    def write(self, *parts: str, text: str) -> None:
        path = self._root.joinpath(*parts)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="\n")

    def note(self, text: str) -> None:
        self._notes[text] = None

    def warn(self, text: str) -> None:
        """A note that a user must see before using the export."""
        self._warnings.append(text)

    def write_notes(self) -> None:
        if notes := [*self._notes, *self._warnings]:
            self.write(NOTES, text="".join(f"{note}\n" for note in notes))
        if self._warnings:
            more = len(self._warnings) - 1
            others = f" ({more} more such notes are in {self._root / NOTES})" if more else ""
            logger.warning("%s%s", self._warnings[0], others)
        if self._notes:
            logger.warning(
                "not everything fits this format: %s (all %d notes are in %s)",
                *(next(iter(self._notes)), len(self._notes), self._root / NOTES),
            )
