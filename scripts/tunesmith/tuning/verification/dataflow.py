"""What a kernel's arguments decide, and where it rounds. The checks choose their launches by it."""

from dataclasses import dataclass
from typing import NamedTuple


class Operation(NamedTuple):
    """Something that rounds: a built-in function, or else `sum`, `division` or `arithmetic`."""

    name: str
    type: str  # such as float4

    def __str__(self) -> str:
        words = {"sum": "a sum or product in a loop", "division": "a division"}
        return (words | {"arithmetic": "arithmetic"}).get(self.name, f"`{self.name}`")


class Site(NamedTuple):
    """An expression in `Dataflow.text`, whose value comes from that operation or goes into it."""

    operation: Operation
    start: int
    end: int


@dataclass(frozen=True)
class Dataflow:
    """The names are those of the kernel's arguments. Each set may hold too many, never too few."""

    steering: tuple[str, ...] = ()  # buffers whose values may become an index or a loop's bound
    looping: tuple[str, ...] = ()  # those of them that a loop needs in order to end
    bounds: frozenset[str] = frozenset()  # scalars that decide how often a loop runs
    guards: frozenset[str] = frozenset()  # scalars that are compared with a work-item's id
    loops_follow_data: bool = False  # a buffer's values decide how often a loop runs
    sites: tuple[Site, ...] = ()
    text: str = ""  # the program with its macros expanded; empty if that could not be done

    @property
    def operations(self) -> list[Operation]:
        return sorted({site.operation for site in self.sites})

    @property
    def of_buffers(self) -> dict[str, tuple[str, ...]]:
        """The fields that a `Problem` takes from it."""
        return {"steering": self.steering, "looping": self.looping}

    def nudged(self, site: Site) -> str:
        """The program in which this value is off by two units in its last place."""
        scalar = site.operation.type.rstrip("0123456789")
        factor = {"half": "(half)0x1.008p0f", "float": "0x1.000004p0f"}.get(
            scalar, "0x1.0000000000002p0"
        )
        before, value = self.text[: site.start], self.text[site.start : site.end]
        return f"{before}(({value}) * {factor}){self.text[site.end :]}"
