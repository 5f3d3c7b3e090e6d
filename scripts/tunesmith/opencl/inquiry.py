"""The program that lists devices, or proves one by a real launch. A driver may crash it."""

import os
import sys

from tunesmith.devices.slots import Slot
from tunesmith.logs import log_to
from tunesmith.opencl.platforms import list_slots, open_queue
from tunesmith.opencl.proving import launch_trivial_kernel

if __name__ == "__main__":
    with log_to(None):
        if sys.argv[1:]:
            launch_trivial_kernel(open_queue(Slot.model_validate_json(sys.argv[1])))
        else:
            for slot in list_slots():
                print(slot.model_dump_json(), flush=True)
    os._exit(0)  # unloading the drivers takes longer than asking them
