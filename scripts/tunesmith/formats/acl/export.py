"""Each device's work-group sizes, as the Arm Compute Library's tuner saves them."""

from pathlib import Path

from tunesmith.devices.identity import Identity
from tunesmith.formats.acl.tuner_file import AXES, BATCH_MODIFIER, is_id, join_id, tuner_text
from tunesmith.formats.export_folders import Folder
from tunesmith.formats.stored_results import Leader, leaders, stored_devices, stored_kernels
from tunesmith.storage.databases import read_database
from tunesmith.storage.results import RESULTS


def export_acl(defaults: Path, target: Path) -> None:
    """Write `<device>/acl_tuner.csv`, from stated choices and the kernels without a spec."""
    folder = Folder(target)
    rivals: dict[tuple[str, ...], dict[str, list[Leader]]] = {}
    with read_database(defaults, RESULTS) as connection:
        kernels = stored_kernels(connection)
        devices = reversed(stored_devices(connection).items())
        labels: dict[tuple[str, ...], str] = {d.device.identity: label for label, d in devices}
        for leader in leaders(connection, kernels, folder, for_one_size=True):
            kernel = kernels[leader.version]
            if len(leader.group) < len(Identity._fields):
                continue
            name, stated = kernel.described.name, kernel.described.details.get("format") == "acl"
            if not is_id(name):
                folder.note(f"{kernel} is left out: its name cannot be an id")
            elif leader.parameters.keys() - {BATCH_MODIFIER} == {*AXES} and (
                stated or (kernel.problem is None or kernel.problem.inferred)
            ):
                identifier = name if stated else join_id(name, leader.size)
                rivals.setdefault(leader.group, {}).setdefault(identifier, []).append(leader)
            else:
                folder.note(f"{kernel} is left out: it has parameters other than a work-group size")
    for identity, by_id in rivals.items():
        choices = {}
        for identifier, entries in by_id.items():
            used, *others = sorted(entries, key=lambda each: not kernels[each.version].local)
            choices[identifier] = used.parameters
            for other in others:
                folder.note(
                    f"{labels[identity]}, {identifier}: {kernels[used.version]} clashes with"
                    f" {kernels[other.version]}; the first is used"
                )
        folder.write(folder.name_for(labels[identity]), "acl_tuner.csv", text=tuner_text(choices))
    folder.write_notes()
