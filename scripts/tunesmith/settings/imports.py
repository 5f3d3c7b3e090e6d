"""An entry under `imports:`, and the `aliases:` section."""

from pathlib import Path

from pydantic import model_validator

from tunesmith.documents import Model


class Import(Model):
    path: Path
    device: str | None = None  # for files that do not name theirs

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, value: object) -> object:
        return {"path": value} if isinstance(value, str) else value


class Aliases(Model):
    vendors: dict[str, str] = {}
    devices: dict[str, str] = {}
