"""The launches that a recorded program made of one kernel. Buffers are named here, never held."""

from pathlib import Path

from tunesmith.documents import Model

# The sizes of a recorded launch are these, for the dimensions that it has, and its integer scalars.
GLOBAL_SIZES = ("global_x", "global_y", "global_z")
GROUP_SIZES = ("group_x", "group_y", "group_z")  # 0 where the program lets the driver choose


class Allocation(Model):
    """Memory that one or more arguments lie in."""

    size: int
    contents: str  # a digest, which names a file of the recording


class RecordedImage(Model):
    """Its rows are packed. The codes are OpenCL's."""

    type: int
    channel_order: int
    channel_type: int
    shape: tuple[int, ...]  # an array's length comes last


class RecordedArgument(Model):
    """With nothing set, it is a null pointer."""

    value: str | None = None  # the bytes of a scalar, vector or struct, in hexadecimal
    local_bytes: int | None = None
    sampler: tuple[int, int, int] | None = None  # normalised, addressing mode, filter mode
    allocation: int | None = None  # an index. Arguments overlap only within one allocation
    offset: int = 0  # in bytes, as is `size`
    size: int = 0
    image: RecordedImage | None = None


class RecordedLaunch(Model):
    size: dict[str, int]
    offset: tuple[int, ...] = ()  # of the grid; empty where it has none
    arguments: tuple[RecordedArgument, ...]
    allocations: tuple[Allocation, ...] = ()
    launches: int = 1  # how many of the program's launches it stands for
    device_ms: float = 0  # and how long those ran
    share: float = 0  # of the program's device time
    # In the program, on the device of this name. They are 0 and empty where they are not known.
    quickest_ms: float = 0  # of all launches like it
    device: str = ""


class Recorded(Model):
    folder: str  # from the working directory
    programs: tuple[str, ...]  # the keys by which the interposer knows this kernel's programs
    launches: tuple[RecordedLaunch, ...]  # one for each of the spec's sizes
    steady: tuple[str, ...] = ()  # the scalars and sizes that were the same at every launch

    def launch_at(self, size: object) -> RecordedLaunch | None:
        return next((each for each in self.launches if each.size == size), None)

    def file_of(self, allocation: Allocation) -> Path:
        return Path(self.folder, "data", allocation.contents)

    @property
    def inputs(self) -> object:
        """All that can change a trial's outcome."""
        timing = {"launches", "device_ms", "share", "quickest_ms", "device"}
        return [each.model_dump(exclude=timing, exclude_defaults=True) for each in self.launches]
