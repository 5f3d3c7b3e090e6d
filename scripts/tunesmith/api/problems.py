"""Turn a call's code, spec and arguments into a kernel with a complete spec."""

import asyncio
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from tunesmith.api import Code, Folders, SpecLike
from tunesmith.api.aliases import aliases_among
from tunesmith.api.arguments import (
    ComparisonWithLayouts,
    GivenArguments,
    Layout,
    ReferenceWithLayouts,
    on_host,
    with_array,
)
from tunesmith.api.functions import as_user_file
from tunesmith.api.generators import generated_text
from tunesmith.api.session import wait_for
from tunesmith.devices.identity import Device
from tunesmith.documents import Model, read_yaml, suggestion, validate
from tunesmith.errors import ArgumentError, CompileError, InputError, SpecError, TunesmithError
from tunesmith.extract.with_specs.idle_parameters import warn_of_idle_parameters
from tunesmith.specs.bindings import bindings_of, missing_keys
from tunesmith.specs.kernel import Kernel
from tunesmith.specs.loading import spec_from
from tunesmith.specs.problem import Problem
from tunesmith.specs.spec import Spec
from tunesmith.workers.fork_server import ForkServer
from tunesmith.workers.worker import Worker, WorkerLost, deadline

_PARSE_SECONDS = 60


@dataclass(frozen=True)
class KernelRequest:
    kernel: Kernel
    layouts: Mapping[str, Layout]  # of the arrays that were given
    device: Device


class _Outline(Model, extra="ignore"):
    """The keys that are added to before the whole spec is checked."""

    parameters: dict[str, object] = {}
    baseline: dict[str, object] = {}
    sizes: list[dict[str, object]] = []
    arguments: dict[str, object] = {}


@contextmanager
def request_from(
    server: ForkServer,
    code: Code,
    spec: SpecLike,
    values: Mapping[str, Any],
    variant: str | None,
    include: Folders,
    choose_device: Callable[[object, str], Device],
    only: Mapping[str, Any] | None = None,
) -> Iterator[KernelRequest]:
    """It names copies of the arrays, which last for the block. `only` fixes parameters.

    While the code is parsed, `choose_device` is given the arrays' device and the kernel's name.
    """
    if not isinstance(values, Mapping):
        raise ArgumentError("arguments: give a dict, with the kernel's own names as its keys")
    if not isinstance(only, Mapping | None):
        raise SpecError("parameters: give a dict, with one value for each name")
    arguments = GivenArguments()
    for name, value in values.items():
        arguments.add(name, value)
    layouts = {name: Layout.of(array) for name, array in arguments.arrays.items()}
    whole = _whole_spec(spec, arguments, layouts, variant, only)
    text, beside = _text_of(code, whole)
    listed = [include] if isinstance(include, str | os.PathLike) else include
    folders = [*beside, *(Path(each).resolve() for each in listed)]

    async def parse_and_choose() -> tuple[Kernel, Device]:
        choosing = asyncio.to_thread(choose_device, arguments.device, whole.kernel)
        return await asyncio.gather(_extract(server, text, whole, folders), choosing)

    kernel, device = wait_for(parse_and_choose())
    warn_of_idle_parameters("spec", whole, kernel.code, kernel.signatures)
    with TemporaryDirectory(dir=server.folder) as folder:
        yield KernelRequest(_with_arrays(kernel, arguments, values, Path(folder)), layouts, device)


def _whole_spec(
    given: SpecLike,
    arguments: GivenArguments,
    layouts: Mapping[str, Layout],
    variant: str | None,
    only: Mapping[str, Any] | None,
) -> Spec:
    path = Path(given) if isinstance(given, str | os.PathLike) else Path("spec")
    try:
        data = read_yaml(path) if isinstance(given, str | os.PathLike) else given
        validate(_Outline, data, path)
        data = _with_functions(_with_arguments({**data}, arguments), layouts)
        _refuse_other_functions(data)
        if only:
            data = _with_only(data, only)
        spec = spec_from(data, path)
    except ArgumentError:
        raise
    except OSError as error:
        raise SpecError(f"spec: `{path}` is neither a dict nor a file: {error.strerror}") from None
    except TunesmithError as error:
        for name in (n for n in arguments.keys if f"`{n}` is no parameter or size" in str(error)):
            raise ArgumentError(
                f"arguments.{name}: the spec uses it as a size; pass an integer"
            ) from None
        raise SpecError(str(error)) from None
    if not (spec.global_size or spec.launches):
        raise SpecError(f"{path}: global: say how many work-items to launch, such as 'n'")
    if variant in spec.variants:
        return spec.for_variant(str(variant))
    if variant or spec.variants:
        raise SpecError(f"variant: choose one of the spec's ({', '.join(spec.variants) or 'none'})")
    return spec


