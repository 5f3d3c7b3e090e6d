"""What trying a replacement comes to."""

from collections.abc import Mapping
from typing import Literal

from tunesmith.documents import Model
from tunesmith.expressions import Value


class ServedLaunch(Model):
    """A launch on which the replacement held, and which it may therefore serve."""

    variant: str = ""
    size: dict[str, int]
    scalars: dict[str, str] = {}  # those that are no sizes
    parameters: dict[str, Value] = {}  # of its fastest configuration
    original_ms: float
    time_ms: float
    gain: float
    launches: int = 1  # how many of the program's launches this one stands for


class Verdict(Model):
    """`str` gives it in words, and `model_dump_json` as `tunesmith try --json` prints it."""

    format: Literal[1] = 1
    file: str
    kernel: str = ""
    accepted: bool
    status: str = "ok"  # or how it failed: as a trial's status, `invalid` or `not_simulated`
    reason: str = ""
    line: int | None = None  # in the author's file
    device: str = ""
    gain: float | None = None  # over all the launches that it serves; below 1 if it is slower
    launches: tuple[ServedLaunch, ...] = ()
    conditions: tuple[str, ...] = ()  # what its user has waived
    notes: tuple[str, ...] = ()  # what could not be checked

    @property
    def headline(self) -> str:
        if not self.accepted:
            place = f"{self.file}:{self.line}" if self.line else self.file
            return f"rejected: {place}: {self.reason}"
        assert self.gain
        speed = f"{self.gain:.2f}x as fast as" if self.gain >= 1 else "slower than"
        ratio = "" if self.gain >= 1 else f" ({self.gain:.2f}x)"
        words = f"accepted: {self.file} is {speed} `{self.kernel}`{ratio} on {self.device}"
        return ", ".join([words, *self.conditions])

    def __str__(self) -> str:
        lines = [self.headline]
        for each in self.launches:
            given = " ".join(filter(None, [each.variant, spelt(each.size | each.scalars)]))
            chosen = f", with {spelt(each.parameters)}" if each.parameters else ""
            times = f"{each.original_ms:.3g} ms -> {each.time_ms:.3g} ms{chosen}"
            lines.append(f"  serves {given or 'its one launch'}: {times}")
        return "\n".join([*lines, *(f"  note: {note}" for note in self.notes)])


def spelt(values: Mapping[str, object]) -> str:
    return " ".join(f"{name}={value}" for name, value in values.items())
