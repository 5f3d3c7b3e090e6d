"""Match each spec with its kernel."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from tunesmith.documents import suggestion
from tunesmith.errors import InputError
from tunesmith.extract.records import KernelRecord
from tunesmith.extract.sources.inventory import is_cuda, kind_of
from tunesmith.extract.with_specs.files import SpecFile, is_t1
from tunesmith.extract.with_specs.macros import named_types
from tunesmith.specs.signature import SCALAR_TYPES, Signature
from tunesmith.specs.spec import Spec
from tunesmith.syntax.includes import Document
from tunesmith.syntax.lexing import NOT_CUDA


class Binder:
    def __init__(self, documents: Sequence[Document], kernels: Sequence[Mapping[str, str]]) -> None:
        """`kernels` has, for each document, the origins of its kernels by name."""
        self._documents, self._kernels = documents, kernels
        self._stems_in = cache(_opencl_stems)
        self._holders: dict[str, list[int]] = defaultdict(list)
        for index, names in enumerate(kernels):
            for name in names:
                self._holders[name].append(index)

    def bind(self, file: SpecFile) -> int | None:
        """The index of the document that a spec is for."""
        spec, documents, kernels = file.spec, self._documents, self._kernels
        first = spec.entry_points[0]
        holders = [i for i in self._holders[first] if kernels[i].keys() >= {*spec.entry_points}]
        if spec.file:
            holders = [i for i in holders if _is_named(documents[i], file)]
        if not holders and not file.is_optional:
            # The spec's own defines may be what reveals the kernel.
            likely = [i for i, each in enumerate(documents) if _is_likely(each, file)]
            return likely[0] if len(likely) == 1 else None
        folder = file.path.parent.resolve()
        beside = [i for i in holders if _folder(documents[i]) == folder]
        namesakes = [i for i in beside if Path(documents[i].origin).stem.lower() == file.stem]
        own = [i for i in holders if kernels[i][first] == documents[i].origin]
        if file.is_optional and not spec.file and file.stem in self._stems_in(folder):
            return None  # it is for a file that is not part of the source
        for choice in (namesakes, beside, holders, own):
            if len(choice) == 1:
                return choice[0]
        if holders:
            places = ", ".join(documents[i].origin for i in holders[:5])
            cause = f"`{spec.kernel}` is defined more than once ({places}); add `file:` to choose"
            raise InputError(file.path, f"kernel: {cause}")
        return None


def unbound(file: SpecFile, known: Iterable[str], refused: Sequence[KernelRecord]) -> InputError:
    """Why a spec matches no kernel."""
    spec, names = file.spec, sorted(set(known))
    key = "launches" if spec.launches else "kernel"
    beside = file.path.parent.iterdir() if file.path.is_file() else ()
    if cuda := [each for each in beside if each.stem.lower() == file.stem and is_cuda(each)]:
        cause = f"{cuda[0].name}: {NOT_CUDA}"
    elif spec.program:
        cause = (
            f"program: these files do not define {', '.join(spec.entry_points)} under its defines"
        )
    elif absent := [name for name in spec.entry_points if name not in names]:
        remedy = suggestion(absent[0], names) if names else "check the source's `path`"
        cause = f"{key}: the source has no kernel `{absent[0]}`; {remedy[:400]}"
    elif spec.file:
        cause = f"file: no file of the source ends in `{spec.file}` and defines `{spec.kernel}`"
    else:
        cause = "launches: no one file defines all these kernels; write one that includes them"
    unread = "".join(f". {each.origin} was not read: {each.reason}" for each in refused[:3])
    return InputError(file.path, cause + unread)


def fitted(file: SpecFile, spec: Spec, record: KernelRecord) -> Spec:
    """With what only the kernel can tell: its arguments' names, and the types behind typedefs."""
    spec = _with_argument_names(file, spec, record.signatures)
    arguments, unresolved = dict(spec.arguments), named_types(spec) if record.signatures else ()
    for name, argument in spec.arguments.items():
        if argument.type in record.types:
            arguments[name] = argument.model_copy(update={"type": record.types[argument.type]})
        elif argument.type in unresolved:
            cause = f"`{argument.type}` is no scalar or vector type, nor the code's name for one"
            remedy = suggestion(argument.type, [*SCALAR_TYPES])
            raise InputError(file.path, f"arguments.{name}.type: {cause}; {remedy}")
    return spec.model_copy(update={"arguments": arguments})


def _with_argument_names(file: SpecFile, spec: Spec, signatures: Mapping[str, Signature]) -> Spec:
    """A T1 file gives its arguments by position, so they take their names from the kernel."""
    if not (is_t1(file.path) and signatures and spec.arguments):
        return spec
    names = [each.name for each in signatures[spec.kernel].parameters]
    if len(names) != len(spec.arguments):
        cause = (
            f"lists {len(spec.arguments)}, but the kernel takes {len(names)}: {', '.join(names)}"
        )
        raise InputError(file.path, f"KernelSpecification.Arguments: {cause}")
    return spec.model_copy(
        update={"arguments": dict(zip(names, spec.arguments.values(), strict=True))}
    )


def check_arguments(file: SpecFile, signatures: Sequence[Mapping[str, Signature]]) -> None:
    """`signatures` are by entry point, for each variant. One that does not compile has none."""
    if is_t1(file.path) or not all(signatures):
        return
    taken: dict[str, list[str]] = {}
    for variant in signatures:
        for entry, signature in variant.items():
            taken.setdefault(entry, []).extend(each.name for each in signature.parameters)
    for index, launch in enumerate(file.spec.launches):
        for name in launch.arguments:
            _check_argument(file, f"launches.{index}.arguments", name, taken[launch.kernel])
    bound = [str(each) for launch in file.spec.launches for each in launch.arguments.values()]
    for name in file.spec.arguments:
        if name not in bound:
            _check_argument(file, "arguments", name, [n for names in taken.values() for n in names])


def _check_argument(file: SpecFile, key: str, name: str, known: list[str]) -> None:
    if name not in known:
        remedy = suggestion(name, list(dict.fromkeys(known)))
        raise InputError(file.path, f"{key}.{name}: the kernel has no such argument; {remedy}")


def _folder(document: Document) -> Path | None:
    return document.path.parent if document.path else None


def _is_named(document: Document, file: SpecFile) -> bool:
    name = os.path.normpath((file.spec.file or "").replace("\\", "/"))
    whole = document.path.as_posix() if document.path else f"/{document.origin}"
    return whole.endswith(f"/{name}") or document.path == (file.path.parent / name).resolve()


def _is_likely(document: Document, file: SpecFile) -> bool:
    if file.spec.file:
        return _is_named(document, file)
    is_beside = _folder(document) == file.path.parent.resolve()
    return is_beside and Path(document.origin).stem.lower() == file.stem


def _opencl_stems(folder: Path) -> set[str]:
    return {each.stem.lower() for each in folder.iterdir() if kind_of(each) == "opencl"}
