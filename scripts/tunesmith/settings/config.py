"""The schema of `config.yaml`."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, model_validator

from tunesmith.documents import AnyCase, Model, read_yaml, validate
from tunesmith.errors import InputError, TunesmithError
from tunesmith.settings.devices import DeviceSettings
from tunesmith.settings.headers import HeaderSettings
from tunesmith.settings.imports import Aliases, Import
from tunesmith.settings.proposer import ProposerSettings
from tunesmith.settings.sources import Source
from tunesmith.settings.tuning import TuneSettings
from tunesmith.specs.spec import Listed

CONFIG_FILE = Path("config.yaml")


def _label(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9_.+-]*", name):
        raise ValueError("this becomes a file name: use letters, digits, `_`, `.`, `+` and `-`")
    return name


Label = Annotated[str, AfterValidator(_label)]
Export = Annotated[Literal["clblast", "acl", "t4", "cldnn", "clgen"], AnyCase]


class Config(Model):
    sources: dict[Label, Source] = {}
    devices: dict[Label, DeviceSettings] | None = None  # None: every working device here
    fetch_driver: bool = True  # where no device works
    imports: Annotated[tuple[Import, ...], Listed] = ()
    aliases: Aliases = Aliases()
    tune: TuneSettings = TuneSettings()
    proposer: ProposerSettings | None = None  # nothing is sent anywhere without one
    only: Annotated[tuple[str, ...], Listed] = ()  # measure just these kernels
    headers: HeaderSettings = HeaderSettings()
    exports: Annotated[tuple[Export, ...], Listed] = ()

    @model_validator(mode="after")
    def _has_work(self) -> Self:
        if not self.sources and not self.imports:
            raise ValueError("add `sources` or `imports`, such as `sources: {mine: {path: .}}`")
        return self


def load_config(given: Mapping[str, Any], file: Path = CONFIG_FILE) -> Config:
    """Settings that name `sources` or `imports` stand alone. Any others amend `config.yaml`."""
    if given.keys() & {"sources", "imports"}:
        return _validated(dict(given), file)
    if not CONFIG_FILE.is_file():
        raise InputError(CONFIG_FILE, "does not exist here; `tunesmith init` writes one")
    base = read_yaml(CONFIG_FILE) or {}
    try:
        return _validated(_amended(base, given), file)
    except TunesmithError:
        _validated(base, CONFIG_FILE)  # a mistake of its own is not the amending file's
        raise


def may_fetch_driver() -> bool:
    """For the commands that need no config, and so must work without one."""
    settings = read_yaml(CONFIG_FILE) if CONFIG_FILE.is_file() else None
    choice = settings.get("fetch_driver") if isinstance(settings, dict) else None
    alone = {"sources": {"any": {"path": "."}}, "fetch_driver": choice}
    return _validated(alone, CONFIG_FILE).fetch_driver


def read_config_files(files: Iterable[Path], last: Mapping[str, Any]) -> dict[str, Any]:
    """Each amends the ones before it, and `last` amends them all."""
    merged: Any = {}
    for file in files:
        if not isinstance(content := read_yaml(file), dict):
            raise InputError(file, "expected `key: value` pairs here")
        merged = _amended(merged, content)
    return dict(_amended(merged, last))


def _validated(data: object, file: Path) -> Config:
    if isinstance(data, dict):
        data = {key: value for key, value in data.items() if value is not None}
    return validate(Config, data, file)


def _amended(base: object, changes: Mapping[str, Any]) -> Any:
    if not isinstance(base, dict):
        return changes or base
    return base | {
        key: _amended(base.get(key), value) if isinstance(value, Mapping) else value
        for key, value in changes.items()
    }
