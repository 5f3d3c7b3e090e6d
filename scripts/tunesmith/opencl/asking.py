"""Put a question to the drivers, in a process of their own. This module imports in no time."""

import subprocess
import sys
import threading
from functools import cache

from tunesmith.errors import DeviceError
from tunesmith.opencl.drivers import driver_environment

_INQUIRY_SECONDS = 120
_READING = threading.Lock()


def start_inquiry(*arguments: str, **variables: str) -> subprocess.Popen[str]:
    return subprocess.Popen(
        [sys.executable, "-m", "tunesmith.opencl.inquiry", *arguments],
        env=driver_environment() | {"OPENBLAS_NUM_THREADS": "1"} | variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
    )


@cache
def start_listing() -> subprocess.Popen[str]:
    """Called early, it lets the drivers load while the caller does its own imports."""
    return start_inquiry()


def answer_of(inquiry: subprocess.Popen[str]) -> str:
    """Any thread may ask, and ask again."""
    with _READING:
        answer, complaint = _output_of(inquiry)
    if inquiry.returncode:
        said = complaint.strip().removeprefix("error: ")[-500:]
        raise DeviceError(said or f"the driver ended with status {inquiry.returncode}")
    return answer


@cache
def _output_of(inquiry: subprocess.Popen[str]) -> tuple[str, str]:
    try:
        return inquiry.communicate(timeout=_INQUIRY_SECONDS)
    except subprocess.TimeoutExpired:
        inquiry.kill()
        raise DeviceError(f"the driver did not answer in {_INQUIRY_SECONDS} s") from None
