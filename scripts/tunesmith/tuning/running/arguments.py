"""A kernel's arguments on the device, made as its spec describes them."""

from collections.abc import Mapping
from copy import copy
from typing import Self
from weakref import WeakValueDictionary

import numpy as np

from tunesmith.expressions import Value
from tunesmith.opencl.interface import Grid, KernelArgument, LocalBytes, Queue, Sampler
from tunesmith.outcomes import Unfit
from tunesmith.specs.bindings import Binding, bindings_of, offset_of
from tunesmith.specs.problem import Problem
from tunesmith.specs.spec import Launch
from tunesmith.specs.user_files import UserFile
from tunesmith.tuning.running.arrays import Array, real_fields
from tunesmith.tuning.running.image_formats import layout_named
from tunesmith.tuning.running.inputs import (
    as_buffer,
    element_layout,
    fill_of,
    filled,
    load_array,
    scalar_value,
)
from tunesmith.tuning.running.memory import (
    GUARD_BYTES,
    Contents,
    GuardedBuffer,
    Guards,
    Image,
    Memory,
)
from tunesmith.tuning.running.other_data import OtherData, replace_contents, steers
from tunesmith.tuning.running.user_functions import names_taken

Values = Mapping[str, Value]  # of sizes and parameters

_NEAREST_AT_EDGE = Sampler(normalised=0, addressing_mode=0x1131, filter_mode=0x1140)


