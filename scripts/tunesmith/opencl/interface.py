"""All that the library asks of an OpenCL device. A test can put a fake behind it."""

from collections.abc import Hashable
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol, TypeAlias

from numpy.typing import NDArray

from tunesmith.devices.identity import Device
from tunesmith.errors import TunesmithError

Bytes: TypeAlias = NDArray[Any]  # contiguous, of uint8
Grid: TypeAlias = tuple[int, ...]


class DriverError(TunesmithError):
    """The driver refused a call. For a build, the message is the compiler's log."""


class ImageLayout(NamedTuple):
    """The codes are OpenCL's."""

    channel_order: int
    channel_type: int
    shape: Grid  # an array's length comes last
    is_array: bool = False


class LocalBytes(int):
    """The size of a `__local` argument."""


class Sampler(NamedTuple):
    normalised: int
    addressing_mode: int
    filter_mode: int


class DeviceMemory(Protocol):
    """A buffer or an image, as bytes. Calls take effect in their order."""

    def write(self, contents: Bytes) -> None: ...

    def read(self, into: Bytes) -> None: ...

    def copy_from(self, source: "Buffer") -> None:
        """All of `source`."""


class Buffer(DeviceMemory, Protocol):
    def write(self, contents: Bytes, offset: int = 0) -> None: ...

    def read(self, into: Bytes, offset: int = 0) -> None: ...

    def fill(self, pattern: Bytes) -> None:
        """The pattern's length is a power of two, up to 128, and divides the buffer's."""

    def region(self, offset: int, size: int) -> "Buffer":
        """A sub-buffer. It cannot have regions of its own."""

    def mapped(self, for_writing: bool = False) -> AbstractContextManager[Bytes]:
        """Its contents, without a copy on a CPU."""


KernelArgument: TypeAlias = DeviceMemory | LocalBytes | Sampler | Bytes | None


class Event(Protocol):
    def has_started(self) -> bool: ...

    def wait(self) -> None: ...

    def interval_ns(self) -> tuple[int, int]:
        """Its start and end, by the device's clock."""


class BuiltKernel(Protocol):
    def set_argument(self, index: int, argument: KernelArgument) -> None: ...

    def local_memory(self) -> int:
        """In bytes, with its `__local` arguments."""

    def launch(self, grid: Grid, group: Grid | None = None, offset: Grid | None = None) -> Event:
        """Returns at once."""


class BuiltProgram(Protocol):
    def binary(self) -> bytes: ...

    def kernel(self, name: str) -> BuiltKernel | None: ...


class Queue(Hashable, Protocol):
    """An in-order queue that times its commands."""

    device: Device

    def build(self, source: str, options: str = "", binary: bytes | None = None) -> BuiltProgram:
        """From the binary, where there is one."""

    def buffer(self, size: int, placed_in: Bytes | None = None) -> Buffer: ...

    def image(self, layout: ImageLayout, placed_in: Bytes | Buffer | None = None) -> DeviceMemory:
        """Only an image of one dimension can lie in a buffer."""

    def flush(self) -> None: ...

    def finish(self) -> None: ...
