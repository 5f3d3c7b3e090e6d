"""The commands about this machine's devices and drivers."""

from typing import Annotated

import typer

from tunesmith.cli.executing import become
from tunesmith.errors import DeviceError
from tunesmith.opencl.drivers import how_to_get_a_device, program_environment


def devices() -> None:
    """List this machine's devices, and prove each by a launch."""
    from concurrent.futures import ThreadPoolExecutor

    from tunesmith.opencl.discovery import full_name, label_of, listed_slots, prove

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


def run_with_drivers(
    program: Annotated[list[str], typer.Argument(help="The program and its arguments.")],
) -> None:
    """Run a program with the drivers that tunesmith installed."""
    become(program, program_environment())
