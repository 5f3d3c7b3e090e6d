"""What the generated module offers. Only that module runs this."""

import json
import threading
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import pyopencl as cl

from tunesmith.devices.naming import reported_identity, reported_limits
from tunesmith.headers.choosing import Choice, PlacedDevice, Refusal, choose, place
from tunesmith.headers.entries import ConfigurationRow, KernelEntries, SizeShortlist
from tunesmith.headers.groups import ShortlistGroup, Spellings
from tunesmith.headers.python.arguments import LaunchError, meets
from tunesmith.headers.python.candidates import BuiltKernels, ReadyEntry, UnusableError

_MOST_READY = 4096
_REASONS = {
    "not_tuned": "the kernel has no tuned configuration",
    "size_names": "name each of the kernel's sizes ({sizes}), and no other",
    "size_range": "a size is zero, negative or too large",
    "extension": "the device lacks an extension that the kernel requires",
    "nothing_fits": "no configuration fits this size and device",
    "known_wrong": "tuning found the kernel itself wrong at this size or on this device",
}


class KernelLibrary:
    def __init__(
        self,
        tables: Mapping[str, tuple[Callable[[], dict[str, Any]], str]],
        groups: Sequence[ShortlistGroup],
        spellings: Spellings,
    ) -> None:
        """A table has a kernel's short fields, and its rows and shortlists as JSON."""
        self._tables, self._groups, self._spellings = tables, groups, spellings
        self._kernels: dict[str, KernelEntries] = {}
        self._devices: dict[cl.Device, PlacedDevice] = {}
        # The values retain the OpenCL objects whose addresses are in the keys.
        self._programs: dict[tuple[int, int, str, str], cl.Program] = {}
        self._built: dict[tuple[int, str, str, str], tuple[cl.CommandQueue, BuiltKernels]] = {}
        self._ready: dict[tuple[Any, ...], ReadyEntry] = {}
        self._building = threading.Lock()

    def source(self, key: str) -> str:
        """A kernel's text, as it was tuned."""
        code = self._kernel(key).code
        if code is None:
            raise LaunchError(f"{key}: its results were imported without its source")
        return code

    def lookup(self, key: str, device: cl.Device, size: Mapping[str, int]) -> Choice | Refusal:
        """The best configuration of that text for a device and a size, or a refusal's name."""
        return choose(self._kernel(key), self._place(device), size)

    def launch(
        self,
        queue: cl.CommandQueue,
        key: str,
        size: Mapping[str, int],
        arguments: Mapping[str, Any],
        wait_for: Sequence[cl.Event] | None = None,
    ) -> cl.Event:
        """Enqueue a kernel's best configuration, and return the event of its last launch."""
        asked = (queue.int_ptr, key, *size.items())
        entry = self._ready.get(asked)
        if entry is None:
            if len(self._ready) >= _MOST_READY:
                self._ready.clear()
            entry = self._ready[asked] = self._next_entry(queue, key, size, [])
        passed_over = []
        while True:
            values, assumptions = entry.values_of(arguments), entry.choice.assumptions
            if not entry.failure and (not assumptions or meets(assumptions, values)):
                try:
                    return entry.enqueue(values, wait_for)
                except UnusableError as error:
                    if entry.kernel.plan.shapes_inputs:  # the buffers were made for this entry
                        raise
                    entry.failure = error
            passed_over.append(entry)
            entry.following = entry.following or self._next_entry(queue, key, size, passed_over)
            entry = entry.following

    def reset(self) -> None:
        """Forget programs and scratch buffers, and let go of their queues and contexts."""
        for cache in (self._ready, self._built, self._programs):
            cache.clear()

    def _kernel(self, key: str) -> KernelEntries:
        if key not in self._tables:
            raise LaunchError(f"there is no kernel `{key}`; KERNELS lists them")
        if key not in self._kernels:
            fields, bulk = self._tables[key]
            rows, by_group = json.loads(bulk)
            self._kernels[key] = KernelEntries(
                key=key,
                rows=[*map(ConfigurationRow._make, rows)],
                shortlists={
                    self._groups[n]: [*map(SizeShortlist._make, own)] for n, own in by_group
                },
                **fields(),
            )
        return self._kernels[key]

    def _place(self, device: cl.Device) -> PlacedDevice:
        if device not in self._devices:
            identity, limits = reported_identity(device), reported_limits(device)
            self._devices[device] = place(identity, limits, self._spellings, device.driver_version)
        return self._devices[device]

    def _next_entry(
        self,
        queue: cl.CommandQueue,
        key: str,
        size: Mapping[str, int],
        passed_over: list[ReadyEntry],
    ) -> ReadyEntry:
        kernel, code = self._kernel(key), self.source(key)
        tried = [(each.choice.parameters, each.choice.rewritten) for each in passed_over]

        def accept(it: Choice) -> bool:
            may_differ_from_lookup = not kernel.plan.shapes_inputs
            is_new = (it.parameters, it.rewritten) not in tried
            return is_new and (may_differ_from_lookup or it.serves_any_launch)

        choice = choose(kernel, self._place(queue.device), size, accept)
        if not isinstance(choice, str):
            build = partial(self._build, queue, key, choice.rewritten or code, choice)
            return ReadyEntry(queue, kernel, choice, build)
        reason = _REASONS[choice].format(sizes=", ".join(kernel.plan.sizes))
        failures = (each.failure for each in passed_over if each.failure)
        raise next(failures, LaunchError(f"{key}: {reason}"))

    def _build(self, queue: cl.CommandQueue, key: str, text: str, choice: Choice) -> BuiltKernels:
        context, device, options = queue.context, queue.device, choice.options
        program, own = (
            (context.int_ptr, device.int_ptr, text, options),
            (queue.int_ptr, key, text, options),
        )
        with self._building:
            if program not in self._programs:
                self._programs[program] = cl.Program(context, text).build(options, [device])
            if own not in self._built:
                self._built[own] = (
                    queue,
                    BuiltKernels(self._programs[program], self._kernel(key).plan),
                )
            return self._built[own][1]
