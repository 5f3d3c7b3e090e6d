"""Whether a kernel's result can depend on its work-group size.

A tuned size is used with other arguments than ours, so no run can settle this. The text must, on
every side of every `#if`, and any doubt counts against the kernel.
"""

from tunesmith.inference.body import Body
from tunesmith.rewrites.analyses.atomics import atomics_commute
from tunesmith.rewrites.built_ins import ATOMICS, HABITS, Habit, habits_in
from tunesmith.rewrites.transforms.inlining import inlined
from tunesmith.specs.signature import Signature
from tunesmith.syntax.lexing import is_spelt_by


def dependence(body: Body, signature: Signature) -> str | None:
    """Why the work-group size may matter, as words to follow "it"; None if it cannot."""
    if signature.required_local_size:
        return "fixes its work-group size (`reqd_work_group_size`)"
    found = habits_in(body.words)
    if found.keys() <= {ATOMICS} and any(line.verb and "##" in line.rest for line in body.lines):
        if pasted := _pasted_elsewhere(body):
            return _reason(pasted)
        found = habits_in(body.kernel.vocabulary if body.kernel else ()) | found
    if found.keys() == {ATOMICS} and body.kernel and not body.kernel.obstacle:
        found = {} if atomics_commute(inlined(body.kernel)) else found
    if not found and any(each.kind == "local" for each in signature.parameters):
        return "uses local memory"
    return _reason(found)


def _reason(found: dict[Habit, str]) -> str | None:
    return next((f"{habit.phrase} (`{word}`)" for habit, word in found.items()), None)


def _pasted_elsewhere(body: Body) -> dict[Habit, str]:
    """What `##` might make where the preprocessor has not shown it, as in another `#if` branch."""
    pieces = set(body.kernel.skipped_words if body.kernel else body.words)
    if pieces:
        defined = (word for line in body.lines if line.verb == "define" for word in line.words)
        pieces |= {word for word in defined if len(word) > 1}
    return {h: stem for h in HABITS for stem in h.stems.split() if _may_spell(stem, pieces)}


def _may_spell(stem: str, pieces: set[str]) -> bool:
    """A stem that ends in `_` stands for all names that start with it."""
    ends = [stem[start:] for start in range(1, len(stem) - 1)] if stem.endswith("_") else []
    return (
        is_spelt_by(stem, pieces)
        or any(
            is_spelt_by(stem.removesuffix(end), pieces) and any(p.startswith(end) for p in pieces)
            for end in ends
        )
        or (
            stem.endswith("_")
            and is_spelt_by(stem[:-1], pieces)
            and any(p[0] == "_" for p in pieces)
        )
    )
