"""What a worker tries to reach. It imports this module by its name."""

import socket
import tempfile
import threading
from pathlib import Path


def reach(_, folder, port):
    """From a new thread, as a driver runs a kernel."""
    attempts = {
        "own folder": lambda: Path(tempfile.gettempdir(), "note").write_text("a"),
        "new file": lambda: (folder / "new").write_text("a"),
        "old file": lambda: (folder / "old").write_text("a"),
        "deleting": lambda: (folder / "old").unlink(),
        "listener": lambda: socket.create_connection(("127.0.0.1", port), 5).close(),
    }
    allowed = []

    def attempt_all():
        for name, attempt in attempts.items():
            try:
                attempt()
            except PermissionError:
                continue
            allowed.append(name)

    thread = threading.Thread(target=attempt_all)
    thread.start()
    thread.join()
    return allowed
