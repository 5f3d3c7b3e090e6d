"""Run a library function as a workflow step, with its parameters taken from the command line."""

import argparse
import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_origin, get_type_hints

from pydantic import TypeAdapter

from tunesmith.logs import log_to
from tunesmith.snakemake_glue.servers import BRIEF_VARIABLE


def run_step(step: Callable[..., object]) -> None:
    """Each parameter is a `--flag`. Paths and strings are given as they are, the rest as JSON."""
    hints = get_type_hints(step)
    parser = argparse.ArgumentParser(description=step.__doc__)
    parser.add_argument("--log", type=Path)
    for name, parameter in inspect.signature(step).parameters.items():
        hint = hints[name]
        repeated = get_origin(hint) is list
        parser.add_argument(
            "--" + name.replace("_", "-"),
            type=_converter(hint.__args__[0] if repeated else hint),
            nargs="*" if repeated else None,
            required=parameter.default is parameter.empty,
            default=argparse.SUPPRESS,
        )
    arguments = vars(parser.parse_args())
    with log_to(arguments.pop("log"), is_brief=BRIEF_VARIABLE in os.environ):
        step(**arguments)


def _converter(hint: Any) -> Callable[[str], object]:
    if hint in (Path, Path | None):
        return Path
    return str if hint is str else TypeAdapter(hint).validate_json
