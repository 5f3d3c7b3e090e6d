"""Tie the labels in the configuration to hardware, here or on a cluster's nodes."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, Protocol, TypeVar

from tunesmith.cores import usable_cores
from tunesmith.devices.identity import Device
from tunesmith.digests import digest
from tunesmith.errors import DeviceError, TunesmithError
from tunesmith.logs import logger
from tunesmith.opencl.discovery import device_matching, every_device, listed_slots, slots_of
from tunesmith.settings.config import Config
from tunesmith.settings.devices import DeviceSettings
from tunesmith.snakemake_glue.internals import cores_of, default_resources, uses_cluster
from tunesmith.snakemake_glue.jobs import one_of
from tunesmith.snakemake_glue.locations import JOURNALS
from tunesmith.tuning.assignments import Assignment, device_of

T = TypeVar("T")
_Amount = int | str | None
_Resources = dict[str, _Amount | Callable[..., _Amount]]


class Fleet(Protocol):
    """The devices of one run, and what each one's jobs ask of the scheduler."""

    settings: Mapping[str, DeviceSettings]
    assignments: Mapping[str, Assignment]

    def screeners(self) -> list[str]:
        """The CPU devices here. With a new one, kernels that went unscreened get their turn."""

    def unseen_drivers(self) -> list[str]:
        """The labels whose driver may have changed since they measured. Only a job can tell."""

    def limits(self) -> dict[str, int]:
        """How much there is of each resource that only this workflow knows."""

    def resources(self) -> _Resources:
        """For each resource that some device asks for: its value, or that for a job's wildcards."""

    def threads(self, label: str) -> int:
        """The cores that Snakemake sets aside for a job."""

    def compilers(self, label: str, threads: int) -> int:
        """The size of a job's compile pool, given the threads that Snakemake has granted."""

    def by_device(self, value_of: Callable[[str], T]) -> T | Callable[[Any], T]:
        """A constant where all agree: Snakemake inspects a function anew for every job."""
        values = {label: value_of(label) for label in self.settings}
        if len(distinct := {*values.values()}) == 1:
            return distinct.pop()
        return lambda wildcards: values[wildcards.device]

    def sharded(self, wanted: bool) -> str:
        """A pattern for the labels whose work is, or is not, split into shards."""
        labels = [label for label, each in self.settings.items() if (each.shards > 1) == wanted]
        return one_of(labels)


