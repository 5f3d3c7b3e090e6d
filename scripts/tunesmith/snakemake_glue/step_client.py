"""A job's command: have the step server run a script, and end as the script does.

    python -IS step_client.py SCRIPT ARGUMENT...

It imports next to nothing, since its whole purpose is to start faster than the script would.
"""

import marshal
import os
import signal
import socket
import struct
import sys

SERVER_VARIABLE = "TUNESMITH_STEP_SERVER"


def is_same_user(connection: socket.socket) -> bool:
    """An abstract socket leaves no file behind, and so has no permissions either."""
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    return bool(struct.unpack("iII", credentials)[1] == os.geteuid())


def main(command: list[str]) -> int:
    server, name = socket.socket(socket.AF_UNIX), os.environ.get(SERVER_VARIABLE)
    if not name or server.connect_ex(f"\0{name}") or not is_same_user(server):
        os.execv(sys.executable, [sys.executable, *command])  # as when a user repeats the command
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the script too
    socket.send_fds(server, [b"."], [0, 1, 2])
    server.sendall(marshal.dumps((command, os.getcwd(), dict(os.environ))))  # noqa: PTH109
    if status := server.recv(1):
        return status[0]
    print(f"error: {command[0]} crashed or was killed", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
