"""The commands about this machine's devices and drivers."""

import os
from typing import Annotated

import typer

from tunesmith.cli.executing import become, check_program
from tunesmith.errors import DeviceError
from tunesmith.opencl.drivers import (
    can_fetch,
    how_to_get_a_device,
    note_of_a_device,
    program_environment,
)
from tunesmith.opencl.lending import has_chosen_drivers, lent_variables

Program = Annotated[list[str], typer.Argument(help="The program and its arguments.")]


def get_a_device() -> None:
    """Any command may be the first on a machine where no device works."""
    if can_fetch() and not note_of_a_device().exists():
        from tunesmith.opencl.discovery import provide_a_device
        from tunesmith.settings.config import may_fetch_driver

        if may_fetch_driver():
            provide_a_device()


def own_or_lent_environment() -> dict[str, str]:
    """For a user's program: its own drivers, or ours if it would have no working one."""
    from tunesmith.opencl.discovery import settle_lending

    if not has_chosen_drivers():
        get_a_device()
        settle_lending()
    return dict(os.environ) | lent_variables()


def devices() -> None:
    """List this machine's devices, and prove each by a launch."""
    from concurrent.futures import ThreadPoolExecutor

    from tunesmith.opencl.discovery import full_name, label_of, listed_slots, prove

    get_a_device()
    working = 0
    slots = {slot.device.key: slot for slot in reversed(listed_slots())}.values()
    with ThreadPoolExecutor() as threads:
        proofs = [(slot.device, threads.submit(prove, slot)) for slot in slots]
    for device, proof in proofs:
        try:
            proof.result()
        except DeviceError as error:
            print(f"{full_name(device)}\n  does not work: {' '.join(str(error).split())}")
            continue
        working += 1
        print(f"{full_name(device)}\n  {device.type}, {device.vendor}, driver {device.driver}")
        print(f"  works; its label is {label_of(device)}")
    if not working:
        raise DeviceError(f"no working OpenCL device here; {how_to_get_a_device()}")


def run_with_drivers(program: Program) -> None:
    """Run a program with the drivers that tunesmith installed."""
    check_program(program[0])
    get_a_device()
    become(program, program_environment())
