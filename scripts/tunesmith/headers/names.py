"""Give each kernel a key of its own, and a C++ identifier."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from tunesmith.digests import digest
from tunesmith.settings.headers import RESERVED_IN_CPP


class Claim(NamedTuple):
    name: str
    variant: str
    origin: str
    identity: str  # no other claim has it
    local: bool


def identifier(key: str) -> str:
    word = re.sub(r"[\W_]+", "_", key, flags=re.ASCII)
    if not word[:1].isalpha():
        word = "k" + word
    return word + "_" if word in RESERVED_IN_CPP else word


def assign_keys(claims: Sequence[Claim]) -> list[str]:
    """The shortest key that is unambiguous. Local kernels choose before imported ones."""
    options = [_options(claim) for claim in claims]
    keys: dict[int, str] = {}
    taken: set[str] = set()
    for local in (True, False):
        for length in range(len(options[0]) if options else 0):
            wanted = {
                index: options[index][length]
                for index, claim in enumerate(claims)
                if claim.local == local and index not in keys
            }
            uses = Counter(map(identifier, wanted.values()))
            for index, key in wanted.items():
                if uses[identifier(key)] == 1 and identifier(key) not in taken:
                    keys[index] = key
            taken.update(uses)
    return [keys[index] for index in range(len(claims))]


def _options(claim: Claim) -> list[str]:
    plain = f"{claim.name}_{claim.variant}" if claim.variant else claim.name
    fingerprint = digest(claim.identity)
    file = PurePosixPath(claim.origin).stem if claim.local else "imported"
    return [plain, *(f"{plain}_{suffix}" for suffix in (file, fingerprint[:6], fingerprint))]