def _with_arguments(data: dict[str, Any], arguments: GivenArguments) -> dict[str, Any]:
    stated = {
        name: keys if isinstance(keys, Mapping) else {"value": keys}
        for name, keys in data.get("arguments", {}).items()
    }
    merged = {name: {**stated.get(name, {}), **keys} for name, keys in arguments.keys.items()}
    for name in arguments.sizes.keys() & stated.keys():
        merged[name] = {**stated[name], "value": name}
    sizes = [{**size, **arguments.sizes} for size in data.get("sizes") or [{}]]
    return data | {"arguments": {**stated, **merged}, "sizes": sizes}


def _with_functions(data: dict[str, Any], layouts: Mapping[str, Layout]) -> dict[str, Any]:
    reference, compare = on_host("reference", data.get("reference")), data.get("compare")
    if isinstance(reference, Mapping):
        reference = {name: on_host(f"reference.{name}", each) for name, each in reference.items()}
    if isinstance(reference, list | tuple):
        raise SpecError("spec: reference: give an array, or a dict of arrays by argument name")
    if isinstance(reference, Mapping | np.ndarray):
        reference = partial(_constant, reference)
    if callable(reference):
        data["reference"] = as_user_file(
            "reference", ReferenceWithLayouts(reference, layouts), reference
        )
    if callable(compare):
        data["compare"] = as_user_file("compare", ComparisonWithLayouts(compare, layouts), compare)
    for name, keys in data["arguments"].items():
        if callable(fill := keys.get("fill")):
            data["arguments"][name] = {**keys, "fill": as_user_file(f"{name}.fill", fill, fill)}
    return data


def _refuse_other_functions(data: Mapping[str, Any]) -> None:
    for key in ("constraints", "global", "local", "offset"):
        given = data.get(key)
        if any(map(callable, given if isinstance(given, list | tuple) else [given])):
            raise SpecError(
                f"spec: {key}: write an expression in quotes, such as 'n % TILE == 0' or "
                "'ceil_div(n, TILE)', since generated C++ cannot call a Python function"
            )


def _constant(answers: object) -> object:
    return answers


def _with_only(data: dict[str, Any], only: Mapping[str, Any]) -> dict[str, Any]:
    """They become the baseline, which is then checked against the constraints."""
    listed = data.get("parameters") or {}
    for name in only.keys() - listed.keys() if listed else ():
        raise SpecError(f"parameters: the spec has no `{name}`; {suggestion(name, [*listed])}")
    parameters = {**listed, **{name: [value] for name, value in only.items()}}
    return data | {"parameters": parameters, "baseline": {**data.get("baseline", {}), **only}}


def _text_of(code: Code, spec: Spec) -> tuple[str, list[Path]]:
    """And the folder of its file, if it has one."""
    if callable(code):
        return generated_text(code, spec), []
    if isinstance(code, str) and "{" in code:
        return code, []
    if not isinstance(code, str | os.PathLike):
        raise CompileError(f"code: give text, a path or a function, not a {type(code).__name__}")
    try:
        return Path(code).read_text("utf-8", "replace"), [Path(code).resolve().parent]
    except OSError as error:
        cause = f"is neither a kernel nor a file that can be read: {error.strerror}"
        raise CompileError(f"code: `{code!s:.100}` {cause}") from None


async def _extract(server: ForkServer, text: str, spec: Spec, include: Sequence[Path]) -> Kernel:
    """In a worker: the parser may crash, and must not meet a driver's own copy of LLVM."""
    worker = Worker(server, _Extractor)
    try:
        return await worker.call(_Extractor.extract, text, spec, include)
    except WorkerLost as lost:
        raise CompileError(f"parsing the code ended in: {lost}") from None
    except InputError as error:
        raise (SpecError if error.file == Path("spec") else CompileError)(str(error)) from None
    finally:
        worker.release()


class _Extractor:
    def extract(self, text: str, spec: Spec, include: Sequence[Path]) -> Kernel:
        from tunesmith.extract.single import extract_kernel

        with deadline(_PARSE_SECONDS):
            return extract_kernel(text, spec, include)


def _with_arrays(
    kernel: Kernel, arguments: GivenArguments, values: Mapping[str, Any], folder: Path
) -> Kernel:
    problem = Problem(**dict(kernel))
    spec = problem.spec
    bindings = {b.name: b for launch in problem.launches for b in bindings_of(problem, launch)}
    given = arguments.arrays
    with ThreadPoolExecutor() as threads:  # each hashes and saves an array
        saved = threads.map(lambda name: with_array(bindings[name], given[name], folder), given)
        arrays = dict(zip(given, saved, strict=True))
    for name, first in aliases_among({name: values[name] for name in given}, bindings).items():
        arrays[name] = arrays[name].model_copy(update={"same_as": first})
    for name, binding in bindings.items():
        argument = arrays.get(name, binding.argument)
        if keys := missing_keys(binding.parameter, argument, kernel.code):
            value = "an array" if binding.is_memory else "a number"
            here = "" if binding.parameter.kind == "local" else f"pass {value} for it, or "
            raise ArgumentError(
                f"`{kernel.name}` takes `{name}`: {here}give its `{keys[0]}` in the spec"
            )
    complete = spec.model_copy(update={"arguments": spec.arguments | arrays})
    return kernel.model_copy(update={"spec": complete})
