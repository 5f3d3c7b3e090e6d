"""How far each output value moves when the inputs are nudged by about the tolerance."""

from collections.abc import Callable, Iterable, Iterator, Mapping

import numpy as np

from tunesmith.specs.spec import Tolerance
from tunesmith.tuning.running.arrays import (
    Array,
    block_maxima,
    clone,
    pieces_in_blocks,
    real_fields,
)
from tunesmith.tuning.running.memory import Contents, Memory
from tunesmith.tuning.running.tolerance import blank_allowances, relative_tolerance

_RUNS = 4
_NUDGE_PERIOD = 65521  # prime, so that it lines up with no row length


def movements(
    outputs: Mapping[str, Array],
    memory: Mapping[str, Memory],
    tolerance: Tolerance,
    run_baseline_on: Callable[[Mapping[str, Iterable[Array]]], None],
) -> dict[str, Array]:
    """`outputs` are the baseline's on the inputs as they are."""
    found = {name: blank_allowances(each) for name, each in outputs.items()}
    starts = {name: each.start for name, each in memory.items()}
    inputs = {
        k: v.array for k, v in starts.items() if isinstance(v, Contents) and real_fields(v.array)
    }
    for run in range(_RUNS if inputs and tolerance.absolute is None else 0):
        pieces = {
            name: _nudged(contents, tolerance, index * _RUNS + run)
            for index, (name, contents) in enumerate(inputs.items())
        }
        run_baseline_on(pieces)
        for name, movement in found.items():
            with memory[name].viewed() as moved:
                note_movement(movement, moved, outputs[name])
    return found


def _nudged(inputs: Array, tolerance: Tolerance, seed: int) -> Iterator[Array]:
    """In pieces, with each real moved up or down by about the relative tolerance."""
    noise = np.random.default_rng(seed).uniform(-2, 2, min(_NUDGE_PERIOD, inputs.nbytes))
    factors = [
        np.resize(
            1 + relative_tolerance(view, tolerance) * np.roll(noise, index), view.shape
        ).astype(view.dtype)
        for index, view in enumerate(real_fields(inputs[:_NUDGE_PERIOD]))
    ]
    for start in range(0, len(inputs), _NUDGE_PERIOD):
        piece = clone(inputs[start : start + _NUDGE_PERIOD])
        with np.errstate(all="ignore"):
            for view, factor in zip(real_fields(piece), factors, strict=True):
                view *= factor[: len(view)]
        yield piece


def note_movement(movement: Array, first: Array, second: Array) -> None:
    """Raises `movement` to the distance between the two, where they hold reals."""
    with np.errstate(all="ignore"):
        for views in zip(*map(real_fields, (movement, first, second)), strict=True):
            for block, moved, (a, b) in pieces_in_blocks(*views):
                np.fmax(moved, block_maxima(np.abs(a - b), block), out=moved)
