"""Lend a program one of tunesmith's drivers, but only if it would have no working one.

`tunesmith run` asks this at every start, so it imports almost nothing, and reads a note that
`discovery.settle_lending` has left.
"""

# ruff: noqa: PTH111, PTH112, PTH123, PTH208

import os
import sys
import zlib

SYSTEM_VENDORS = "/etc/OpenCL/vendors"
_CHOOSING_VARIABLES = ("OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "OPENCL_VENDOR_PATH")


def lent_variables() -> dict[str, str]:
    """What to add to the program's environment."""
    if has_chosen_drivers():
        return {}
    try:
        with open(lending_note(), "rb") as note:
            vendors = os.fsdecode(note.read())
    except OSError:
        vendors = ""
    if not os.path.isdir(vendors) and not system_drivers():
        from tunesmith.opencl.drivers import lendable_vendors

        vendors = lendable_vendors()
    return {"OCL_ICD_VENDORS": vendors} if os.path.isdir(vendors) else {}


def has_chosen_drivers() -> bool:
    """By a variable, or in a conda environment, whose loader has a folder of its own."""
    conda = os.environ.get("CONDA_PREFIX")
    is_in_conda = conda and _drivers_in(conda + SYSTEM_VENDORS)
    return bool(is_in_conda) or any(map(os.environ.get, _CHOOSING_VARIABLES))


def system_drivers() -> list[str]:
    return _drivers_in(SYSTEM_VENDORS)


def lending_note() -> str:
    """It names the folder of drivers to lend. It is empty where one of the system's works."""
    facts = [os.uname().nodename, sys.prefix, *system_drivers()]
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return f"{cache}/tunesmith/lending/{zlib.crc32(ascii(facts).encode()):08x}"


def _drivers_in(folder: str) -> list[str]:
    names = os.listdir(folder) if os.access(folder, os.R_OK | os.X_OK) else []
    paths = (f"{folder}/{name}" for name in names if name.endswith(".icd"))
    return sorted(filter(os.path.isfile, paths))
