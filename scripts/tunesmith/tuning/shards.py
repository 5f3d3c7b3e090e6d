"""Split work among shards, in the same way whenever and wherever each one starts."""

from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")


def share_of(work: Sequence[T], shard: tuple[int, int]) -> list[T]:
    """Dealt like cards. Each round starts one shard further, or one might get every large size."""
    part, parts = shard
    return [each for index, each in enumerate(work) if (index + index // parts) % parts == part]
