"""What each reason for leaving a kernel untuned means, and what the user can do about it."""

from typing import NamedTuple


class Remedy(NamedTuple):
    meaning: str
    advice: str


_REAL_INPUTS = (
    "Record the program, or state the real arguments in a spec (`tunesmith init --kernel`)."
)
_REAL_WORK = "It keeps its own launch. Record a run in which it works on real data."
_BY_VERDICT = {
    # From extraction.
    "needs_defines": ("needs defines", "Add the macros that it names to the source's `defines`."),
    "disabled": ("left out by #if", "Add the macro that turns it on to the source's `defines`."),
    "truncated": ("cut short", "Supply the whole text of the kernel."),
    "refused": ("not read", "Mend what the reason names, or `exclude` the file."),
    # From screening and tuning.
    "compile_error": ("does not compile", "Mend the error, or check `defines` and `options`."),
    "launch_error": (
        "does not launch",
        "Make the baseline's `local` divide `global`, and fit the device.",
    ),
    "wrong": ("wrong result", "Mend the kernel or the reference, or add a constraint on the size."),
    "out_of_bounds": ("writes out of bounds", "Check each `count` in its spec, and its guards."),
    "crash": ("crashes", "Check each `count` in its spec, and the indices that its inputs hold."),
    "timeout": ("too slow", "Tune a smaller size, or raise `tune.seconds`."),
    "non_terminating": ("does not end", "Give its loops' bounds a `value` in a spec."),
    "no_output": ("writes no result", "Give its arguments a `value`, `fill` or `range` in a spec."),
    "input_insensitive": ("ignores its inputs", _REAL_INPUTS),
    "non_deterministic": ("differs between runs", "Mend the race, or give it a `tolerance`."),
    "size_dependent": ("depends on the work-group", "Mend the race, or state `local` in a spec."),
    "unfaithful": ("differs from its program", "It keeps its own launch. Please report it."),
    "rounds_differently": (
        "rounds differently in other forms",
        "It keeps its own launch, and so its bits. A `tolerance` wins the speed back.",
    ),
    "degenerate": ("recorded on blank data", _REAL_WORK),
    "minor": ("too quick to matter", "Name it under `tune.kernels` to tune it anyway."),
    "left_alone": ("fixed work-group size", _REAL_INPUTS),
    "incomplete_spec": ("incomplete spec", "Add the key that the reason names to its spec."),
    "unsupported": ("not supported", "Tune it on a device that has what it needs."),
    "too_large": ("too large", "Tune a smaller size with `tune.kernels.NAME.sizes`."),
    "killed": ("killed", "Free some memory, and run again."),
    "bad_arguments": ("arguments cannot be made", "Mend that argument in its spec."),
    "bad_function": ("a function fails", "Mend the reference, fill or comparison."),
    "empty_space": ("no configuration fits", "Loosen its constraints, or add smaller values."),
    "invalid_baseline": ("baseline does not fit", "Choose another `baseline`, or a `reference`."),
    "not_screened": ("not screened", "Run where a CPU device works, or write a whole spec."),
    "device_absent": ("device is absent", "Run again on the machine that has the device."),
    "not_measured": ("not measured", "Run without `only`, where the device is."),
}
# With guessed arguments, these say as much about the guess as about the kernel.
_OF_THE_GUESS = ("out_of_bounds", "crash", "non_terminating", "no_output", "launch_error")
# A recorded launch is the program's own, so no spec is at fault, and perhaps nothing is.
_OF_A_RECORDING = {
    "no_output": _REAL_WORK,
    "non_deterministic": (
        "It keeps its own launch. If only its rounding varies, a `tolerance` lets it be tuned."
    ),
    **dict.fromkeys(
        ("out_of_bounds", "crash"), "It keeps its own launch. Look for a stray index in the kernel."
    ),
    **dict.fromkeys(("timeout", "too_large"), "Record the program on a smaller input."),
    **dict.fromkeys(
        ("launch_error", "compile_error", "invalid_baseline", "bad_arguments"),
        "Record the program on the device that tunes it.",
    ),
}


def remedy_for(verdict: str, basis: str = "spec") -> Remedy:
    """`basis` is what the kernel's arguments rest on: see `specs.basis`."""
    meaning, advice = _BY_VERDICT.get(verdict, (verdict.replace("_", " "), ""))
    if basis == "recording":
        advice = _OF_A_RECORDING.get(verdict, advice)
    elif basis == "guess" and verdict in _OF_THE_GUESS:
        advice = _REAL_INPUTS
    return Remedy(meaning, advice)
