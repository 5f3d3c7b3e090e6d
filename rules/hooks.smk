"""What happens before the first job and after the last."""

import sys
import time

from tunesmith.closing import errors_since, summary
from tunesmith.jobs import lock_folder

STARTED = time.time()
HELD_LOCKS = []


onstart:
    with log_to(None):
        HELD_LOCKS.append(lock_folder())


onsuccess:
    header = Path(HEADERS[0])
    if header.exists() and header.stat().st_mtime >= STARTED:
        print(summary(Path(rules.pick_defaults.output.defaults), header.parent, SETTINGS.only))


onerror:
    print(errors_since(STARTED, Path("results/logs")), file=sys.stderr)
