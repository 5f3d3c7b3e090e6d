"""A kernel's arguments on the device, as a recorded program passed them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tunesmith.opencl.interface import (
    DeviceMemory,
    Grid,
    ImageLayout,
    KernelArgument,
    LocalBytes,
    Queue,
    Sampler,
)
from tunesmith.outcomes import Unfit
from tunesmith.specs.bindings import Binding
from tunesmith.specs.problem import Problem
from tunesmith.specs.recorded import GLOBAL_SIZES, Allocation, RecordedArgument, RecordedImage
from tunesmith.specs.spec import Launch
from tunesmith.tuning.running.arguments import Arguments, Values
from tunesmith.tuning.running.arrays import Array, pieces
from tunesmith.tuning.running.inputs import element_layout
from tunesmith.tuning.running.memory import GuardedBuffer, Guards, Image, Memory
from tunesmith.tuning.running.other_data import OtherData

_ARRAY_TYPES = (0x10F3, 0x10F5)  # CL_MEM_OBJECT_IMAGE2D_ARRAY and IMAGE1D_ARRAY
_IN_A_BUFFER = 0x10F6  # CL_MEM_OBJECT_IMAGE1D_BUFFER


def arguments_for(
    queue: Queue,
    problem: Problem,
    size: Mapping[str, int],
    parameters: Values,
    guards: Guards = "zones",
    data: OtherData | None = None,
) -> Arguments:
    kind = RecordedArguments if problem.spec.recorded else Arguments
    return kind(queue, problem, size, parameters, guards, data)


class RecordedArguments(Arguments):
    """Each allocation is one memory, under the name of the first argument that lies in it."""

    def could_hide_a_write(self, name: str) -> bool:
        """Only a buffer of one value all over. Others may be indices or links."""
        contents = self.initial(name).array
        return all((piece == contents[:1]).all() for [piece] in pieces(contents))

    def offset(self, launch: Launch, values: Values) -> Grid | None:
        own = super().offset(launch, values)
        offsets = [each for each in (own, self._launch.offset) if each]
        return tuple(map(sum, zip(*offsets, strict=False))) or None

    def scalar(self, binding: Binding, values: Values) -> Array:
        is_changed = self.size.get(binding.name) != self._launch.size.get(binding.name)
        if self._is_stated(binding) or (is_changed and binding.name not in GLOBAL_SIZES):
            return super().scalar(binding, values)
        given = bytearray.fromhex(self._recorded[binding.name].value or "")
        return np.frombuffer(given, _common_type([binding], len(given)))

    def argument(
        self, binding: Binding, values: Values, scratch: dict[str, Memory]
    ) -> KernelArgument:
        recorded = self._recorded[binding.name]
        if recorded.allocation is not None:
            return self._handles[binding.name]
        if recorded.sampler:
            return Sampler(*recorded.sampler)
        if binding.parameter.kind == "local" and binding.argument.count:
            return super().argument(binding, values, scratch)
        if recorded.local_bytes is not None:
            return LocalBytes(recorded.local_bytes)
        if recorded.value is None or binding.is_memory:
            return None
        return self.scalar(binding, values).view(np.uint8)

    def _users(self, name: str) -> list[Binding]:
        place = self._recorded[name].allocation
        return [each for each in self.bindings if self._recorded[each.name].allocation == place]

    def _is_stated(self, binding: Binding) -> bool:
        spec = self.problem.spec
        is_named = binding.name in spec.arguments or binding.name in spec.parameters
        return is_named and binding.argument.value is not None

    def _allocate_shared(self) -> None:
        assert self.problem.spec.recorded
        launch = self.problem.spec.recorded.launch_at(self.size)
        if not launch:
            raise Unfit("bad_arguments", "the recording has no launch of this size")
        self._launch = launch
        pairs = list(zip(self.bindings, launch.arguments, strict=True))
        self._recorded = {binding.name: recorded for binding, recorded in pairs}
        self._allocations: dict[str, Allocation] = {}
        self._handles: dict[str, DeviceMemory] = {}
        for index, allocation in enumerate(launch.allocations):
            if users := [binding for binding, each in pairs if each.allocation == index]:
                name = users[0].name
                self.shared[name], self._allocations[name] = users[0], allocation
                self.memory[name] = self._place(users, allocation, index)
                # Real code casts `const` away, so only an image is known to stay as it is.
                is_image = isinstance(self.memory[name], Image)
                if not is_image or any(each.parameter.writable for each in users):
                    self.writable.append(name)

    def _place(self, users: list[Binding], allocation: Allocation, tag: int) -> Memory:
        recorded = [self._recorded[binding.name] for binding in users]
        images = {r.image for r in recorded if r.image and r.image.type != _IN_A_BUFFER}
        if images:
            if len({each.image for each in recorded}) > 1:
                raise Unfit("unsupported", f"`{users[0].name}` is an image and shares its memory")
            image = Image(self.queue, _layout(images.pop()), self.guards)
            self._handles |= {binding.name: image.handle for binding in users}
            return image
        dtype = _common_type(users, allocation.size, *(each.offset for each in recorded))
        # Guard zones make it a sub-buffer, of which PoCL makes no image.
        guards: Guards | None = "none" if any(each.image for each in recorded) else None
        buffer = self._buffer(users[0], dtype, allocation.size // dtype.itemsize, tag, guards)
        # Arguments that were one object stay one object.
        views = {each: self._view(buffer, each) for each in recorded}
        self._handles |= {binding.name: views[self._recorded[binding.name]] for binding in users}
        return buffer

    def _view(self, buffer: GuardedBuffer, recorded: RecordedArgument) -> DeviceMemory:
        part = buffer.part(recorded.offset, recorded.size or buffer.nbytes - recorded.offset)
        return self.queue.image(_layout(recorded.image), part) if recorded.image else part

    def _contents(self, name: str) -> Array:
        assert self.problem.spec.recorded
        memory = self.memory[name]
        file = self.problem.spec.recorded.file_of(self._allocations[name])
        if not file.is_file() or file.stat().st_size < memory.nbytes:
            raise Unfit(
                "bad_arguments", f"{file} is missing or cut short; record the program again"
            )
        return np.fromfile(file, np.uint8, memory.nbytes).view(memory.dtype)


def _layout(image: RecordedImage) -> ImageLayout:
    is_array = image.type in _ARRAY_TYPES
    return ImageLayout(image.channel_order, image.channel_type, image.shape, is_array)


def _common_type(users: list[Binding], *byte_counts: int) -> np.dtype[Any]:
    """Bytes, unless all agree on a type that divides the size and every offset."""
    types = {
        np.dtype(np.uint8) if b.parameter.kind == "image" else element_layout(b)[0] for b in users
    }
    dtype = types.pop()
    fits = not types and all(count % dtype.itemsize == 0 for count in byte_counts)
    return dtype if fits else np.dtype(np.uint8)