class LocalFleet(Fleet):
    """Devices that share this machine."""

    def __init__(
        self, settings: Mapping[str, DeviceSettings] | None, cores: int, may_fetch: bool = False
    ) -> None:
        devices: Mapping[str, Device | None]
        is_optional = settings is None
        if settings is None:
            here, elsewhere = _present_and_absent(may_fetch)
            devices = dict.fromkeys(elsewhere) | here
            known = here | elsewhere
            settings = {label: DeviceSettings(match=each.name) for label, each in known.items()}
        else:
            devices = {label: device_matching(entry.match) for label, entry in settings.items()}
        self.settings, self._cores = settings, cores
        self.assignments = {
            label: Assignment(
                label=label,
                match=settings[label].match,
                journals=JOURNALS,
                found=tuple(slots_of(device)) if device else (),
                is_optional=is_optional,
            )
            for label, device in devices.items()
        }

    def screeners(self) -> list[str]:
        slots = listed_slots() if self.settings else ()
        return sorted({slot.device.key for slot in slots if slot.device.type == "cpu"})

    def unseen_drivers(self) -> list[str]:
        return []

    def limits(self) -> dict[str, int]:
        return {
            name: min(len(self.assignments[label].found), self.settings[label].shards)
            for label, name in self._gpus.items()
        }

    def resources(self) -> _Resources:
        def lookup(name: str) -> Callable[[Any], int | None]:
            return lambda wildcards: 1 if self._gpus.get(wildcards.device) == name else None

        return {name: lookup(name) for name in self._gpus.values()}

    def threads(self, label: str) -> int:
        """GPUs share the cores. A CPU device takes them all, which keeps other jobs away."""
        if label in self._gpus:
            return self.settings[label].cores or max(1, self._cores // sum(self.limits().values()))
        return self._cores if self.assignments[label].found else 1

    def compilers(self, label: str, threads: int) -> int:
        return min(threads, self.settings[label].cores or threads)

    @cached_property
    def _gpus(self) -> dict[str, str]:
        """By label, the name of a resource. Two labels for one device share theirs."""
        return {
            label: f"device_{each.key[:8]}"
            for label, each in self.assignments.items()
            if each.found and each.found[0].device.type != "cpu"
        }


class ClusterFleet(Fleet):
    """Devices on other machines. Nothing here asks OpenCL."""

    def __init__(
        self, settings: Mapping[str, DeviceSettings] | None, defaults: Mapping[str, Any]
    ) -> None:
        if settings is None:
            raise TunesmithError(
                "a cluster's devices cannot be seen from here, so name them in config.yaml, such "
                "as `devices: {h200: {match: H200, resources: {slurm_partition: gpu, gpu: 1}}}`"
            )
        self.settings, self._defaults = settings, defaults
        self.assignments = {
            label: Assignment(label=label, match=each.match, journals=JOURNALS, on_cluster=True)
            for label, each in settings.items()
        }

    def screeners(self) -> list[str]:
        return []

    def unseen_drivers(self) -> list[str]:
        measured = (label for label, each in self.assignments.items() if device_of(each.journal))
        return [label for label in measured if self.settings[label].check_driver]

    def limits(self) -> dict[str, int]:
        return {}

    def resources(self) -> _Resources:
        requests = {label: each.request() for label, each in self.settings.items()}

        def lookup(name: str) -> _Amount | Callable[..., _Amount]:
            if name not in self._defaults or all(name in each for each in requests.values()):
                return self.by_device(lambda label: requests[label].get(name))

            def value(wildcards: Any, **context: Any) -> _Amount:
                # Once a rule names a resource, Snakemake no longer gives it the profile's default.
                asked = requests[wildcards.device].get(name)
                if asked is None:
                    asked = self._defaults[name](wildcards, **context)
                return asked

            return value

        return {name: lookup(name) for request in requests.values() for name in request}

    def threads(self, label: str) -> int:
        return self.settings[label].cluster_cores or 1

    def compilers(self, label: str, threads: int) -> int:
        """Evaluated on the node. `threads` is capped by the submitter's `--cores`; this is not."""
        return self.settings[label].cluster_cores or usable_cores()


def _present_and_absent(may_fetch: bool) -> tuple[dict[str, Device], dict[str, Device]]:
    """By label: the working devices here, and the others that have a journal."""
    journaled = {
        path.name: each for path in sorted(JOURNALS.glob("*/")) if (each := device_of(path))
    }
    try:
        working = every_device(may_fetch)
    except DeviceError as error:
        if not journaled:
            raise
        logger.warning("Only what was measured earlier is used: %s", error)
        working = {}
    here = {}
    for label, device in working.items():
        # A device keeps the label under which it has measured, and takes no other's.
        own = [name for name, each in journaled.items() if each.identity == device.identity]
        if own and label not in own:
            label = own[0]
        elif not own and label in journaled:
            label += f"-{digest(device.identity)[:6]}"
        here[label] = device
    seen = {device.identity for device in here.values()}
    return here, {label: each for label, each in journaled.items() if each.identity not in seen}


def fleet_of(config: Config, workflow: Any) -> Fleet:
    settings = config.devices if any(each.tune for each in config.sources.values()) else {}
    if uses_cluster(workflow):
        return ClusterFleet(settings, default_resources(workflow))
    return LocalFleet(settings, cores_of(workflow), config.fetch_driver)
