"""One entry of the lookup, ready to be launched. Only the generated module runs this."""

import math
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pyopencl as cl

from tunesmith.headers.choosing import Choice
from tunesmith.headers.entries import KernelEntries, LookupPlan
from tunesmith.headers.python.arguments import LaunchError, converter, is_plain_data

_SCRATCH = ("scratch", "zeroed_scratch")
_WORK_GROUP_ERRORS = (
    cl.status_code.INVALID_WORK_GROUP_SIZE,
    cl.status_code.INVALID_WORK_ITEM_SIZE,
    cl.status_code.OUT_OF_RESOURCES,
)


class UnusableError(LaunchError):
    """An entry does not build, or its work-group is too large. Nothing has run."""


class BuiltKernels:
    """A program's kernel objects, and their scratch buffers in one queue."""

    def __init__(self, program: cl.Program, plan: LookupPlan) -> None:
        self.kernels = [cl.Kernel(program, launch.entry_point) for launch in plan.launches]
        # PyOpenCL takes 20 times as long to set a scalar whose type it must find out.
        types = [
            np.dtype(f"V{it.element_bytes}") if is_plain_data(it) else None for it in plan.arguments
        ]
        for kernel, launch in zip(self.kernels, plan.launches, strict=True):
            kernel.set_scalar_arg_dtypes([types[index] for index in launch.arguments])
        self.scratch: dict[int, cl.Buffer] = {}
        self.lock = threading.Lock()  # kernel objects hold their arguments


class ReadyEntry:
    def __init__(
        self,
        queue: cl.CommandQueue,
        kernel: KernelEntries,
        choice: Choice,
        build: Callable[[], BuiltKernels],
    ) -> None:
        self.kernel, self.choice = kernel, choice
        self.failure: UnusableError | None = None
        self.following: ReadyEntry | None = None
        self._queue, self._build = queue, build
        self._built: BuiltKernels | None = None
        self._provided: list[Any] = []
        self._given: list[tuple[int, str, Callable[[Any], Any]]] = []
        self._scratch: list[tuple[int, int, bool]] = []
        for index, it in enumerate(kernel.plan.arguments):
            amount: Any = choice.amounts.get(it.name)
            self._provided.append(None)
            if it.role == "computed":
                self._provided[index] = converter(it, None)(amount)
            elif it.role == "local":
                self._provided[index] = cl.LocalMemory(amount * it.element_bytes)
            elif it.role in _SCRATCH:
                self._scratch.append((index, amount * it.element_bytes, it.role != "scratch"))
            else:
                self._given.append((index, it.name, converter(it, amount)))

    def values_of(self, arguments: Mapping[str, Any]) -> list[Any]:
        """One for each of the plan's arguments."""
        values = self._provided.copy()
        for index, name, convert in self._given:
            try:
                values[index] = convert(arguments[name])
            except KeyError:
                raise self._mistake(name, "is missing") from None
            except ValueError as error:
                raise self._mistake(name, str(error)) from None
        if len(arguments) > len(self._given):
            self._check_the_rest(arguments)
        return values

    def enqueue(self, values: list[Any], wait_for: Sequence[cl.Event] | None) -> cl.Event:
        built, queue, choice = self._built or self._first_use(), self._queue, self.choice
        launches = zip(
            built.kernels, self.kernel.plan.launches, choice.launches, choice.offsets, strict=True
        )
        with built.lock:
            if self._scratch:
                wait_for = [*(wait_for or ()), *self._provide_scratch(built, values)]
            for kernel, planned, (_, outer, inner), offset in launches:
                kernel.set_args(*[values[index] for index in planned.arguments])
                try:
                    event = cl.enqueue_nd_range_kernel(
                        queue, kernel, outer, inner, offset, wait_for
                    )
                except cl.Error as error:
                    if kernel is built.kernels[0] and inner and error.code in _WORK_GROUP_ERRORS:
                        raise UnusableError(f"{self.kernel.key}: {error}") from error
                    raise
                wait_for = [event]  # the queue may run out of order
        return event

    def _first_use(self) -> BuiltKernels:
        try:
            built = self._build()
        except cl.Error as error:
            raise UnusableError(f"{self.kernel.key}: {error}") from error
        # The driver judges the first launch itself. A later one would fail too late.
        for kernel, launch in zip(built.kernels[1:], self.choice.launches[1:], strict=True):
            most: Any = kernel.get_work_group_info(
                cl.kernel_work_group_info.WORK_GROUP_SIZE, self._queue.device
            )
            if math.prod(launch.local_size or ()) > most:
                raise UnusableError(f"{self.kernel.key}: its work-group is too large")
        self._built = built
        return built

    def _provide_scratch(self, built: BuiltKernels, values: list[Any]) -> list[cl.Event]:
        """Earlier launches must be done with the buffers."""
        queue = self._queue
        is_in_order = (
            not queue.properties & cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
        )
        events = [] if is_in_order else [cl.enqueue_marker(queue)]
        for index, size, is_zeroed in self._scratch:
            if index not in built.scratch or built.scratch[index].size < size:
                built.scratch[index] = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, size or 1)
            values[index] = built.scratch[index]
            if is_zeroed and size:
                events = [
                    cl.enqueue_fill_buffer(queue, values[index], b"\0", 0, size, wait_for=events)
                ]
        return events

    def _check_the_rest(self, arguments: Mapping[str, Any]) -> None:
        roles = {each.name: each.role for each in self.kernel.plan.arguments}
        for name in arguments.keys() - {name for _, name, _ in self._given}:
            if name not in roles:
                raise self._mistake(name, "does not exist")
            if roles[name] != "computed" or arguments[name] != self.choice.amounts[name]:
                raise self._mistake(
                    name, "follows from the size and the configuration; leave it out"
                )

    def _mistake(self, name: str, reason: str) -> LaunchError:
        return LaunchError(f"{self.kernel.key}: the argument `{name}` {reason}")
