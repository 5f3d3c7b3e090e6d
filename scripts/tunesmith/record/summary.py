"""Where a recorded program's time went, and what could not be recorded."""

from collections import defaultdict

from tabulate import tabulate

from tunesmith.record.recording import Recording
from tunesmith.record.time_profile import TimeProfile

_MOST_ROWS = 20


def summary(recording: Recording) -> str:
    rows = [
        (
            kernel.name,
            sum(each.launches for each in kernel.launches),
            sum(each.device_ms for each in kernel.launches),
            ", ".join(dict.fromkeys(_grid(each.size) for each in kernel.launches)),
        )
        for kernel in recording.kernels
    ]
    rows += [(it.name, it.launches, it.device_ms, "not recorded") for it in recording.unrecorded]
    rows += [(it.name, it.launches, it.device_ms, "not chosen") for it in recording.unchosen]
    rows.sort(key=lambda row: -row[2])
    if len(rest := rows[_MOST_ROWS:]) > 1:
        launches, device_ms = sum(row[1] for row in rest), sum(row[2] for row in rest)
        rows[_MOST_ROWS:] = [(f"{len(rest)} more", launches, device_ms, "")]
    table = tabulate(
        [(*row[:3], row[2] / (recording.device_ms or 1), row[3]) for row in rows],
        headers=("kernel", "launches", "device ms", "share", "grids kept"),
        floatfmt=("", "", ".2f", ".1%"),
        disable_numparse=[0, 4],
    )
    by_reason = defaultdict(list)
    for each in recording.unrecorded:
        by_reason[each.reason].append(each.name)
    notes = [
        f"Not recorded: {', '.join(dict.fromkeys(names))}: {reason}."
        for reason, names in by_reason.items()
    ]
    return "\n".join([table, *notes])


def profile_summary(profile: TimeProfile) -> str:
    total = profile.total or 1
    table = tabulate(
        [(label, seconds, seconds / total) for label, seconds in profile.parts.items()],
        headers=("where the time went", "seconds", "share"),
        floatfmt=("", ".3f", ".0%"),
    )
    lines, which = [table], "these"
    if profile.caches_binaries:
        lines.append(
            "The program asks for its binaries. If it keeps them, later runs build nothing."
        )
        which = "the other"
    share = profile.avoidable / (profile.recurring or 1)
    saving = f"{profile.avoidable:.3f} s of {which} {profile.recurring:.3f} s ({share:.0%})"
    return "\n".join([*lines, f"tunesmith could save at most {saving}."])


def _grid(size: dict[str, int]) -> str:
    return "x".join(str(extent) for name, extent in size.items() if name.startswith("global_"))
