"""Foreign results that belong to a known kernel: vouched-for files, and stated work-group sizes."""

import json
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from tunesmith.defaults.kernels import KernelVersion
from tunesmith.digests import canonical_json
from tunesmith.documents import suggestion
from tunesmith.errors import TunesmithError
from tunesmith.formats.acl.tuner_file import AXES, split_id
from tunesmith.logs import logger
from tunesmith.specs.rewriting import NEUTRAL, is_ours
from tunesmith.specs.spec import Spec


class Adoption(NamedTuple):
    target: KernelVersion
    size: str | None  # None: as it is
    convert: Callable[[dict[str, Any]], dict[str, Any]]

    def changed(self, column: str, value: str) -> str:
        """A cell of a foreign row, as it is filed under the local kernel."""
        if column == "parameters":
            return canonical_json(self.convert(json.loads(value)))
        new = {"kernel": self.target.kernel, "version": self.target.version, "size": self.size}
        return new[column] or value


def find_adoptions(kernels: Iterable[KernelVersion]) -> dict[str, Adoption]:
    """By the foreign version."""
    kernels = list(kernels)
    local = [kernel for kernel in kernels if kernel.local and kernel.parsed]
    specless = [kernel for kernel in kernels if kernel.parsed and kernel.parsed.inferred]
    adoptions = {}
    settings: dict[str, set[str]] = {}
    for kernel in kernels:
        if "vouched" in kernel.facts:
            adoption = adoptions[kernel.version] = _vouched(kernel, local)
            seen = settings.setdefault(adoption.target.version, set())
            seen.add(_setting(kernel, adoption.target))
            if len(seen) > 1:
                raise _refusal(kernel, f"some have {' and others '.join(sorted(seen))}")
        elif kernel.facts.get("format") == "acl" and (stated := _stated(kernel, specless)):
            adoptions[kernel.version] = stated
    return adoptions


def _stated(kernel: KernelVersion, specless: list[KernelVersion]) -> Adoption | None:
    name, size = split_id(kernel.kernel)
    named = [each for each in specless if each.kernel == name]
    found = [each for each in named if each.local] or named
    if len(found) > 1:
        logger.warning(
            "the stated choice `%s` is not used: %d kernels are named `%s`",
            *(kernel.kernel, len(found), name),
        )
    if len(found) != 1 or not size:
        return None
    assert found[0].parsed
    names = found[0].parsed.spec.size_names
    # An id has three extents, and 1 in those that the kernel lacks.
    size = {axis: extent for axis, extent in size.items() if axis in names or extent != 1}
    if size.keys() != {*names}:
        return None
    plain = _without_rewrites(found[0].parsed.spec)
    return Adoption(found[0], canonical_json(size), lambda old: plain | {a: old[a] for a in AXES})


def _vouched(kernel: KernelVersion, local: list[KernelVersion]) -> Adoption:
    claim = kernel.facts["vouched"]
    named = [each for each in local if each.kernel == kernel.kernel]
    if not named:
        remedy = suggestion(kernel.kernel, sorted({each.kernel for each in local}))
        raise _refusal(kernel, f"no tuned kernel has that name; set `kernel:`; {remedy}")
    found = [each for each in named if each.variant in (kernel.variant, "", None)]
    if not found:
        variants = ", ".join(sorted(str(each.variant) for each in named))
        raise _refusal(kernel, f"set `variant:` to one of {variants}")
    if len(found) > 1:
        raise _refusal(kernel, f"{len(found)} kernels in the sources have that name; rename one")
    assert found[0].parsed
    spec = found[0].parsed.spec
    if set(claim["size"]) != set(spec.size_names):
        raise _refusal(kernel, f"set `size:`, with the names {', '.join(spec.size_names)}")
    fixed = {name: values[0] for name, values in spec.parameters.items() if len(values) == 1}
    fixed |= _without_rewrites(spec)
    if missing := spec.parameters.keys() - fixed.keys() - {*claim["parameters"]}:
        raise _refusal(kernel, f"they lack the parameters {', '.join(sorted(missing))}")
    if surplus := {*claim["parameters"]} - claim["constant"].keys() - spec.parameters.keys():
        raise _refusal(kernel, f"they vary {', '.join(sorted(surplus))}, which the spec does not")
    for name, value in claim["constant"].items():
        if spec.defines.get(name, str(value)) != str(value):
            raise _refusal(kernel, f"they have {name}={value}, and the spec {spec.defines[name]}")
    return Adoption(
        found[0], None, lambda old: {name: (fixed | old)[name] for name in spec.parameters}
    )


def _without_rewrites(spec: Spec) -> dict[str, int]:
    return {name: NEUTRAL.get(name, 0) for name in spec.parameters if is_ours(name)}


def _setting(kernel: KernelVersion, target: KernelVersion) -> str:
    """What is lost when the results are adopted, and so must be the same for all of them."""
    assert target.parsed
    constant = kernel.facts["vouched"]["constant"]
    lost = {name: constant[name] for name in constant.keys() - target.parsed.spec.parameters.keys()}
    return canonical_json(lost | ({} if target.variant else {"variant": kernel.variant}))


def _refusal(kernel: KernelVersion, cause: str) -> TunesmithError:
    return TunesmithError(f"imports: cannot vouch for the results of `{kernel.kernel}`: {cause}")
