"""Where the workflow's own files are."""

from pathlib import Path

LIBRARY = Path(__file__).parent.parent


def workflow_folder() -> Path:
    """Inside an installed package; in a checkout, two folders up."""
    return LIBRARY / "workflow" if (LIBRARY / "workflow").is_dir() else LIBRARY.parent.parent


def snakefile() -> str:
    """For another workflow's `module` statement."""
    return str(workflow_folder() / "Snakefile")
