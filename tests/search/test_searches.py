import itertools
import math
import random
import statistics

import numpy as np
import pytest

from tunesmith.expressions import Expression
from tunesmith.search import create_search, guided
from tunesmith.search.gaussian_process import GaussianProcess, Relevance
from tunesmith.specs.space import Space

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

STRATEGIES = ["auto", "random", "exhaustive"]
SMALL = Space(
    {"a": [8, 1, 2, 3, 4, 6], "b": range(-2, 9), "c": [0, 1], "d": [7]}, [Expression("a > b")]
)
LARGE = Space({name: range(1, 9) for name in "abcdef"}, [Expression("a * b <= 32")])
TARGET = (3, 6, 2, 7, 4, 5)


def bowl(configuration, centre=TARGET):
    if configuration[2] == 8:
        return None
    return 1 + sum((a - b) ** 2 for a, b in zip(configuration, centre, strict=False)) / 10


def drive(search, measure, limit=math.inf, in_flight=1):
    """Results come back in any order while others are pending."""
    rng, proposed, pending = random.Random(0), [], []
    while len(proposed) < limit:
        batch = search.propose(in_flight - len(pending))
        assert len(batch) <= in_flight - len(pending)
        proposed += batch
        pending += batch
        if not pending:
            break
        rng.shuffle(pending)
        for _ in range(rng.randint(1, len(pending))):
            search.observe(pending[-1], measure(pending.pop()))
    return proposed


def hint_around(centre, count=150):
    return {c: bowl(c, centre) for c in create_search("random", LARGE, 9).propose(count)}


def best_after(limit, strategy="auto", hints=(), in_flight=1):
    searches = (create_search(strategy, LARGE, seed, hints) for seed in range(3))
    runs = (drive(search, bowl, limit, in_flight) for search in searches)
    return statistics.median(min(bowl(c) or math.inf for c in run) for run in runs)


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("measure", [bowl, lambda _: None, lambda _: 0.1, lambda _: math.nan])
def test_proposes_everything_once_except_what_was_observed(strategy, measure):
    valid = {c for c in itertools.product(*SMALL.values) if c in SMALL}
    search = create_search(strategy, SMALL, 1, [{(8, 2, 0, 7): 1.0}])
    for configuration in [(8, 2, 0, 7), (1, 5, 0, 7), (99, 0, 0, 0), (1,)]:
        search.observe(configuration, measure(TARGET))
    assert sorted(drive(search, measure, in_flight=7)) == sorted(valid - {(8, 2, 0, 7)})
    assert search.propose(1) == []


def test_a_space_larger_than_pool_and_memory_is_still_exhausted(monkeypatch):
    for name in ("_POOL", "_DRAWN", "_REMEMBERED"):
        monkeypatch.setattr(guided, name, 8)
    proposed = drive(create_search("auto", SMALL, 0), bowl, in_flight=3)
    assert sorted(proposed) == sorted(c for c in itertools.product(*SMALL.values) if c in SMALL)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_spaces_of_one_configuration_or_none(strategy):
    assert drive(create_search(strategy, Space({}), 0, [{(): 1.0}]), lambda _: 1.0) == [()]
    empty = Space({"a": [1, 2]}, [Expression("a > 2")])
    assert create_search(strategy, empty, 0).propose(4) == []


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_huge_space_is_never_listed(strategy):
    parameters = {f"p{i}": range(1, 11) for i in range(20)} | {"wide": range(5000)}
    space = Space(parameters, [Expression("p0 * p1 * p2 * p3 * p4 * p5 * p6 * p7 * p8 == 64")])
    proposed = drive(create_search(strategy, space, -1), sum, 40, in_flight=16)
    assert len(set(proposed)) == len(proposed) >= 40
    assert all(configuration in space for configuration in proposed)


@pytest.mark.parametrize("strategy", ["auto", "random"])
def test_the_seed_decides_the_proposals(strategy):
    first, again, other = (drive(create_search(strategy, LARGE, s), bowl, 30, 4) for s in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(("limit", "in_flight"), [(70, 1), (130, 16)])
def test_the_default_finds_what_chance_does_not(limit, in_flight):
    assert best_after(limit, in_flight=in_flight) <= 1.1 < best_after(limit, "random")


def test_a_resumed_search_uses_the_old_results():
    search = create_search("auto", LARGE, 0)
    for configuration, time_ms in hint_around(TARGET, 5000).items():
        if time_ms is None or time_ms > 1.5:
            search.observe(configuration, time_ms)
    assert min(map(bowl, drive(search, bowl, 32, 8)), key=lambda time: time or 9) <= 1.1


def test_related_times_shorten_the_search():
    hints = [hint_around((3, 6, 2, 7, 4, 4)), hint_around((4, 6, 2, 7, 4, 5))]
    assert best_after(10, hints=hints) <= 1.3 < best_after(10)


def test_misleading_hints_are_overruled():
    assert best_after(90, hints=[hint_around((8, 1, 7, 1, 8, 1))] * 3) <= 1.1


def test_a_lone_winner_is_tried_first_whatever_else_the_hints_hold():
    useless = [{}, {(1,) * 6: None}, {(1, 2): 1.0}, {(8,) * 6: 1.0, (99,) * 6: 0.5}]
    assert TARGET in create_search("auto", LARGE, 0, [*useless, {TARGET: 3.0}]).propose(1)


def test_among_many_hints_the_common_winner_comes_early():
    others = create_search("random", LARGE, 3).propose(30)
    hints = [{c: 1.0} for c in others] + [{TARGET: 2.0}] * 10
    assert TARGET in create_search("auto", LARGE, 0, hints).propose(4)


def test_the_likelihood_slope_matches_finite_differences():
    rng = np.random.default_rng(0)
    points, targets = rng.random((12, 3)), rng.normal(size=12)
    process = GaussianProcess([Relevance(2, 0.7, 0.2), Relevance(1, 1.5, 0.1)])
    slope, start = process._likelihood_slope(points, targets), process._logarithms

    def likelihood(logarithms):
        process._adopt(logarithms)
        covariance = process.noisy_covariance(points)
        fit = targets @ np.linalg.solve(covariance, targets)
        return -(fit + np.linalg.slogdet(covariance)[1]) / 2

    steps = 1e-5 * np.eye(len(start))
    assert slope == pytest.approx(
        [(likelihood(start + step) - likelihood(start - step)) / 2e-5 for step in steps], rel=1e-4
    )
