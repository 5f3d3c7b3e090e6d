"""The `tunesmith` command: a few verbs of its own, and otherwise the packaged workflow."""

import argparse
import gc
import os
import shutil
import signal
import sys
from importlib import import_module
from pathlib import Path

from tunesmith import __version__
from tunesmith.errors import DeviceError, TunesmithError
from tunesmith.logs import log_to
from tunesmith.opencl.asking import start_listing
from tunesmith.opencl.drivers import how_to_get_a_device, program_environment

_USAGE = """\
usage: tunesmith --cores N [TARGET ...]   run the workflow on ./config.yaml; takes Snakemake's flags
       tunesmith init [PATH]              write a config for a tree of kernels, or a starter spec
       tunesmith devices                  list this machine's devices, and prove each by a launch
       tunesmith forget DEVICE KERNEL     delete one kernel's measurements, so that they are redone
       tunesmith trace KERNEL [ENTRY]     show the trials behind an entry of the headers
       tunesmith with PROGRAM ...         run a program that needs the drivers that came from PyPI
       tunesmith cldnn -kernels DIR ...   embed a folder of .cl files as clDNN's generator does
"""
# Imported only when asked for, since every run of the workflow starts here too.
_VERBS_ELSEWHERE = {
    "init": "tunesmith.cli.starter",
    "cldnn": "tunesmith.formats.cldnn",
    "trace": "tunesmith.headers.trace",
}


def main() -> None:
    verb, *rest = sys.argv[1:] or ["--help"]
    if verb not in ("-h", "--help", "--version", "devices", "forget", "with", *_VERBS_ELSEWHERE):
        run_workflow([verb, *rest])  # it never returns, and the Snakefile routes its own messages
    with log_to(None):
        if verb in ("-h", "--help"):
            print(_USAGE, end="")
        elif verb == "--version":
            print(__version__)
        elif verb == "devices":
            list_devices(rest)
        elif verb == "forget":
            forget(rest)
        elif verb == "with":
            run_with_drivers(rest)
        else:
            import_module(_VERBS_ELSEWHERE[verb]).main(rest)


def workflow_folder() -> Path:
    """Inside an installed package; in a checkout, two folders up."""
    package = Path(__file__).parent.parent
    return package / "workflow" if (package / "workflow").is_dir() else package.parent.parent


def snakefile() -> str:
    """For another workflow's `module` statement."""
    return str(workflow_folder() / "Snakefile")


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


def list_devices(arguments: list[str]) -> None:
    from tunesmith.opencl.discovery import full_name, label_of, listed_slots, prove

    argparse.ArgumentParser("tunesmith devices").parse_args(arguments)
    working = 0
    for slot in {slot.device.key: slot for slot in reversed(listed_slots())}.values():
        device = slot.device
        try:
            prove(slot)
        except DeviceError as error:
            print(f"{full_name(device)}\n  does not work: {' '.join(str(error).split())}")
            continue
        working += 1
        print(f"{full_name(device)}\n  {device.type}, {device.vendor}, driver {device.driver}")
        print(f"  works; its label is {label_of(device)}")
    if not working:
        raise DeviceError(f"no working OpenCL device here; {how_to_get_a_device()}")


def run_with_drivers(arguments: list[str]) -> None:
    if not arguments or arguments[0].startswith("-"):
        raise TunesmithError("usage: tunesmith with PROGRAM [ARGUMENT ...]")
    if not shutil.which(arguments[0]):
        raise TunesmithError(f"there is no program `{arguments[0]}`; for one here, start with ./")
    os.execvpe(arguments[0], arguments, program_environment())


def forget(arguments: list[str]) -> None:
    from tunesmith.tuning.assignments import JOURNALS, note_forgetting

    parser = argparse.ArgumentParser("tunesmith forget")
    parser.add_argument("device", help="a label, as under results/journal/")
    parser.add_argument("kernel")
    asked = parser.parse_args(arguments)
    journals = {(path.parent.name, path.name): path for path in JOURNALS.glob("*/*/")}
    if (asked.device, asked.kernel) not in journals:
        raise TunesmithError(f"{JOURNALS} has no folder {asked.device}/{asked.kernel}")
    note_forgetting(asked.device)
    shutil.rmtree(journals[asked.device, asked.kernel])
    print(f"The next run measures {asked.kernel} on {asked.device} afresh.")
