"""The workflow's steps that make the library of `tunesmith run` ready for its first use."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tunesmith.interposer.compiling import build_tuned_library, untuned_library
from tunesmith.interposer.kernel_facts import facts_header, kernel_facts
from tunesmith.interposer.savings import savings_by_device, savings_table
from tunesmith.interposer.tuned_library import WITHHELD, library_checksum
from tunesmith.logs import logger
from tunesmith.opencl.discovery import settle_lending
from tunesmith.opencl.drivers import program_environment

_WARMING_SECONDS = 300


def build_untuned_library(library: Path) -> None:
    """Into the results, where a cluster's nodes find it too."""
    shutil.copyfile(untuned_library(), library)


def build_interposer(
    include: Path, defaults: Path, library: Path, digest: Path, cores: int
) -> None:
    """`include` is the folder of the generated headers, which is named after their namespace."""
    facts = facts_header(kernel_facts(defaults)) + savings_table(savings_by_device(defaults))
    build_tuned_library(include / "runtime.hpp", include.name, library, facts=facts)
    library.with_name(Path(WITHHELD).name).unlink(missing_ok=True)  # the headers now lack those
    digest.write_text(library_checksum(library))
    settle_lending()
    with ThreadPoolExecutor(cores) as pool:  # processes, since drivers compile on one thread
        for outcome in pool.map(lambda shard: _warm_cache(library, shard, cores), range(cores)):
            logger.info("%s", outcome)


def _warm_cache(library: Path, shard: int, shards: int) -> str:
    """A failure only leaves the building to the program's first run."""
    command = [sys.executable, "-P", "-m", "tunesmith.interposer.warming", library.absolute()]
    try:
        done = subprocess.run(
            [*map(str, [*command, shard, shards, 0])],
            env=program_environment(),
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_WARMING_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return "building ahead took too long"
    return (done.stdout + done.stderr).strip()
