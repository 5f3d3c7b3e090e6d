"""What happens before the first job and after the last."""

import sys
import time

from tunesmith.snakemake_glue.closing import errors_since, is_fresh, summary
from tunesmith.snakemake_glue.jobs import lock_folder
from tunesmith.snakemake_glue.latency import cancel_wake_ups, import_ahead

STARTED = time.time()
HELD_LOCKS = []


onstart:
    with log_to(None):
        HELD_LOCKS.append(lock_folder())
    import_ahead()


onsuccess:
    header, page = Path(HEADERS[0]), Path(rules.write_report.output.page)
    if is_fresh(header, STARTED):
        print(summary(Path(rules.pick_defaults.output.defaults), header.parent, SETTINGS))
    if is_fresh(page, STARTED):
        print(f"The report is {page}")
    cancel_wake_ups()


onerror:
    print(errors_since(STARTED, Path("results/logs")), file=sys.stderr)
