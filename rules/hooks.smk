"""What happens before the first job and after the last."""

import sys
import time
from importlib import import_module
from threading import Thread

from tunesmith.closing import errors_since, is_fresh, summary
from tunesmith.jobs import lock_folder

STARTED = time.time()
HELD_LOCKS = []


onstart:
    with log_to(None):
        HELD_LOCKS.append(lock_folder())
    # Snakemake imports it to record the first job's parameters, while the second job waits.
    Thread(target=import_module, args=["pandas"]).start()


onsuccess:
    header, page = Path(HEADERS[0]), Path(rules.write_report.output.page)
    if is_fresh(header, STARTED):
        print(summary(Path(rules.pick_defaults.output.defaults), header.parent, SETTINGS.only))
    if is_fresh(page, STARTED):
        print(f"The report is {page}")


onerror:
    print(errors_since(STARTED, Path("results/logs")), file=sys.stderr)
