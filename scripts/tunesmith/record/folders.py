"""Prepare a recording's folder for a program's processes, and tidy it after them."""

import json
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from tunesmith.errors import InputError
from tunesmith.record.process_logs import read_process_log
from tunesmith.record.recording import FORMAT, MARKER, Recording, check_format, is_recording

_PARTS = ("processes", "data")
_SET_ASIDE = ".earlier"
_INTERPRETERS = re.compile(r"python[\d.]*|(?:ba|da|z)?sh")


def name_for(command: Sequence[str]) -> str:
    """The program's name, or that of the script that an interpreter is given."""
    program = Path(command[0])
    if _INTERPRETERS.fullmatch(program.name) and "-c" not in command[1:2]:
        program = next((Path(word) for word in command[1:] if word[:1] != "-"), program)
    return re.sub(r"[^\w.+-]", "_", program.stem, flags=re.ASCII).lstrip(".+-") or "program"


def prepare(folder: Path, *, keep_earlier: bool) -> None:
    """Earlier launches that are not kept are set aside until `finish`. The user's specs stay."""
    if folder.exists() and not is_recording(folder) and any(folder.iterdir()):
        raise InputError(folder, "exists and is no recording; choose another with --name")
    if keep_earlier and is_recording(folder):
        check_format(folder)
    shutil.rmtree(folder / _SET_ASIDE, ignore_errors=True)
    (folder / _SET_ASIDE).mkdir(parents=True)
    for name in () if keep_earlier else (*_PARTS, MARKER):
        if (folder / name).exists():
            (folder / name).rename(folder / _SET_ASIDE / name)
    for name in _PARTS:
        (folder / name).mkdir(exist_ok=True)
    (folder / ".gitignore").write_text("# It holds the program's data.\n*\n")
    (folder / MARKER).write_text(json.dumps({"format": FORMAT}) + "\n")


def finish(folder: Path) -> None:
    """A run that launched nothing, such as one with a wrong argument, changes nothing."""
    if not any(folder.glob("processes/*.jsonl")) and is_recording(folder / _SET_ASIDE):
        for name in _PARTS:
            shutil.rmtree(folder / name)
        for path in (folder / _SET_ASIDE).iterdir():
            path.replace(folder / path.name)
    shutil.rmtree(folder / _SET_ASIDE, ignore_errors=True)
    files = {path.name for path in folder.glob("*")}
    if not any(folder.glob("processes/*.jsonl")) and files == {*_PARTS, MARKER, ".gitignore"}:
        shutil.rmtree(folder)


def recorder_variables(folder: Path, max_bytes: int, *, rebuild: bool = False) -> dict[str, str]:
    """What tells the recorder where to write."""
    limit = {"TUNESMITH_RECORDING": str(folder.absolute()), "TUNESMITH_RECORDING_BYTES": max_bytes}
    rebuilding = {"TUNESMITH_REBUILD": 1} if rebuild else {}
    return {name: str(value) for name, value in (limit | rebuilding).items()}


def remove_unused_data(recording: Recording) -> int:
    """Keeps the inputs of the chosen launches and all texts. It returns the bytes that remain."""
    launches = [launch for kernel in recording.kernels for launch in kernel.launches]
    used = {each.contents for launch in launches for each in launch.allocations}
    for path in recording.folder.glob("processes/*.jsonl"):
        used |= {each.source for each in read_process_log(path).programs}
    remaining = 0
    for path in recording.folder.glob("data/*"):
        if path.name in used:
            remaining += path.stat().st_size
        else:
            path.unlink(missing_ok=True)
    return remaining
