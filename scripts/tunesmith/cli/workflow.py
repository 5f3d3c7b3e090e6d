"""`tunesmith --cores N`: run the packaged workflow on the current folder."""

import gc
import signal
from pathlib import Path

from tunesmith.opencl.asking import start_listing
from tunesmith.snakemake_glue.locations import snakefile, workflow_folder


def run_workflow(arguments: list[str]) -> None:
    workflow = workflow_folder()
    # `--profile profiles/slurm` means ours unless the current folder has one of that name.
    for index, word in enumerate(arguments[:-1], 1):
        packaged = workflow / arguments[index]
        if word == "--profile" and not Path(arguments[index]).exists() and packaged.exists():
            arguments[index] = str(packaged)
    if not any(word.startswith(("--profile", "--executor")) for word in arguments):
        start_listing()  # with those, the devices may be elsewhere
    # Snakemake's imports make no garbage, and searching them for some takes a fifth of a start.
    gc.disable()
    from snakemake.cli import main as snakemake

    gc.freeze()
    gc.set_threshold(100_000)  # nor does a plan, whose jobs all stay
    gc.enable()
    # As after `| head`: Snakemake's scheduler waits forever once it cannot report a job's end.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    snakemake(["--snakefile", snakefile(), *arguments])
