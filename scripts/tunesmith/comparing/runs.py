"""Run the user's program again and again: plain or tuned, and timed or observed."""

import os
import stat
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tunesmith.errors import TunesmithError
from tunesmith.interposer.compiling import recorder_library
from tunesmith.interposer.environment import with_interposer
from tunesmith.interposer.tuned_library import LIBRARY, WITHHELD_VARIABLE
from tunesmith.record.observations import EntryName, Observation, read_observation

# A tuned run is taken to hang once it has lasted this many plain ones, and these seconds more.
_PATIENCE, _GRACE_SECONDS = 10, 60


class Ending(NamedTuple):
    seconds: float
    status: int


def listing(entries: Collection[EntryName]) -> str:
    """As the interposer reads it."""
    return "".join(f"{number} {key}\n" for key, number in sorted(entries))


class ProgramRuns:
    """Only `timed` runs are as the user's own. Observing slows a program."""

    def __init__(
        self, command: Sequence[str], environment: Mapping[str, str], results: Path, scratch: Path
    ) -> None:
        self._command, self._scratch = command, scratch
        self._plain, self._library = dict(environment), results / LIBRARY
        self._longest_plain = 0.0
        is_file = sys.stdin is not None and stat.S_ISREG(os.fstat(0).st_mode)
        self._input_start = os.lseek(0, 0, os.SEEK_CUR) if is_file else None

    def timed(self, withheld: Collection[EntryName] | None) -> Ending:
        """A plain run, or else a tuned one without these entries."""
        environment = self._plain if withheld is None else self._tuned(withheld)
        return self._run(environment, is_tuned=withheld is not None)

    def observed_plain(self) -> Observation:
        """Without a recording to write, the recorder only observes."""
        return self._observe(with_interposer(self._plain, recorder_library()), is_tuned=False)

    def observed_tuned(self, withheld: Collection[EntryName]) -> Observation:
        return self._observe(self._tuned(withheld), is_tuned=True)

    def observed_with_all_forms(self, withheld: Collection[EntryName]) -> Observation:
        """Also with those that are not compiled yet, which the next workflow run would do."""
        return self._observe(self._tuned(withheld) | {"TUNESMITH_LOAD_ALL": "1"}, is_tuned=True)

    def last_words(self) -> str:
        return (self._scratch / "stderr").read_bytes()[-2000:].decode(errors="replace").strip()

    def _tuned(self, withheld: Collection[EntryName]) -> dict[str, str]:
        path = self._scratch / "withheld"
        path.write_text(listing(withheld))
        return with_interposer(self._plain, self._library) | {WITHHELD_VARIABLE: str(path)}

    def _observe(self, environment: dict[str, str], *, is_tuned: bool) -> Observation:
        with tempfile.TemporaryDirectory(dir=self._scratch) as folder:
            variables = {"TUNESMITH_OBSERVATIONS": folder, "TUNESMITH_DIGEST_READS": "1"}
            ending = self._run(environment | variables, is_tuned=is_tuned)
            return read_observation(Path(folder), *ending)

    def _run(self, environment: dict[str, str], *, is_tuned: bool) -> Ending:
        if self._input_start is not None:
            os.lseek(0, self._input_start, os.SEEK_SET)
        stdin = subprocess.DEVNULL if self._input_start is None else None
        with (self._scratch / "stderr").open("wb") as stderr:
            start = time.perf_counter()
            try:
                process = subprocess.Popen(
                    self._command,
                    env=environment,
                    stdin=stdin,
                    stdout=subprocess.DEVNULL,
                    stderr=stderr,
                )
            except OSError as error:
                raise TunesmithError(f"cannot run `{self._command[0]}`: {error.strerror}") from None
        # `wait` with a timeout polls, which would round the time.
        watchdog = threading.Timer(_PATIENCE * self._longest_plain + _GRACE_SECONDS, process.kill)
        if is_tuned:
            watchdog.start()
        try:
            status = process.wait()
            seconds = time.perf_counter() - start
        finally:
            watchdog.cancel()
            process.kill()
        if not is_tuned:
            self._longest_plain = max(self._longest_plain, seconds)
        return Ending(seconds, status)
