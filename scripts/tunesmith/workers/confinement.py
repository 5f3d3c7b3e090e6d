"""Confine a worker with Landlock. On a CPU device, a kernel is native code in its process."""

import os
import tempfile
from pathlib import Path

_READING = ("EXECUTE", "READ_FILE", "READ_DIR")
_FIRST_WITH_TCP, _FIRST_WITH_UDP = 4, 10  # versions of Landlock's interface


def confine() -> None:
    """From now on, this process writes only in its temporary folder, and has no network.

    It holds for the threads that start later, so it must come before a driver is loaded.
    """
    import landlockpy
    from landlockpy import AccessFS, Ruleset, Scope

    if not landlockpy.supported():
        return
    folder = os.environ["TMPDIR"] = tempfile.gettempdir()
    with Ruleset(scoped=Scope.ABSTRACT_UNIX_SOCKET | Scope.SIGNAL) as rules:
        rules.allow_path(Path("/"), AccessFS(sum(AccessFS[name] for name in _READING)))
        rules.allow_path(os.devnull, AccessFS.WRITE_FILE | AccessFS.TRUNCATE)
        # Not the server's socket there, which would give it a worker that is not confined.
        rules.allow_path(folder, rules.handled_fs & ~AccessFS.RESOLVE_UNIX)
        rules.restrict()


def lack_of_confinement() -> str | None:
    """What this system cannot keep a kernel from, as a sentence."""
    import landlockpy

    if not landlockpy.supported():
        return "this system has no Landlock, so replacements run on the CPU unconfined"
    if (version := landlockpy.abi_version()) < _FIRST_WITH_UDP:
        protocols = "UDP" if version >= _FIRST_WITH_TCP else "the network"
        return f"this system's Landlock cannot keep replacements from {protocols}"
    return None
