"""Check the configurations that a case may shortlist."""

from collections.abc import Mapping, Sequence

from tunesmith.tuning.cases import Case
from tunesmith.tuning.device_workers import DeviceWorkers


class Verifier:
    def __init__(self, workers: DeviceWorkers) -> None:
        self._workers = workers

    def look_ahead(self, case: Case, parameters: Mapping[str, object]) -> None:
        """Start on a configuration that will probably be asked for."""

    async def verify(self, case: Case, entrants: Sequence[Mapping[str, object]]) -> None:
        """Afterwards, the case's finalists may be others."""

    def close(self) -> None:
        """Stop its workers."""
