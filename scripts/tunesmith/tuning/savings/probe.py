"""The process that runs under the library, and prints a `Saving` for each one that it is asked for.

python -m tunesmith.tuning.savings.probe LIBRARY SLOT SAVING...
"""

import ctypes
import json
import os
import sys
import warnings
from dataclasses import asdict

from tunesmith.cores import usable_cores
from tunesmith.devices.slots import Slot
from tunesmith.interposer.savings import spelt
from tunesmith.opencl.host_workloads import HostWorkloads
from tunesmith.storage.journal import Saving
from tunesmith.tuning.savings.choosing import Chooser


def main(library: str, slot: str, *names: str) -> None:
    results = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # drivers print too
    warnings.simplefilter("ignore")  # about the compiler's output
    force = ctypes.CDLL(library).tunesmith_force_savings
    workloads = HostWorkloads(Slot.model_validate_json(slot))
    chooser = Chooser(workloads, lambda savings: force(spelt(savings).encode()), usable_cores())
    for name in names:
        settings, plain_ms, time_ms = getattr(chooser, name)()
        reported = workloads.platform_name, workloads.device_name
        saving = Saving(name, spelt(settings), plain_ms, time_ms, *reported)
        print(json.dumps(asdict(saving)), file=results, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
    os._exit(0)  # unloading a driver takes long
