"""Cut texts into pieces, so that what several of them share is stored once."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from tunesmith.cpp_literals import MAX_LITERAL_BYTES

_TELLING_LINE_BYTES = 12  # a shorter line, such as `}`, recurs by chance
_WORTH_SHARING_BYTES = 64
_EDGE = -1


def share_pieces(texts: Sequence[bytes]) -> tuple[list[bytes], list[list[int]]]:
    """The distinct pieces, and for each text the indices of those that make it up."""
    lines, sequences = _number_lines(texts)
    neighbours = {pair for each in sequences for pair in pairwise([_EDGE, *each, _EDGE])}
    successors = Counter(before for before, _ in neighbours)
    predecessors = Counter(after for _, after in neighbours)
    uses = Counter(number for each in sequences for number in each)

    def runs(sequence: list[int]) -> Iterator[tuple[bool, bytes]]:
        """Lines that only ever appear together, and whether they are worth sharing."""
        start = 0
        for end, (line, following) in enumerate(pairwise([*sequence, _EDGE]), 1):
            if following == _EDGE or successors[line] > 1 or predecessors[following] > 1:
                run = b"".join(lines[number] for number in sequence[start:end])
                yield uses[line] > 1 and len(run) >= _WORTH_SHARING_BYTES, run
                start = end

    pieces: dict[bytes, int] = {}
    indices = [
        [pieces.setdefault(piece, len(pieces)) for piece in _pieces(runs(sequence))]
        for sequence in sequences
    ]
    return list(pieces), indices


def _number_lines(texts: Sequence[bytes]) -> tuple[list[bytes], list[list[int]]]:
    """Equal lines get one number; short ones only if what precedes them is equal too."""
    numbers: dict[tuple[int, bytes], int] = {}
    sequences = []
    for text in texts:
        sequence, number = [], _EDGE
        for line in text.splitlines(keepends=True):
            context = number if len(line.strip()) < _TELLING_LINE_BYTES else _EDGE
            number = numbers.setdefault((context, line), len(numbers))
            sequence.append(number)
        sequences.append(sequence)
    return [line for _, line in numbers], sequences


def _pieces(runs: Iterator[tuple[bool, bytes]]) -> Iterator[bytes]:
    for shared, group in groupby(runs, key=lambda run: run[0]):
        parts = [run for _, run in group]
        for part in parts if shared else [b"".join(parts)]:
            for start in range(0, len(part), MAX_LITERAL_BYTES):
                yield part[start : start + MAX_LITERAL_BYTES]
