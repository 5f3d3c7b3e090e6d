"""A logger plugin for Snakemake: a line for each job, and what the user must know.

Snakemake's own log file, under `.snakemake/log/`, still gets everything. Snakemake finds a plugin
by its package's name, and imports it for every workflow. Our default profile asks for this one.
"""

import logging
import os
import sys

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

_NEWS = ("Nothing to be done", "Creating conda environment", "Trying to")
_STOPPING = "Stopping. All that was measured is kept: run the same command to go on."
# Once a job has failed, these only say so again.
_ECHOES = (
    "CalledProcessError",
    "Exiting because a job execution failed",
    "At least one job did not complete successfully",
    "Removing output files of failed job",
)


class LogHandler(LogHandlerBase):
    writes_to_stream = has_filter = has_formatter = True
    writes_to_file = needs_rulegraph = False

    def __post_init__(self) -> None:
        from tunesmith.logs import BRIEF_VARIABLE

        asked = self.common_settings
        details = (asked.verbose, asked.dryrun, asked.printshellcmds, asked.debug_dag)
        # Without the hooks there is no closing message to tell of problems.
        if any(details) or asked.quiet is not None or "--no-hooks" in sys.argv:
            self.writes_to_stream = False  # Snakemake then adds its usual handler
            self.addFilter(lambda _: False)
        else:
            os.environ[BRIEF_VARIABLE] = "1"
        self._jobs: dict[int, str] = {}
        self._is_stopping = False
        # Flags such as --list-rules answer through the log, and start no workflow.
        self._answer: list[str] | None = []

    def emit(self, record: logging.LogRecord) -> None:
        fields, text = vars(record), record.getMessage()
        match fields.get("event"):
            case LogEvent.WORKFLOW_STARTED:
                self._answer = None
            case LogEvent.JOB_INFO if fields["output"]:
                self._jobs[fields["jobid"]] = _title(fields["rule_name"], fields["wildcards"])
                _say(self._jobs[fields["jobid"]])
            case _ if text.startswith("Terminating processes"):
                self._is_stopping = True
                _say(f"\n{_STOPPING}")
            case LogEvent.JOB_ERROR if self._is_stopping:
                pass
            case LogEvent.JOB_ERROR:
                title = self._jobs.get(fields["jobid"], fields["rule_name"])
                _say(f"Failed: {title}. Its log is {', '.join(fields['log'])}")
            case _ if record.levelno >= logging.WARNING:
                if self._answer and record.levelno >= logging.ERROR:
                    self._answer.clear()
                if not any(echo in text for echo in _ECHOES):
                    _say(text.strip())
            case _ if self._answer is not None:
                self._answer.append(text)
            case _ if text.startswith(_NEWS):
                _say(text)

    def close(self) -> None:
        for text in self._answer or ():
            _say(text)
        self._answer = None
        super().close()


def _title(rule: str, wildcards: dict[str, str]) -> str:
    """Rules are verbs, such as "Tune kernels (h200, mine)"."""
    subject = f" ({', '.join(dict(wildcards).values())})" if wildcards else ""
    return rule.replace("_", " ").capitalize() + subject


def _say(text: str) -> None:
    sys.stderr.write(f"{text}\n")
