"""Sizes that are large in all their names together, where a narrow product or index runs out."""

import math
from collections.abc import Callable, Collection, Sequence

from tunesmith.tuning.verification.allowed_sizes import AllowedSizes
from tunesmith.tuning.verification.rules import Size

# The first large size, the others, and the bytes of all buffers. The last holds a 4K image.
# Sides are multiples of any likely tile, so that configurations share the baseline's answers.
_RUNGS = ((256, 256, 1 << 22), (512, 512, 1 << 23), (1280, 768, 1 << 25), (4096, 2304, 9 << 25))
_UNBOUNDED = 1 << 40
_GROWTH = 1.2  # of the buffers, when a size that matters is doubled


class Corners:
    def __init__(
        self,
        tuned: Size,
        in_the_grid: Collection[str],
        allowed: AllowedSizes,
        bytes_at: Callable[[Size], int],
    ) -> None:
        self._tuned, self._allowed, self._bytes_at = dict(tuned), allowed, bytes_at
        usual = bytes_at(tuned)
        # A radius or a count of steps makes a launch slow, and no index large.
        self.names = [
            name
            for name in tuned
            if name in in_the_grid or bytes_at({**tuned, name: 2 * tuned[name]}) > _GROWTH * usual
        ]

    def rungs(self) -> list[Size]:
        """Ever larger. The last is at the edge of any upper bound that the conditions set."""
        if not self.names:
            return []
        found, aim = [], {}
        for first, other, most_bytes in _RUNGS:
            aim = dict.fromkeys(self.names, other)
            aim[self.names[0]] = first if len(self.names) > 1 else first * other
            found.append(self._within(aim, most_bytes))
        edges = {n: self._allowed.nearest(self._tuned | {n: _UNBOUNDED})[n] for n in self.names}
        if edges := {name: edge for name, edge in edges.items() if aim[name] < edge < _UNBOUNDED}:
            found.append(self._within(aim | edges, _RUNGS[-1][2], fixed=edges))
        return [size for n, size in enumerate(found) if size and size not in found[:n]]

    def box(self, passes: Sequence[Size], failures: Sequence[Size]) -> str:
        """Upper bounds whose corner is the largest of `passes` that shuts out all `failures`."""
        below = (s for s in passes if not any(self.covers(s, each) for each in failures))
        corner = max(below, key=self.volume, default=None)
        return " and ".join(f"{name} <= {corner[name]}" for name in self.names) if corner else ""

    def covers(self, larger: Size, size: Size) -> bool:
        return all(size[name] <= larger[name] for name in self.names)

    def volume(self, size: Size) -> int:
        return math.prod(size[name] for name in self.names)

    def growth(self, before: Size, after: Size) -> float:
        """Of the work, at worst: a product of matrices grows faster than its buffers."""
        of_bytes = self._bytes_at(after) / max(self._bytes_at(before), 1)
        return max(self.volume(after) / max(self.volume(before), 1), math.pow(of_bytes, 1.5))

    def _within(self, aim: Size, most_bytes: int, fixed: Collection[str] = ()) -> Size | None:
        while True:
            size = self._allowed.nearest(self._tuned | {**aim})
            if size in self._allowed and self._bytes_at(size) <= most_bytes:
                return size
            halved = {n: v if n in fixed else max(v // 2, 1) for n, v in aim.items()}
            if halved == aim:
                return None
            aim = halved
