"""Where the workflow's own files are, and where a run keeps what no rule declares."""

from pathlib import Path

LIBRARY = Path(__file__).resolve().parent.parent

RECORDINGS = Path("recordings")
RESULTS_FOLDER = Path("results")
JOURNALS = RESULTS_FOLDER / "journal"
STATE = Path(".snakemake/tunesmith")


def workflow_folder() -> Path:
    """Inside an installed package; in a checkout, two folders up."""
    return LIBRARY / "workflow" if (LIBRARY / "workflow").is_dir() else LIBRARY.parent.parent


def script_of(step: str) -> Path:
    return workflow_folder() / "scripts" / f"{step}.py"


def snakefile() -> str:
    """For another workflow's `module` statement."""
    return str(workflow_folder() / "Snakefile")
