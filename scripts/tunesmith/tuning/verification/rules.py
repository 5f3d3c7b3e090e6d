"""Rules for the sizes that a configuration serves: guess one from checks, and write it down."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import combinations, permutations

from tunesmith.expressions import Expression, Value
from tunesmith.storage.results import NO_SIZE

Size = Mapping[str, int]

_MOST_CONDITIONS = 4
_MOST_LISTED = 60  # comparisons in a list of sizes, which keeps it within an expression's limits
_LOSS = 2  # a pass that a condition rules out weighs as much as this many failures

parsed = lru_cache(maxsize=4096)(Expression)


def admits(serves: str | None, size: Size) -> bool:
    return not serves or bool(parsed(serves).holds(size))


def guess_rule(
    passes: Sequence[Size],
    failures: Sequence[Size],
    steps: Collection[int],
    tuned: Sequence[Size] = (),
) -> str:
    """Conditions that rule out every failure and few passes; empty if there are none.

    `steps` are the numbers of which a size may have to be a multiple. A rule that keeps the `tuned`
    passes is preferred, but not a lower bound: a long run of data can hide a dropped tail.
    """
    rule = _guess(passes, failures, steps, lambda _: True)
    if all(admits(rule, size) for size in tuned):
        return rule

    def keeps_them(text: str) -> bool:
        return " % " in text and all(admits(text, size) for size in tuned)

    return _guess(passes, failures, steps, keeps_them) or rule


def _guess(
    passes: Sequence[Size],
    failures: Sequence[Size],
    steps: Collection[int],
    is_wanted: Callable[[str], bool],
) -> str:
    chosen: list[str] = []
    left = failures
    while left and passes and len(chosen) < 2 * _MOST_CONDITIONS:
        scored = []
        for text in filter(is_wanted, _conditions(passes, left, steps)):
            kept, still = _meeting(text, passes), _meeting(text, left)
            # With a few of these, a rule could be fitted to any failures.
            is_far_fetched = re.search(r"\*|% [^\d]", text) and (chosen or still)
            if kept and len(still) < len(left) and not is_far_fetched:
                scored.append((_LOSS * len(kept) - len(still), text, kept, still))
        if not scored:
            break
        _, text, passes, left = max(scored, key=lambda each: each[0])
        chosen.append(text)
    for text in [*chosen]:  # a later condition may do an earlier one's work too
        if not _meeting(" and ".join(each for each in chosen if each != text), failures):
            chosen.remove(text)
    return "" if left or len(chosen) > _MOST_CONDITIONS else " and ".join(sorted(chosen))


def _meeting(rule: str, sizes: Sequence[Size]) -> list[Size]:
    return [size for size in sizes if admits(rule, size)]


def _conditions(
    passes: Sequence[Size], failures: Sequence[Size], steps: Collection[int]
) -> Iterator[str]:
    """The likeliest first, and of two alike the stricter."""
    names = [*passes[0]]
    for step in sorted({*steps} - {0, 1}, reverse=True):
        yield from (f"{n} % {step} == 0" for n in names if any(s[n] for s in passes))
    for name in names:
        good = {size[name] for size in passes}
        yield f"{name} > 0 and ({name} & ({name} - 1)) == 0"
        if len(good) > 1:  # one value that works says nothing of those beside it
            bad = {size[name] for size in failures}
            least = {min((n for n in good if n > limit), default=min(good)) for limit in bad}
            most = {max((n for n in good if n < limit), default=max(good)) for limit in bad}
            yield from (f"{name} >= {n}" for n in sorted(least, reverse=True))
            yield from (f"{name} <= {n}" for n in sorted(most))
    for first, second in combinations(names, 2):
        yield f"{first} == {second}"
        for step in sorted({*steps} - {0, 1}, reverse=True):
            yield f"{first} * {second} % {step} == 0"
    for first, second in permutations(names, 2):
        yield f"{first} >= {second}"
        yield f"{first} % {second} == 0"
    for name in names:
        yield f"{name} == {passes[0][name]}"


def suggest_constraint(
    rule: str, parameters: Mapping[str, Value], baseline: Mapping[str, Value], failing: Size
) -> str:
    """The rule in terms of the parameters, such that it leaves the baseline alone."""
    changed = [name for name in parameters if parameters[name] != baseline.get(name)]
    whole = {n: v for n in (*changed, *parameters) if isinstance(v := parameters[n], int) and v > 1}
    spellings: dict[int, str] = {}
    for names in (group for count in (1, 2, 3) for group in combinations(whole, count)):
        product = " * ".join(names)
        spelt = f"({product})" if len(names) > 1 else product
        spellings.setdefault(math.prod(whole[name] for name in names), spelt)
    general = re.sub(r"\b\d+\b", lambda number: spellings.get(int(number[0]), number[0]), rule)
    if not changed or Expression(general).holds({**failing, **baseline}):
        return general
    others = " or ".join(f"{name} != {parameters[name]!r}" for name in changed)
    return f"{others} or ({general})"


def only_at(sizes: Iterable[Size]) -> str:
    """Of very many sizes, only the first are listed."""
    listed = dict.fromkeys(" and ".join(f"{k} == {v}" for k, v in s.items()) for s in sizes)
    if "" in listed:
        return ""
    most = _MOST_LISTED // max((each.count("==") for each in listed), default=1)
    return " or ".join(f"({each})" for each in [*listed][: max(most, 1)]) or NO_SIZE


def all_of(expressions: Iterable[str | None]) -> str | None:
    """None where nothing is asked."""
    distinct = sorted({each for each in expressions if each})
    if NO_SIZE in distinct:
        return NO_SIZE
    if len(distinct) > 1:
        return " and ".join(f"({each})" if " or " in each else each for each in distinct)
    return distinct[0] if distinct else None
