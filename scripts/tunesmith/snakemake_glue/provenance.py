"""The parameters that every rule needs: its command, and a stamp of all that its result rests on.

Snakemake sees no edit to the library. And when a job fails, it deletes the job's outputs but takes
those of later jobs for current. So a job's stamp covers the library, and the parameters of each job
that produces its inputs, whose own stamps are among them.
"""

import re
import shlex
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from inspect import signature
from typing import Any

from tunesmith.digests import code_digest, digest
from tunesmith.snakemake_glue.internals import input_files, output_patterns
from tunesmith.snakemake_glue.locations import script_of

_Bindings = tuple[tuple[str, str], ...]


class Command:
    """The words that start a script.

    Snakemake records only parameters of built-in types, so moving the workflow or its
    environment changes this without making any job stale.
    """

    def __init__(self, script: str, interpreter: Callable[[], list[str]]) -> None:
        self._script, self._interpreter = script, interpreter

    def __str__(self) -> str:
        # With `exec`, a signal for the job reaches the script and not a shell.
        return shlex.join(["exec", *self._interpreter(), str(script_of(self._script))])


class Steps:
    """In a rule: `params: **step("its_name")`, and `shell: "{params.command} ..."`."""

    def __init__(self, rules: Any, interpreter: Callable[[], list[str]]) -> None:
        self._rules, self._interpreter = rules, cache(interpreter)
        self._names: list[str] = []
        self._stamps: dict[tuple[str, _Bindings], str] = {}
        self._producers: dict[str, str] = {}

    def __call__(self, rule: str, script: str | None = None) -> dict[str, object]:
        """A rule's script has the rule's name, unless `script` gives another."""
        self._names.append(rule)
        return {
            "command": Command(script or rule, self._interpreter),
            "stamp": lambda wildcards: self._stamp(rule, wildcards),
        }

    def _stamp(self, rule: str, wildcards: Any) -> str:
        key = rule, tuple(wildcards.items())
        if key not in self._stamps:
            inputs = input_files(getattr(self._rules, rule), wildcards)
            self._stamps[key] = digest([code_digest(), *map(self._origin_of, inputs)])
        return self._stamps[key]

    def _origin_of(self, file: str) -> str:
        """A digest of the parameters of the job that writes it."""
        if file not in self._producers:
            matches = ((rule, pattern.match(file)) for rule, pattern in self._outputs)
            jobs = ((rule, _Wildcards(found.groupdict())) for rule, found in matches if found)
            self._producers[file] = digest([[*_recorded(*job)] for job in jobs])
        return self._producers[file]

    @cached_property
    def _outputs(self) -> list[tuple[Any, re.Pattern[str]]]:
        return [
            (getattr(self._rules, name), pattern)
            for name in self._names
            for pattern in output_patterns(self._rules, name)
        ]


class _Wildcards(dict[str, str]):
    """As a rule's functions expect them."""

    __getattr__ = dict.__getitem__


def _recorded(rule: Any, wildcards: Any) -> Iterator[str]:
    """As for Snakemake, a function of a job's files or threads does not count."""
    for value in rule.params:
        if callable(value) and len(signature(value).parameters) == 1:
            value = value(wildcards)
        if isinstance(value, str | int | float | list | tuple | dict):
            yield repr(value)
