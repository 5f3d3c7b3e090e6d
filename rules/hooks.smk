"""What happens before the first job and after the last."""

import os
import sys
import time

from tunesmith.logs import BRIEF_VARIABLE
from tunesmith.snakemake_glue.closing import corpus_summary, errors_since, is_fresh, summary
from tunesmith.snakemake_glue.internals import planned_devices
from tunesmith.snakemake_glue.jobs import import_pandas_ahead, lock_folder
from tunesmith.snakemake_glue.opening import open_planned_devices

STARTED = time.time()
HELD_LOCKS = []


onstart:
    with log_to(None):
        HELD_LOCKS.append(lock_folder())
        if runs_jobs_itself(workflow):
            open_planned_devices(FLEET, planned_devices(workflow))
    import_pandas_ahead()


onsuccess:
    defaults, page = Path(rules.pick_defaults.output.defaults), rules.write_report.output.page
    module = rules.write_headers.output.python
    corpora = [Path(corpus) for corpus in CORPORA if Path(corpus).exists()]
    places = {
        HEADERS[0]: f"The headers are in {Path(HEADERS[0]).parent}/",
        module: f"The Python module is {module}",
        page: f"The report is {page}",
        **dict.fromkeys(INTERPOSER, "Next: tunesmith compare -- PROGRAM, then tunesmith run -- PROGRAM"),
    }
    written = [sentence for path, sentence in places.items() if is_fresh(path, STARTED)]
    with log_to(None):
        if written or is_fresh(defaults, STARTED):
            print(summary(defaults, corpora, SETTINGS, FLEET.assignments, written), end="")
        elif BRIEF_VARIABLE in os.environ:
            print(corpus_summary([each for each in corpora if is_fresh(each, STARTED)]), end="")


onerror:
    print(errors_since(STARTED, Path("results/logs")), file=sys.stderr)
