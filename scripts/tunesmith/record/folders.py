"""Record into a private draft, and only then change the recording, so that none is ever lost."""

import json
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from tunesmith.errors import InputError
from tunesmith.record.process_logs import read_process_log
from tunesmith.record.recording import FORMAT, MARKER, Recording, is_recording, read_recording
from tunesmith.storage.files import replace_text

OBSERVATIONS = "observations"  # in a draft
_PARTS = ("data", "processes", "profiles")
_DRAFT = ".draft-"
_LOCK = ".lock"
_INTERPRETERS = re.compile(r"python[\d.]*|(?:ba|da|z)?sh")


def name_for(command: Sequence[str]) -> str:
    """The program's name, or that of the script that an interpreter is given."""
    program = Path(command[0])
    if _INTERPRETERS.fullmatch(program.name) and "-c" not in command[1:2]:
        program = next((Path(word) for word in command[1:] if word[:1] != "-"), program)
    return re.sub(r"[^\w.+-]", "_", program.stem, flags=re.ASCII).lstrip(".+-") or "program"


def check_target(folder: Path, *, keep_earlier: bool) -> None:
    if folder.exists() and not is_recording(folder) and any(folder.iterdir()):
        raise InputError(folder, "exists and is no recording; choose another with --name")
    if keep_earlier and is_recording(folder):
        read_recording(folder)


@contextmanager
def draft_beside(folder: Path) -> Iterator[Path]:
    """An empty recording, which is deleted afterwards. So are those that a killed run has left."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as in_use:
        with FileLock(folder.parent / _LOCK):
            for abandoned in folder.parent.glob(f"{_DRAFT}*"):
                with suppress(OSError), FileLock(abandoned / _LOCK, timeout=0):
                    shutil.rmtree(abandoned)
            draft = Path(tempfile.mkdtemp(prefix=_DRAFT, dir=folder.parent))
            in_use.enter_context(FileLock(draft / _LOCK))
        in_use.callback(shutil.rmtree, draft, ignore_errors=True)
        prepare(draft)
        yield draft


def prepare(folder: Path) -> None:
    """Make it a recording that only the user can read, and that the recorder can write to."""
    folder.mkdir(exist_ok=True)
    folder.chmod(0o700)
    replace_text(folder / MARKER, json.dumps({"format": FORMAT}) + "\n")
    replace_text(folder / ".gitignore", "# It holds the program's data.\n*\n")
    for name in _PARTS:
        (folder / name).mkdir(mode=0o700, exist_ok=True)


def recorder_variables(
    draft: Path,
    max_bytes: int,
    *,
    rebuild: bool = False,
    kernels: Sequence[str] = (),
    launches: range | None = None,
) -> dict[str, str]:
    """What tells the recorder where to write, and what."""
    (draft / OBSERVATIONS).mkdir(exist_ok=True)
    variables = {
        "TUNESMITH_RECORDING": draft.absolute(),
        "TUNESMITH_OBSERVATIONS": draft.absolute() / OBSERVATIONS,
        "TUNESMITH_RECORDING_BYTES": max_bytes,
        "TUNESMITH_RECORDING_KERNELS": ",".join(kernels),
    }
    if launches:
        variables["TUNESMITH_RECORDING_FIRST"] = launches[0]
        variables["TUNESMITH_RECORDING_LAST"] = launches[-1]
    if rebuild:
        variables["TUNESMITH_REBUILD"] = 1
    return {name: str(value) for name, value in variables.items()}


def files_of_runs(folder: Path) -> list[Path]:
    """Logs first, since a log without its counters would count for nothing."""
    patterns = ("processes/*.jsonl", "processes/*.counts", "profiles/*")
    return [path for pattern in patterns for path in folder.glob(pattern)]


def recorded_names(folder: Path) -> set[str]:
    """Of the kernels that can be tuned. A damaged recording has none."""
    try:
        return {each.name for each in read_recording(folder).kernels}
    except InputError:
        return set()


def adopt(draft: Path, folder: Path, replaced: Sequence[Path]) -> tuple[Recording, int]:
    """Move the draft's runs into the recording. It returns that, and the bytes of its data.

    Nothing is deleted before all is there, and the user's specs stay.
    """
    with FileLock(folder.parent / _LOCK):
        prepare(folder)
        for path in [*draft.glob("data/*"), *reversed(files_of_runs(draft))]:
            path.replace(folder / path.relative_to(draft))
        for path in replaced:
            path.unlink(missing_ok=True)
        recording = read_recording(folder)
        return recording, remove_unused_data(recording)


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