class Arguments:
    """Configurations share them as long as they have the same `layout_of`."""

    def __init__(
        self,
        queue: Queue,
        problem: Problem,
        size: Mapping[str, int],
        parameters: Values,
        guards: Guards = "zones",
        data: OtherData | None = None,
    ) -> None:
        self.queue, self.problem, self.size, self.parameters = queue, problem, size, parameters
        self.guards, self.data = guards, data
        self.launches = [(launch, bindings_of(problem, launch)) for launch in problem.launches]
        self.bindings = [binding for _, bindings in self.launches for binding in bindings]
        self.shared: dict[str, Binding] = {}  # the inputs and results
        # The further names of a buffer, each with the name under which it is shared.
        self.aliases = {b.name: b.argument.same_as for b in self.bindings if b.argument.same_as}
        self.memory: dict[str, Memory] = {}
        self.writable: list[str] = []
        self._initial: WeakValueDictionary[str, Contents] = WeakValueDictionary()
        self._allocate_shared()

    def fill(self) -> None:
        for name, memory in self.memory.items():
            memory.start = self.initial(name)
            memory.restore()

    def initial(self, name: str) -> Contents:
        """Made again if nothing holds it any more."""
        if not (contents := self._initial.get(name)):
            contents = self._initial[name] = Contents(self._contents(name))
            if self.data:
                self.vary(name, contents.array, self.data)
        return contents

    def vary(self, name: str, contents: Array, data: OtherData) -> None:
        """In place."""
        replace_contents(contents, data, self.steers(name), [*self.memory].index(name))

    def refill(self, data: OtherData | None) -> None:
        self.data = data
        self._initial.clear()
        self.fill()

    def at(self, size: Mapping[str, int]) -> Self:
        """The same buffers, for a launch with a smaller grid and smaller scalars."""
        smaller = copy(self)
        smaller.size = size
        return smaller

    def steers(self, name: str) -> bool:
        """Whether this buffer's values may become an index or a loop's bound."""
        names = [each.parameter.name for each in self._users(name)]
        return steers(names, self.problem.steering, self.memory[name].dtype)

    def layout_of(self, parameters: Values) -> tuple[object, ...]:
        """All that the inputs and the right outputs depend on."""
        values = {**self.size, **parameters}
        stated = [binding.argument for binding in self.shared.values()]
        functions = [self.problem.spec.reference, *(each.fill for each in stated)]
        return (
            *(each.count.value(values) for each in stated if each.count),
            *(tuple(self.offered_to(each, parameters).values()) for each in functions),
        )

    def offered_to(self, function: object, parameters: Values) -> dict[str, Value]:
        """The sizes, and the parameters that a fill or a reference asks for by name."""
        is_function = isinstance(function, UserFile) and function.function
        named = names_taken(function) if is_function else ()
        return {**self.size, **{name: parameters[name] for name in parameters if name in named}}

    def could_hide_a_write(self, name: str) -> bool:
        """Of a buffer that the baseline leaves as it was. Contents with a structure are input."""
        fill = self.shared[name].argument.fill
        return fill in ("zeros", "ones") or isinstance(fill, int | float)

    def offset(self, launch: Launch, values: Values) -> Grid | None:
        return offset_of(launch, values)

    def scalar(self, binding: Binding, values: Values) -> Array:
        return scalar_value(binding, values)

    def argument(
        self, binding: Binding, values: Values, scratch: dict[str, Memory]
    ) -> KernelArgument:
        """A scratch buffer that it makes is added to `scratch`."""
        if (
            binding.is_memory
            and (name := self.aliases.get(binding.name, binding.name)) in self.memory
        ):
            return self.memory[name].handle
        if binding.is_memory:
            if binding.name not in scratch:
                tag = len(self.memory) + len(scratch)
                scratch[binding.name] = self._scratch(binding, values, tag)
            return scratch[binding.name].handle
        if binding.parameter.kind == "local":
            dtype, _ = element_layout(binding)
            return LocalBytes(max(_items(binding, values) * dtype.itemsize, 1))
        if binding.parameter.kind == "sampler":
            return _NEAREST_AT_EDGE
        return self.scalar(binding, values).view(np.uint8)

    def _users(self, name: str) -> list[Binding]:
        return [each for each in self.bindings if name in (each.name, each.argument.same_as)]

    def _allocate_shared(self) -> None:
        for binding in self.bindings:
            _require_a_known_type(self.problem, binding)
            if binding.is_memory and not (binding.argument.scratch or binding.argument.same_as):
                self.shared.setdefault(binding.name, binding)
        written = {binding.name for binding in self.bindings if binding.parameter.writable}
        self.writable = [name for name in self.shared if name in written]
        for tag, (name, binding) in enumerate(self.shared.items()):
            self.memory[name] = self._allocate(binding, {**self.size, **self.parameters}, tag)

    def _contents(self, name: str) -> Array:
        binding, memory = self.shared[name], self.memory[name]
        offered = self.offered_to(binding.argument.fill, self.parameters)
        return filled(binding, memory.dtype, memory.items, offered)

    def _allocate(self, binding: Binding, values: Values, tag: int) -> Memory:
        if extents := binding.argument.shape:
            shape, spelling = (
                tuple(e.value(values) for e in extents),
                binding.parameter.type.spelling,
            )
            named = binding.argument.format or "RGBA/FLOAT"
            layout = layout_named(named, shape, is_array="array" in spelling)
            return Image(self.queue, layout, self.guards, in_buffer="buffer" in spelling)
        return self._buffer(binding, element_layout(binding)[0], _items(binding, values), tag)

    def _buffer(
        self, binding: Binding, dtype: np.dtype, items: int, tag: int, guards: Guards | None = None
    ) -> GuardedBuffer:
        limits, nbytes = self.queue.device.limits, items * dtype.itemsize
        assert limits
        if not 0 <= nbytes <= limits.allocation - 2 * GUARD_BYTES:
            cause = f"the device cannot allocate {nbytes} bytes for `{binding.name}`"
            raise Unfit("too_large", cause)
        return GuardedBuffer(self.queue, dtype, items, guards or self.guards, tag)

    def _scratch(self, binding: Binding, values: Values, tag: int) -> Memory:
        memory = self._allocate(binding, values, tag)
        contents = filled(binding, memory.dtype, memory.items, values)
        if binding.argument.fill == "random":  # nothing may be read that was not written
            for view in real_fields(contents):
                view[...] = np.nan
        memory.start = Contents(contents)
        memory.restore()
        return memory


def _require_a_known_type(problem: Problem, binding: Binding) -> None:
    name, parameter = binding.name, binding.parameter
    if parameter.kind == "unsupported":
        cause = f"no `{parameter.type.spelling}` can be made for `{name}`"
        raise Unfit("unsupported", f"{cause}; use a buffer in its place")
    if not binding.argument.type and (varying := problem.varying_types.get(parameter.name)):
        cause = f"the type of `{name}` is the parameter {varying}, but the host must know it"
        remedy = "use `variants`, or give it a `type` if all values read the same bytes"
        raise Unfit("bad_arguments", f"{cause}; {remedy}")


def _items(binding: Binding, values: Values) -> int:
    dtype, lanes = element_layout(binding)
    if binding.argument.count:
        return binding.argument.count.value(values) * lanes
    file = fill_of(binding, values)
    assert isinstance(file, UserFile)
    array, what = load_array(file), f"the fill of `{binding.name}` ({file.path})"
    is_plain = array.dtype.kind in "biuf" and not dtype.names
    items = array.size if is_plain else len(as_buffer(array, dtype, None, what))
    if items % lanes:
        raise Unfit("bad_arguments", f"{what} has {items} values: no multiple of {lanes} lanes")
    return items
