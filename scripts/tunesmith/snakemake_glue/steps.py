"""Run a library function as a workflow step, with its parameters taken from the command line."""

import argparse
import asyncio
import inspect
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_origin, get_type_hints

from pydantic import TypeAdapter

from tunesmith.logs import BRIEF_VARIABLE, log_to, logger
from tunesmith.snakemake_glue.head_start import DRIVER_SERVER_VARIABLE
from tunesmith.tuning.processes.driver_server import start_driver_server
from tunesmith.workers.fork_server import ForkServer


def run_step(step: Callable[..., Any]) -> None:
    """Each parameter is a `--flag`. Paths and strings are given as they are, the rest as JSON.

    A coroutine is a step that uses devices. Its parameter `server` gets the drivers' fork server.
    """
    arguments = vars(_parser_for(step).parse_args())
    with log_to(arguments.pop("log"), is_brief=BRIEF_VARIABLE in os.environ):
        logger.info("started")
        if inspect.iscoroutinefunction(step):
            _run_with_devices(step, arguments)
        else:
            step(**arguments)
        logger.info("finished")


def _run_with_devices(step: Callable[..., Any], arguments: dict[str, Any]) -> None:
    shared = os.environ.get(DRIVER_SERVER_VARIABLE)
    with ForkServer(Path(shared)) if shared else start_driver_server() as server:
        threading.Thread(target=_end_with_parent, args=[os.getppid()], daemon=True).start()
        asyncio.run(step(**arguments, server=server))


def _parser_for(step: Callable[..., Any]) -> argparse.ArgumentParser:
    hints = get_type_hints(step)
    parser = argparse.ArgumentParser(description=step.__doc__)
    parser.add_argument("--log", type=Path)
    for name, parameter in inspect.signature(step).parameters.items():
        if (hint := hints[name]) is ForkServer:
            continue
        if hint == list[Path] | None:
            hint = list[Path]
        repeated = get_origin(hint) is list
        parser.add_argument(
            "--" + name.replace("_", "-"),
            type=_converter(hint.__args__[0] if repeated else hint),
            nargs="*" if repeated else None,
            required=parameter.default is parameter.empty,
            default=argparse.SUPPRESS,
        )
    return parser


def _converter(hint: Any) -> Callable[[str], object]:
    if hint in (Path, Path | None):
        return Path
    return str if hint is str else lambda text: TypeAdapter(hint).validate_json(text)


def _end_with_parent(parent: int) -> None:
    """After `kill -9` on Snakemake, nobody else would stop this job, and it holds a device."""
    while os.getppid() == parent:
        time.sleep(0.25)
    os._exit(1)
