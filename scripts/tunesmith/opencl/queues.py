"""The device interface, on PyOpenCL."""

import linecache
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, cast

import numpy as np
import pyopencl as cl

from tunesmith.devices.identity import Device
from tunesmith.opencl.interface import (
    Buffer,
    BuiltKernel,
    BuiltProgram,
    Bytes,
    DeviceMemory,
    DriverError,
    Event,
    Grid,
    ImageLayout,
    KernelArgument,
    LocalBytes,
    Sampler,
)


@contextmanager
def _driver_errors() -> Iterator[None]:
    try:
        yield
    except cl.Error as error:
        raise DriverError(_without_wrapping(error)) from None


def _without_wrapping(error: cl.Error) -> str:
    """Of a failed build, the compiler's own words without PyOpenCL's around them."""
    text = str(error).partition("\n\n(options: ")[0]
    return text.partition(">:\n\n")[2].strip() or text


class DriverQueue:
    @_driver_errors()
    def __init__(self, device: cl.Device, description: Device) -> None:
        self.device = description
        profiling = cl.command_queue_properties.PROFILING_ENABLE
        self._queue = cl.CommandQueue(_context(device), properties=profiling)

    @_driver_errors()
    def build(self, source: str, options: str = "", binary: bytes | None = None) -> BuiltProgram:
        context, device = self._queue.context, self._queue.device
        program = cl.Program(context, [device], [binary]) if binary else cl.Program(context, source)
        with warnings.catch_warnings(action="ignore"):
            return _Program(self._queue, program.build([options]))

    @_driver_errors()
    def buffer(self, size: int, placed_in: Bytes | None = None) -> Buffer:
        handle = cl.Buffer(self._queue.context, _flags(placed_in), size, placed_in)
        return _Buffer(self._queue, handle, size)

    @_driver_errors()
    def image(self, layout: ImageLayout, placed_in: Bytes | Buffer | None = None) -> DeviceMemory:
        order, channel_type, shape, is_array = layout
        host = placed_in if isinstance(placed_in, np.ndarray) else None
        buffer = placed_in.handle if isinstance(placed_in, _Buffer) else None
        context, kind = self._queue.context, cl.ImageFormat(order, channel_type)
        handle = cl.create_image(context, _flags(host), kind, shape, None, host, is_array, buffer)
        return _Image(self._queue, handle, shape)

    @_driver_errors()
    def flush(self) -> None:
        self._queue.flush()

    @_driver_errors()
    def finish(self) -> None:
        self._queue.finish()


@cache
def _context(device: cl.Device) -> cl.Context:
    """Kept for good: on Intel's runtime a queue does not keep its context alive."""
    return cl.Context([device])


def _flags(placed_in: Bytes | None) -> int:
    return cl.mem_flags.READ_WRITE | (0 if placed_in is None else cl.mem_flags.USE_HOST_PTR)


class _Buffer(Buffer):
    def __init__(self, queue: cl.CommandQueue, handle: cl.Buffer, size: int) -> None:
        self._queue, self.handle, self.size = queue, handle, size

    @_driver_errors()
    def write(self, contents: Bytes, offset: int = 0) -> None:
        cl.enqueue_copy(self._queue, self.handle, contents, dst_offset=offset)

    @_driver_errors()
    def read(self, into: Bytes, offset: int = 0) -> None:
        cl.enqueue_copy(self._queue, into, self.handle, src_offset=offset)

    @_driver_errors()
    def copy_from(self, source: Buffer) -> None:
        assert isinstance(source, _Buffer)
        cl.enqueue_copy(self._queue, self.handle, source.handle, byte_count=source.size)

    @_driver_errors()
    def fill(self, pattern: Bytes) -> None:
        cl.enqueue_fill_buffer(self._queue, self.handle, pattern, 0, self.size)

    @_driver_errors()
    def region(self, offset: int, size: int) -> Buffer:
        return _Buffer(self._queue, self.handle.get_sub_region(offset, size), size)

    @contextmanager
    def mapped(self, for_writing: bool = False) -> Iterator[Bytes]:
        access = cl.map_flags.WRITE if for_writing else cl.map_flags.READ
        with _driver_errors():
            view, _ = cl.enqueue_map_buffer(
                self._queue, self.handle, access, 0, (self.size,), np.dtype(np.uint8)
            )
            mapping: Any = view.base
            with mapping:
                yield view


class _Image(DeviceMemory):
    def __init__(self, queue: cl.CommandQueue, handle: cl.Image, shape: Grid) -> None:
        self._queue, self.handle = queue, handle
        self._whole: dict[str, Any] = {"origin": (0,) * len(shape), "region": shape}

    @_driver_errors()
    def write(self, contents: Bytes) -> None:
        cl.enqueue_copy(self._queue, self.handle, contents, **self._whole)

    @_driver_errors()
    def read(self, into: Bytes) -> None:
        cl.enqueue_copy(self._queue, into, self.handle, **self._whole)

    @_driver_errors()
    def copy_from(self, source: Buffer) -> None:
        assert isinstance(source, _Buffer)
        place: dict[str, Any] = self._whole | {"offset": 0}
        cl.enqueue_copy(self._queue, self.handle, source.handle, **place)


class _Program(BuiltProgram):
    def __init__(self, queue: cl.CommandQueue, program: cl.Program) -> None:
        self._queue, self._program = queue, program

    @_driver_errors()
    def binary(self) -> bytes:
        return bytes(self._program.binaries[0])

    @_driver_errors()
    def kernel(self, name: str) -> BuiltKernel | None:
        # PyOpenCL files generated code for each kernel object here, and searches it all each time.
        linecache.clearcache()
        try:
            return _DriverKernel(self._queue, cl.Kernel(self._program, name))
        except cl.Error as error:
            if error.code != cl.status_code.INVALID_KERNEL_NAME:
                raise
            return None


class _DriverKernel(BuiltKernel):
    def __init__(self, queue: cl.CommandQueue, kernel: cl.Kernel) -> None:
        self._queue, self._kernel = queue, kernel
        self._arguments: dict[int, Any] = {}  # OpenCL does not keep them alive

    @_driver_errors()
    def set_argument(self, index: int, argument: KernelArgument) -> None:
        given: Any = argument
        if isinstance(argument, _Buffer | _Image):
            given = argument.handle
        elif isinstance(argument, LocalBytes):
            given = cl.LocalMemory(argument)
        elif isinstance(argument, Sampler):
            given = cl.Sampler(self._queue.context, bool(argument.normalised), *argument[1:])
        self._kernel.set_arg(index, given)
        self._arguments[index] = given

    @_driver_errors()
    def local_memory(self) -> int:
        query = cl.kernel_work_group_info.LOCAL_MEM_SIZE
        return cast(int, self._kernel.get_work_group_info(query, self._queue.device))

    @_driver_errors()
    def launch(self, grid: Grid, group: Grid | None = None, offset: Grid | None = None) -> Event:
        return _Event(cl.enqueue_nd_range_kernel(self._queue, self._kernel, grid, group, offset))


class _Event(Event):
    def __init__(self, event: cl.Event) -> None:
        self._event = event

    @_driver_errors()
    def has_started(self) -> bool:
        return self._event.command_execution_status <= cl.command_execution_status.RUNNING

    @_driver_errors()
    def wait(self) -> None:
        self._event.wait()

    @_driver_errors()
    def interval_ns(self) -> tuple[int, int]:
        return self._event.profile.start, self._event.profile.end
