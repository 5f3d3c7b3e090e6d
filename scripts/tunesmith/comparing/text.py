"""A comparison as `tunesmith compare` prints it."""

import signal
from collections.abc import Iterator

from tabulate import tabulate

from tunesmith.comparing.findings import Comparison, Results, WallTimes
from tunesmith.storage.notes import changed_parameters

_MOST_ROWS = 20


def comparison_text(it: Comparison) -> str:
    return "\n".join(
        [
            *(_profiles(it), "", _kernels(it), "", _wall(it.wall)),
            *result_sentences(it.results),
            *(f"Waived: these gains rest on {label}." for label in it.waived),
            *_idle(it),
            *_withheld(it),
        ]
    )


def _times(gain: float | None) -> str:
    return f"{gain:.2f}x" if gain else ""


def _profiles(it: Comparison) -> str:
    rows = [(label, seconds, it.after.parts[label]) for label, seconds in it.before.parts.items()]
    return tabulate(rows, headers=("where the time went", "plain s", "tuned s"), floatfmt=".3f")


def _kernels(it: Comparison) -> str:
    rows = [
        (
            *(each.kernel, each.launches, each.tuned_launches, each.plain_ms, each.tuned_ms),
            *(_times(each.gain if each.tuned_launches else None), _times(each.predicted_gain)),
        )
        for each in it.kernels[:_MOST_ROWS]
    ]
    headers = ("kernel", "launches", "tuned", "plain ms", "tuned ms", "gain", "predicted")
    table = tabulate(
        rows, headers, floatfmt=".2f", disable_numparse=[0], colalign=("left", *["right"] * 6)
    )
    rest = len(it.kernels) - len(rows)
    return f"{table}\nand {rest} more, which --json lists" if rest else table


def _wall(wall: WallTimes) -> str:
    plain, tuned = wall.medians
    noise = ", which is within the noise" if wall.is_within_noise else ""
    runs = f"medians of {len(wall.plain)}" if len(wall.plain) > 1 else "one run each"
    return (
        f"Wall time: {plain:.3f} s plain, {tuned:.3f} s tuned ({runs}).\n"
        f"Gain: {_times(wall.gain)}{noise}. "
        f"Predicted from the kernels alone: {_times(wall.predicted_gain)}."
    )


def result_sentences(it: Results) -> Iterator[str]:
    if it.verdict == "same":
        yield f"Results: the same, in {it.reads} of {it.reads} reads ({it.bytes / 1e6:.1f} MB)."
    elif it.verdict == "nothing_read":
        yield "Results: not compared, since the program made no read or map of device memory."
    elif it.verdict == "varies":
        steady = it.reads - it.varying_reads
        yield (
            "Results: the program differs from itself, without tunesmith too. "
            f"Of {it.reads} reads, {it.varying_reads} vary. "
            + (f"The other {steady} were the same when tuned." * bool(steady))
        ).strip()
    else:
        yield from _changes(it)


def _changes(it: Results) -> Iterator[str]:
    if it.differing_runs:
        runs = f"{it.differing_runs} of {it.tuned_runs} tuned runs"
        yield f"Results: DIFFERENT in {runs}, where the plain runs agree."
    if it.tuned_status is not None:
        ending = f"status {it.tuned_status}"
        if it.tuned_status < 0:
            ending = f"the signal `{signal.strsignal(-it.tuned_status)}`"
        yield f"A tuned run ended with {ending}, and no plain run did."
    if it.differing_kernels:
        first, *others = it.differing_kernels
        yield f"The first kernel that differs is {first}."
        if others:
            yield f"Later ones: {', '.join(others)}."
    if it.tolerated_kernels:
        yield f"Not withheld, since you allow it a tolerance: {', '.join(it.tolerated_kernels)}."
    if it.differs_without_kernels:
        yield (
            "They differ even when no kernel is tuned. Either the program reads memory that it "
            "never wrote, or tunesmith's handling of builds, buffers or transfers changes them."
        )
    elif it.differing_runs and not it.differing_kernels:
        yield "No kernel did that often enough to be blamed, so nothing is withheld for it."


def _idle(it: Comparison) -> Iterator[str]:
    if not any(each.tuned_launches for each in it.kernels):
        yield "No launch was tuned. `tunesmith run --statistics` says why."


def _withheld(it: Comparison) -> Iterator[str]:
    for each in it.withheld:
        yield f"Withheld: {each.kernel} with {changed_parameters(each.parameters)}: {each.detail}."
    if it.withheld:
        yield (
            "`tunesmith run` leaves that out from now on. "
            "`tunesmith --cores all` takes it out of the library and the headers."
        )
