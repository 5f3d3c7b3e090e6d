"""The steps, for scripts that bring no event loop and no server."""

import asyncio
from pathlib import Path

from tunesmith.settings.tuning import TuneSettings
from tunesmith.tuning import steps
from tunesmith.tuning.driver_server import start_driver_server
from tunesmith.workers.worker import die_with_parent


def tune_kernels(
    corpus: Path,
    target: Path,
    hardware: Path,
    settings: TuneSettings,
    cores: int,
    only: list[str],
    imported: list[Path],
    shard: tuple[int, int],
    candidates: Path | None = None,
) -> None:
    die_with_parent()
    arguments = (corpus, target, hardware, settings, cores, only, imported, shard, candidates)
    with start_driver_server() as server:
        asyncio.run(steps.tune_kernels(*arguments, server=server))


def screen_kernels(corpus: Path, target: Path, settings: TuneSettings, cores: int) -> None:
    die_with_parent()
    arguments = (corpus, target, settings, cores, Path("results/journal"))
    with start_driver_server() as server:
        asyncio.run(steps.screen_kernels(*arguments, server=server))
