"""The type of a value in a kernel's tree."""

from string import ascii_letters
from typing import Literal, NamedTuple

AddressSpace = Literal["", "global", "local", "constant", "private", "generic"]


class Type(NamedTuple):
    form: Literal["integer", "real", "pointer", "array", "image", "sampler", "other"] = "other"
    name: str = ""  # as in `float4`; empty unless a plain variable can hold it, so never volatile
    size: int = 0  # in bytes, of a scalar or a vector
    is_vector: bool = False
    # Of a pointer or an array:
    element: "Type | None" = None
    space: AddressSpace = ""
    length: int = 0  # of an array

    @property
    def lanes(self) -> range:
        return range(int(self.name.lstrip(ascii_letters + "_") or 1))

    @property
    def scalar(self) -> str:
        return self.name.rstrip("0123456789")

    @property
    def is_signed(self) -> bool:
        return self.scalar in ("char", "short", "int", "long")

    @property
    def bits(self) -> int:
        """Of one lane of an integer. 0 for any other type."""
        return _BITS.get(self.scalar.removeprefix("u"), 0)


_BITS = {"bool": 1, "char": 8, "short": 16, "int": 32, "long": 64, "size_t": 64}

OTHER = Type()
BOOL = Type("integer", "bool", 1)
INT = Type("integer", "int", 4)
UINT = Type("integer", "uint", 4)
LONG = Type("integer", "long", 8)
SIZE = Type("integer", "size_t", 8)
