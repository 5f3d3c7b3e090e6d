"""The second round. It is short, so one job does all of a device's sources and queues once."""

from pathlib import Path

from tunesmith.settings.tuning import TuneSettings
from tunesmith.tuning.job import tune_kernels


def measure_candidates(
    corpora: list[Path],
    targets: list[Path],
    hardware: Path,
    settings: TuneSettings,
    cores: int,
    only: list[str],
    candidates: Path,
) -> None:
    """Measure the other devices' leaders, and write a database for each source."""
    for corpus, target in zip(corpora, targets, strict=True):
        tune_kernels(corpus, target, hardware, settings, cores, only, [], (0, 1), candidates)
