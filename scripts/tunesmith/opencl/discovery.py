"""Find this machine's devices without loading a driver into the calling process."""

import os
import platform
import re
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import compress
from pathlib import Path

from platformdirs import user_cache_path

from tunesmith.devices.identity import Device, Identity
from tunesmith.devices.slots import Slot
from tunesmith.digests import digest
from tunesmith.errors import DeviceError
from tunesmith.logs import logger
from tunesmith.opencl import lending
from tunesmith.opencl.asking import answer_of, start_inquiry, start_listing
from tunesmith.opencl.drivers import (
    can_fetch,
    can_never_work,
    fetched_folder,
    how_to_get_a_device,
    lendable_vendors,
    note_of_a_device,
    system_libraries,
)
from tunesmith.storage.files import replace_text


@cache
def listed_slots() -> tuple[Slot, ...]:
    return _slots_in(answer_of(start_listing()))


def _slots_in(answer: str) -> tuple[Slot, ...]:
    lines = answer.splitlines()  # some drivers print here too
    return tuple(Slot.model_validate_json(line) for line in lines if line.startswith('{"device"'))


def prove(slot: Slot) -> None:
    """Raises DeviceError unless a kernel really runs."""
    answer_of(start_inquiry(slot.model_dump_json()))


def _works(slot: Slot) -> bool:
    notes, name = user_cache_path("tunesmith"), digest([platform.node(), slot.device.key])
    proven, hopeless = notes / "proven" / name, notes / "hopeless" / name
    if proven.exists() or hopeless.exists():
        return proven.exists()
    try:
        prove(slot)
    except DeviceError as error:
        logger.warning("Leaving out %s: %s", slot.device.name, " ".join(str(error).split()))
        if can_never_work(str(error)):
            replace_text(hopeless, str(error))
        return False
    replace_text(proven, "")
    return True


def working_devices(slots: Sequence[Slot]) -> list[Device]:
    """One for each identity: a device may be listed twice, or under two drivers."""
    found: dict[Identity, Device] = {}
    distinct = [*{slot.device.key: slot for slot in slots}.values()]
    with ThreadPoolExecutor() as proofs:  # each waits for a process that compiles
        for slot in compress(distinct, proofs.map(_works, distinct)):
            found.setdefault(slot.device.identity, slot.device)
    return list(found.values())


def label_of(device: Device) -> str:
    return re.sub(r"[^a-z0-9]+", "-", device.identity.name.lower()).strip("-") or device.type


def fetch_cpu_driver() -> None:
    """Install conda-forge's PoCL in the user's cache, and list the devices afresh."""
    folder, channel = fetched_folder(), os.environ.get("TUNESMITH_CONDA_CHANNEL", "conda-forge")
    logger.warning(
        "No OpenCL device works here, so PoCL, a free driver for the CPU, is fetched from %s into "
        "%s (130 MB, 500 MB on disk). `fetch_driver: false` turns this off.",
        *(channel, folder),
    )
    program = [sys.executable, "-P", "-m", "tunesmith.opencl.fetching", str(folder), channel]
    fetching = subprocess.run(program, stdout=subprocess.PIPE, text=True)
    if fetching.returncode:
        raise DeviceError(
            f"no working OpenCL device here, and PoCL could not be fetched "
            f"({fetching.stdout.strip():.200}). Run again online; or, {how_to_get_a_device()}"
        )
    start_listing.cache_clear()
    listed_slots.cache_clear()


def every_device(may_fetch: bool = True) -> dict[str, Device]:
    """Each distinct working device, by a label made from its name."""
    devices = working_devices(listed_slots())
    if not devices and may_fetch and can_fetch():
        fetch_cpu_driver()
        devices = working_devices(listed_slots())
    if not devices:
        raise DeviceError(f"no working OpenCL device here; {how_to_get_a_device()}")
    labels = [*map(label_of, devices)]
    return {
        label if labels.count(label) == 1 else f"{label}-{digest(device.identity)[:6]}": device
        for label, device in zip(labels, devices, strict=True)
    }


def provide_a_device() -> None:
    """Fetch a driver, unless there is a GPU or a CPU device that works."""
    if _has_a_device(listed_slots()):
        replace_text(note_of_a_device(), "")
    else:
        fetch_cpu_driver()


def settle_lending() -> None:
    """Note whether programs need our driver. Drivers that did not work are tried again."""
    note = Path(lending.lending_note())
    if lending.has_chosen_drivers() or (note.exists() and not note.stat().st_size):
        return
    if any(map(_driver_has_a_device, system_libraries())):
        replace_text(note, "")
    elif vendors := lendable_vendors():
        replace_text(note, vendors)


def _driver_has_a_device(library: str) -> bool:
    """To a folder of drivers, PyOpenCL's loader would add the embedded one, which programs lack."""
    try:  # loaders differ in the variable that names one
        inquiry = start_inquiry(OCL_ICD_VENDORS=library, OCL_ICD_FILENAMES=library)
        slots = _slots_in(answer_of(inquiry))
    except DeviceError:
        return True  # one that crashes the listing may still serve the program
    return _has_a_device(slots)


def _has_a_device(slots: Sequence[Slot]) -> bool:
    return any(slot.device.type != "cpu" for slot in slots) or bool(working_devices(slots))


def device_matching(match: str) -> Device | None:
    """The one device whose name or platform contains `match`, in any letter case."""
    slots = [slot for slot in listed_slots() if fits(match, slot.device)]
    # A choice of one needs no proof here: tuning on it is the proof.
    single = len({slot.device.key for slot in slots}) == 1
    devices = [slots[0].device] if single else working_devices(slots)
    if len(devices) > 1:
        names = "; ".join(map(full_name, devices))
        raise DeviceError(f"`match: {match}` fits several devices ({names}); make it longer")
    return devices[0] if devices else None


def fits(match: str, device: Device) -> bool:
    return match.lower() in full_name(device).lower()


def slots_of(device: Device) -> list[Slot]:
    """Each piece of hardware that is this device."""
    same = [slot for slot in listed_slots() if slot.device.key == device.key]
    return list({slot.hardware: slot for slot in reversed(same)}.values())[::-1]


def full_name(device: Device) -> str:
    return f"{device.platform}: {device.name}"
