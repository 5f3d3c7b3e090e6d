"""Put the workflow into the wheel, as `tunesmith/workflow/`."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# Patterns, which `force-include` in pyproject.toml lacks: `scripts/` holds the library too.
_WORKFLOW = ("Snakefile", "rules/**/*", "scripts/*.py", "envs/*", "profiles/*/*", "kernels/*")


class WorkflowHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":  # it runs the checkout's own
            return
        root = Path(self.root)
        for pattern in _WORKFLOW:
            for path in filter(Path.is_file, root.glob(pattern)):
                inside = f"tunesmith/workflow/{path.relative_to(root).as_posix()}"
                build_data["force_include"][str(path)] = inside
