"""Choose each saving's settings, by timing workloads with them and without, in turns."""

from collections.abc import Callable, Sequence
from functools import partial
from statistics import median
from typing import TYPE_CHECKING, NamedTuple
from uuid import uuid4

from tunesmith.interposer.savings import Savings

if TYPE_CHECKING:
    from tunesmith.opencl.host_workloads import Direction, HostWorkloads

_KIB, _MIB = 1 << 10, 1 << 20
_PIECES_BEFORE_PINNING = 16  # pinning four costs about as much as staging twice this many saves
_ROUNDS = 5
_LEAST_GAIN = 1.15
_LEAST_BUILD_SAVING_MS = 5
_THREADS = (1, 2, 4, 6, 8, 12, 16)
_PIECES = (_MIB, 2 * _MIB, 4 * _MIB)
_SIZES = (16 * _MIB, 4 * _MIB, 2 * _MIB, _MIB, 512 * _KIB, 256 * _KIB)

Workload = Callable[[], float]


class Comparison(NamedTuple):
    plain: Sequence[float]
    saving: Sequence[float]

    @property
    def gains(self) -> bool:
        """By a margin, and in all rounds but one at most."""
        losses = sum(own >= plain for plain, own in zip(self.plain, self.saving, strict=True))
        return median(self.plain) > _LEAST_GAIN * median(self.saving) and losses <= 1

    @property
    def loses(self) -> bool:
        return Comparison(self.saving, self.plain).gains


class Choice(NamedTuple):
    settings: Savings  # empty if the saving does not pay
    plain_ms: float
    time_ms: float


class Chooser:
    """`force` gives the library under this process its settings."""

    def __init__(
        self, workloads: "HostWorkloads", force: Callable[[Savings], None], cores: int
    ) -> None:
        self._workloads, self._force, self._cores = workloads, force, cores

    def builds(self) -> Choice:
        """The driver's own cache is warm. What ours adds to a first run, the second must repay."""
        settings, names = {"builds": 1}, [f"_{uuid4().hex}" for _ in range(3)]
        self._workloads.build(names[0])  # loads the compiler
        first_ms = []
        for name, each in zip(names[1:], ({}, settings), strict=True):
            self._force(each)
            first_ms.append(self._workloads.build(name))
        found = self._compare(partial(self._workloads.build, names[-1]), settings, rounds=3)
        saved_ms = median(found.plain) - median(found.saving)
        pays = found.gains and saved_ms > max(_LEAST_BUILD_SAVING_MS, first_ms[1] - first_ms[0])
        return _choice(settings if pays else {}, found)

    def buffers(self) -> Choice:
        """With more than one queue, reuse takes markers and waits, so that is decided apart."""

        def pays(settings: Savings, queues: int) -> tuple[bool, Comparison]:
            large, *smaller = (
                self._compare(partial(self._workloads.temporaries, size, queues), settings)
                for size in (_SIZES[0], _MIB, 64 * _KIB)
            )
            return large.gains and not any(each.loses for each in smaller), large

        settings, wider = {"buffers": 1}, {"buffers": 1, "queues": 1}
        pays_with_one, found = pays(settings, 1)
        if not pays_with_one:
            return _choice({}, found)
        return _choice(wider if pays(wider, 2)[0] else settings, found)

    def transfers(self) -> Choice:
        start = {"threshold": 1, "piece": _PIECES[-1], "stream": 1}
        counts = [count for count in _THREADS if count <= self._cores]
        settings = self._first_of_the_fastest([start | {"threads": each} for each in counts])
        settings = self._first_of_the_fastest([settings, {**settings, "stream": 0}])
        if not self._gains_both_ways(settings, _SIZES[0]):
            return _choice({}, self._compare(self._round_trip, settings))
        settings = self._first_of_the_fastest([{**settings, "piece": each} for each in _PIECES])
        threshold = _SIZES[0]
        for size in _SIZES[1:]:
            if not self._gains_both_ways(settings, size):
                break
            threshold = size
        chosen = {**settings, "threshold": threshold}
        others: dict[str, Direction] = {"nonblocking": "nonblocking write", "uploads": "upload"}
        for name, direction in others.items():
            large, small = (
                self._compare_transfer(direction, size, {**settings, name: 1})
                for size in (_SIZES[0], threshold)
            )
            chosen[name] = int(large.gains and not small.loses)
        after = {"after": _PIECES_BEFORE_PINNING * chosen["piece"]}
        return _choice(chosen | after, self._compare(self._round_trip, chosen))

    def _round_trip(self) -> float:
        directions: tuple[Direction, ...] = ("write", "read", "fresh read")
        return sum(self._workloads.transfer(each, _SIZES[0]) for each in directions)

    def _gains_both_ways(self, settings: Savings, size: int) -> bool:
        directions: tuple[Direction, ...] = ("write", "read")
        return all(self._compare_transfer(each, size, settings).gains for each in directions)

    def _compare_transfer(self, direction: "Direction", size: int, settings: Savings) -> Comparison:
        return self._compare(partial(self._workloads.transfer, direction, size), settings)

    def _first_of_the_fastest(self, candidates: Sequence[Savings]) -> Savings:
        """The first is the most frugal or the likeliest, so a later one must be clearly faster."""
        times = [median(each) for each in self._in_turns(self._round_trip, candidates, _ROUNDS)]
        return next(it for it, ms in zip(candidates, times, strict=True) if ms < 1.03 * min(times))

    def _compare(self, workload: Workload, settings: Savings, rounds: int = _ROUNDS) -> Comparison:
        return Comparison(*self._in_turns(workload, [{}, settings], rounds))

    def _in_turns(
        self, workload: Workload, candidates: Sequence[Savings], rounds: int
    ) -> list[list[float]]:
        """Each time is that of a second run: the first fills the pool, or pins the memory."""
        times: list[list[float]] = [[] for _ in candidates]
        for _ in range(rounds):
            for settings, own in zip(candidates, times, strict=True):
                self._force(settings)
                workload()
                own.append(workload())
        return times


def _choice(settings: Savings, found: Comparison) -> Choice:
    return Choice(settings, median(found.plain), median(found.saving))
