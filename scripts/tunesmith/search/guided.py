"""The default search: Bayesian optimisation whose cost does not grow with space or history."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from tunesmith.search.features import Encoded, Encoder
from tunesmith.search.gaussian_process import GaussianProcess, Vector
from tunesmith.search.interface import Hints
from tunesmith.search.neighbours import Neighbourhood
from tunesmith.search.sampling import configurations, generator, sample
from tunesmith.search.shortlist import Shortlist, centred
from tunesmith.search.times import representatives, speeds, usable
from tunesmith.search.warm_start import WarmStart
from tunesmith.specs.enumeration import Rows
from tunesmith.specs.space import Configuration, Space

_POOL = 4096  # random configurations kept encoded
_POOL_LIFE = 64  # shortlists
_DRAWN = 768  # from the pool, for each shortlist
_CARRIED = 64  # from one shortlist to the next
_REMEMBERED = 2048  # results; beyond twice this, the slow ones are thinned out
_MODELLED = 240  # results
_RECENT = 48  # of those modelled, so that a disappointment is not repeated at once
_PENDING = 64
_LEARNING_POINTS = 128
_STALE_SHARE = 24  # a shortlist is renewed when the results have grown by one part in this many
_STALE_PENDING = 4  # and by one part in this many of those pending, whose results it lacks anyway


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


class GuidedSearch:
    def __init__(self, space: Space, seed: int, hints: Hints) -> None:
        self._space, self._rng = space, generator(seed)
        self._listed = [set(values) for values in space.values]
        encoder = Encoder(space)
        with _thread_pools().limit(limits=1, user_api="blas"):
            self._start = WarmStart(space, encoder, hints, self._rng)
            self._openers = self._start.openers()
        self._neighbourhood = Neighbourhood(space, encoder)
        self._process = GaussianProcess(self._start.relevances)
        self._taken: set[Configuration] = set()
        self._pending: dict[Configuration, None] = {}
        self._times: dict[Configuration, float] = {}
        self._unlearnt = self._unranked = 0  # results since learning, and since the shortlist
        self._fastest = self._fastest_ranked = math.inf
        self._shortlist: Shortlist | None = None
        self._pool = self._as_rows([])
        self._encoded_pool = self._start.encode(self._pool)
        self._pool_age = _POOL_LIFE

    def propose(self, count: int) -> list[Configuration]:
        proposals: list[Configuration] = []
        # The other cores are compiling, and these matrices are too small to gain from threads.
        with _thread_pools().limit(limits=1, user_api="blas"):
            while len(proposals) < count and (configuration := self._next()) is not None:
                if configuration not in self._taken:
                    self._taken.add(configuration)
                    self._pending[configuration] = None
                    proposals.append(configuration)
        return proposals

    def observe(self, configuration: Configuration, time_ms: float | None) -> None:
        self._taken.add(configuration)
        self._pending.pop(configuration, None)
        if len(configuration) != len(self._listed):
            return
        if not all(map(set.__contains__, self._listed, configuration)):
            return
        self._times[configuration] = usable(time_ms)
        self._unlearnt += 1
        self._unranked += 1
        self._fastest = min(self._fastest, self._times[configuration])
        if len(self._times) > 2 * _REMEMBERED:
            results = list(self._times.items())
            kept = representatives(np.array([time for _, time in results]), _REMEMBERED, self._rng)
            self._times = dict(results[index] for index in np.sort(kept))

    def _next(self) -> Configuration | None:
        if self._openers:
            return self._openers.pop(0)
        stale = max(1, len(self._times) // _STALE_SHARE, len(self._pending) // _STALE_PENDING)
        current = self._unranked < stale
        current &= self._fastest == self._fastest_ranked
        if self._shortlist and current and (picked := self._shortlist.pick()) is not None:
            return picked
        self._shortlist = self._rank()
        return self._shortlist.pick() if self._shortlist else None

    def _rank(self) -> Shortlist | None:
        measured, scores = self._training_set()
        rows, candidates = self._candidates(measured)
        if not len(rows):
            self._pool_age = _POOL_LIFE
            rows, candidates = self._candidates(measured)
            if not len(rows):
                return None
        pending = self._as_rows(list(self._pending)[-_PENDING:])
        known = self._start.encode(np.vstack([measured, pending]))
        self._learn(known, scores)
        self._unranked, self._fastest_ranked = 0, self._fastest
        return Shortlist(self._process, known, scores, rows, candidates)

    def _training_set(self) -> tuple[Rows, Vector]:
        """The fastest first, with standardised scores."""
        results, times = list(self._times), np.array(list(self._times.values()))
        older = max(0, len(times) - _RECENT)
        kept = np.append(
            representatives(times[:older], _MODELLED - _RECENT, self._rng),
            np.arange(older, len(times)),
        )
        kept = kept[np.argsort(times[kept], kind="stable")]
        rows = self._as_rows([results[index] for index in kept])
        # As results come in, telling the fast apart matters more than the lie of the land.
        _, scores = centred(speeds(times[kept]) ** min(1 + len(kept) / 80, 3))
        return rows, scores / (scores.std() if scores.any() else 1)

    def _learn(self, known: Encoded, scores: Vector) -> None:
        if len(scores) > 3 and self._unlearnt > len(scores) // 16:
            _, targets = centred(scores - known.expected[: len(scores)])
            some = representatives(-scores, _LEARNING_POINTS, self._rng)
            steps = 12 if 2 * self._unlearnt > len(scores) else 3
            self._process.learn(known.points[some], targets[some], steps)
            self._unlearnt = 0

    def _candidates(self, measured: Rows) -> tuple[Rows, Encoded]:
        """Untried ones: near the fastest, near the most promising, and from anywhere."""
        if self._pool_age >= _POOL_LIFE:
            self._pool = self._as_rows(sample(self._space, _POOL, self._taken, self._rng))
            self._encoded_pool, self._pool_age = self._start.encode(self._pool), 0
        self._pool_age += 1
        carried = self._shortlist.leaders(_CARRIED) if self._shortlist else self._start.winners
        near = self._neighbourhood.around(np.vstack([measured[:3], carried[:2]]), self._rng)
        drawn = self._rng.permutation(len(self._pool))[:_DRAWN]
        rows = np.vstack([carried, self._start.winners, near, self._pool[drawn]])
        last_seen = {c: index for index, c in enumerate(configurations(rows))}
        untried = np.array([i for c, i in last_seen.items() if c not in self._taken], dtype=np.intp)
        self._rng.shuffle(untried)  # the seed breaks ties
        start = len(rows) - len(drawn)
        new, pooled = untried[untried < start], drawn[untried[untried >= start] - start]
        points, expected = self._start.encode(rows[new])
        return np.vstack([rows[new], self._pool[pooled]]), Encoded(
            np.vstack([points, self._encoded_pool.points[pooled]]),
            np.append(expected, self._encoded_pool.expected[pooled]),
        )

    def _as_rows(self, some: Sequence[Configuration]) -> Rows:
        return np.array(some, dtype=np.int64).reshape(-1, len(self._listed))
