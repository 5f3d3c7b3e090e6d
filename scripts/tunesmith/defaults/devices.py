"""Tell which devices of different databases are one and the same, and label them."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from tunesmith.defaults.results_files import ResultsFile
from tunesmith.devices.identity import Device, Identity, unify_vendor
from tunesmith.devices.naming import aliased, is_shared_name
from tunesmith.digests import digest
from tunesmith.settings.imports import Aliases


@dataclass
class MergedDevice:
    """One piece of hardware under one driver."""

    device: Device
    details: str | None
    label: str = ""
    labels_in: dict[ResultsFile, list[str]] = field(default_factory=dict)


def merge_devices(sources: Sequence[ResultsFile], aliases: Aliases) -> list[MergedDevice]:
    """Sorted by label. Local devices keep their labels; the others are labelled by name."""
    rows = [
        (source, row)
        for source in sources
        for row in source.connection.execute("SELECT * FROM devices ORDER BY description, device")
    ]
    texts = {row["description"] for _, row in rows}  # a foreign file repeats each many times
    spelt = {text: _respelt(Device.model_validate_json(text), aliases) for text in texts}
    known: dict[str, set[Identity]] = defaultdict(set)
    for device in spelt.values():
        known[device.identity.name].add(device.identity)
    completed = {text: _completed(each, known[each.identity.name]) for text, each in spelt.items()}
    labelled = {row["device"]: spelt[row["description"]] for source, row in rows if source.local}
    merged: dict[tuple[str, str], MergedDevice] = {}
    for source, row in rows:
        device = spelt[row["description"]]
        if not source.local and not device.driver and device.name in labelled:
            device = labelled[device.name]  # the import's entry gave a label from `devices:`
        elif not source.local:
            device = completed[row["description"]]
        key = (device.key, row["details"] or "")
        entry = merged.setdefault(key, MergedDevice(device, row["details"]))
        entry.labels_in.setdefault(source, []).append(row["device"])
        if source.local and not entry.label:
            entry.label = row["device"]
    _label(list(merged.values()))
    return sorted(merged.values(), key=lambda entry: entry.label)


def _respelt(device: Device, aliases: Aliases) -> Device:
    vendors = {unify_vendor(old): new for old, new in aliases.vendors.items()}
    vendor = unify_vendor(aliased(unify_vendor(device.vendor), vendors))
    update = {"vendor": vendor}
    for name in (device.name, device.identity.name):
        if (alias := aliased(name, aliases.devices)) != name:
            update |= {"name": alias, "architecture": device.identity.architecture}
    return device.model_copy(update=update)


def _completed(device: Device, namesakes: set[Identity]) -> Device:
    """Take the vendor and architecture that a file lacks from the one device of that name."""
    if device.identity.architecture or is_shared_name(device.identity.name):
        return device
    fuller = [each for each in namesakes if each.vendor and device.vendor in ("", each.vendor)]
    fuller = [each for each in fuller if each.architecture] or fuller
    return device.model_copy(update=fuller[0]._asdict()) if len(fuller) == 1 else device


def _label(entries: Sequence[MergedDevice]) -> None:
    """Give each the shortest of its labels that no other has."""
    options = []
    for entry in entries:
        device, name = entry.device, entry.label or entry.device.name
        fingerprint = digest([device.key, json.loads(entry.details or "null")])[:8]
        longer = f"{name} ({device.architecture})" if device.architecture else name
        options.append(list(dict.fromkeys([name, longer, f"{longer} {fingerprint}"])))
    uses = Counter(label for labels in options for label in labels)
    local_uses = Counter(entry.label for entry in entries if entry.label)
    for entry, labels in zip(entries, options, strict=True):
        if local_uses[entry.label] != 1:
            entry.label = next(label for label in labels if uses[label] == 1)
