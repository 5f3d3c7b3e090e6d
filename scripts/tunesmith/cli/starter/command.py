"""What `tunesmith init` writes, and where."""

import os
import re
import stat
from collections import Counter
from pathlib import Path

from tunesmith.cli.starter.survey import Survey, root_of, survey, survey_with_includes
from tunesmith.cli.starter.texts import EXAMPLE_CONFIG, config_text, spec_text
from tunesmith.documents import suggestion
from tunesmith.errors import InputError, TunesmithError
from tunesmith.extract.records import KernelRecord
from tunesmith.extract.sources.inventory import take_inventory, tree_inventory
from tunesmith.extract.sources.recorded import recordings_of
from tunesmith.inference.completion import IncompleteError
from tunesmith.remedies import remedy_for
from tunesmith.settings.config import CONFIG_FILE, load_config
from tunesmith.settings.sources import Source
from tunesmith.snakemake_glue.locations import RECORDINGS, workflow_folder

_EXAMPLE = ("axpy.cl", "axpy.py", "axpy.tune.yaml")
_SPECS = Path("specs")
_NEXT_STEP = "Now run: tunesmith --cores all"


def write_starter(path: Path | None, kernel: str | None, file: str | None) -> None:
    if kernel and CONFIG_FILE.exists():
        _write_spec(_configured(path), kernel, file)
    elif os.path.lexists(CONFIG_FILE):
        raise InputError(CONFIG_FILE, "exists, and stays as it is; `--kernel NAME` writes a spec")
    elif (path := path or _recordings_here()) or kernel or tree_inventory(Path(), ()).files:
        found = _first_survey(path or Path())
        if kernel:
            _write_spec([found], kernel, file)
        _write_config(found)
    else:
        _write_example()
    print(_NEXT_STEP)


def _recordings_here() -> Path | None:
    places = (RECORDINGS, Path())
    return next((each for each in places if recordings_of(Source(path=each))), None)


def _write_example() -> None:
    bundled = workflow_folder() / "kernels"
    files = {Path("kernels", name): (bundled / name).read_text("utf-8") for name in _EXAMPLE}
    _create(files | {CONFIG_FILE: EXAMPLE_CONFIG})


def _first_survey(path: Path) -> Survey:
    words = re.findall(r"[A-Za-z0-9_]+", path.resolve().name.partition(".")[0])
    name = "-".join(words).lower() or "mine"
    try:
        return survey_with_includes(name, Source(path=path))
    except TunesmithError as error:  # there is no config yet whose key could be wrong
        raise TunesmithError(str(error).removeprefix(f"sources.{name}.path: ")) from None


def _configured(path: Path | None) -> list[Survey]:
    """The config's sources that have files, or those of them that hold `path`."""
    sources = {name: each for name, each in load_config({}).sources.items() if each.path}
    if path:
        place = path.expanduser().resolve()
        roots = {name: root_of(name, each).resolve() for name, each in sources.items()}
        sources = {name: sources[name] for name in sources if place.is_relative_to(roots[name])}
    if not sources:
        what = f"`{path}`" if path else "a path"
        raise InputError(CONFIG_FILE, f"has no source with {what}; add it under `sources`")
    return [survey(name, source) for name, source in sources.items()]


def _write_config(found: Survey) -> None:
    if not _is_writable(found.root) or (_SPECS.is_dir() and not _holds(found, _SPECS)):
        _SPECS.mkdir(exist_ok=True)
        source = found.source.model_copy(update={"specs": (_SPECS,)})
        found = Survey(found.name, source, found.records)
    _create({CONFIG_FILE: config_text(found)})
    statuses = Counter(each.status for each in found.records)
    print(f"Kernels that compile: {statuses.pop('ok', 0)}")
    if statuses:
        counts = ", ".join(f"{n} ({remedy_for(why).meaning})" for why, n in statuses.most_common())
        print(f"Left out so far: {counts}. A run gives each reason.")


def _write_spec(surveys: list[Survey], name: str, file: str | None) -> None:
    found, kernel = _only_match(surveys, name, file)
    if recordings_of(found.source):
        where = found.source.path
        raise TunesmithError(
            f"`{name}` is recorded, and needs no spec. To tune its macros too, put one with "
            f"`kernel` and `parameters` into {where}"
        )
    if kernel.spec:
        raise TunesmithError(f"`{name}` ({kernel.origin}) has a spec already")
    if kernel.status != "ok":
        raise TunesmithError(f"`{name}` does not compile yet: {kernel.reason}")
    home = found.root / kernel.origin
    beside = home.is_file() and _is_writable(home.parent)
    listed = [path.expanduser() for path in found.source.specs if path.expanduser().is_dir()]
    folder = home.parent if beside else next(iter(listed), _SPECS)
    has_namesake = any(each.name == name and each is not kernel for each in found.records)
    try:
        signature = kernel.signatures[name]
        text = spec_text(name, kernel.code, signature, kernel.origin if has_namesake else None)
    except IncompleteError as error:
        raise TunesmithError(error.reason) from None
    stem = f"{home.stem}.{name}" if has_namesake else name
    _create({folder / f"{stem}.tune.yaml": text})
    if not (beside or listed or _holds(found, folder)) and CONFIG_FILE.exists():
        print(f"Add `specs: [{folder}]` to the source `{found.name}` in {CONFIG_FILE}.")


def _only_match(surveys: list[Survey], name: str, file: str | None) -> tuple[Survey, KernelRecord]:
    kernels = [(found, each) for found in surveys for each in found.records if each.name]
    named = [(found, each) for found, each in kernels if each.name == name]
    if not named:
        known = sorted({each.name for _, each in kernels})
        raise TunesmithError(f"there is no kernel `{name}`; {suggestion(name, known):.400}")
    chosen = {
        (found.name, each.origin): (found, each)
        for found, each in named
        if not file or f"/{each.origin}".endswith(f"/{file}")
    }
    if len(chosen) != 1:
        places = ", ".join(dict.fromkeys(each.origin for _, each in named))
        raise TunesmithError(f"`{name}` is defined in {places:.400}; choose one with --file")
    return next(iter(chosen.values()))


def _holds(found: Survey, folder: Path) -> bool:
    """Whether the source is a tree with this folder in it, whose specs are then found anyway."""
    if recordings_of(found.source):
        return folder.resolve().is_relative_to(found.root.resolve())
    inventory = take_inventory(found.name, found.source)
    return inventory.is_whole_tree and folder.resolve().is_relative_to(inventory.root.resolve())


def _is_writable(folder: Path) -> bool:
    """Its permissions count even for root, who could ignore them."""
    anyone = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
    return os.access(folder, os.W_OK) and bool(folder.stat().st_mode & anyone)


def _create(files: dict[Path, str]) -> None:
    for path in filter(os.path.lexists, files):
        raise InputError(path, "exists, and stays as it is; move it away first")
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
        print(f"Wrote {path}")
