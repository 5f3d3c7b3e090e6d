"""The config.yaml that `tunesmith record` writes for a user who has none."""

import re
from pathlib import Path

_OPENING = "# Written by `tunesmith record`. Tune with `tunesmith --cores all`.\nsources:\n"
_ENTRY = re.compile(r"  [\w.+-]+: \{path: [\w./+-]+\}\n")


def add_to_config(recording: Path, config: Path) -> bool:
    """Whether the config now names the recording. One that the user has edited is left alone."""
    text = config.read_text("utf-8", "replace") if config.exists() else _OPENING
    either = "|".join(re.escape(str(each)) for each in (recording, recording.parent))
    if re.search(rf"""(?m)^[^#]*:\s*["']?(\./)?({either})/?["']?\s*($|[,}}#])""", text):
        return True
    if _ENTRY.sub("", text) != _OPENING:
        return False
    config.write_text(f"{text}  {recording.name}: {{path: {recording}}}\n")
    return True
