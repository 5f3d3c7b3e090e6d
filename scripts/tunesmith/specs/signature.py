"""A kernel's parameters, as the compiler sees them."""

from typing import Literal

from tunesmith.documents import Model

# OpenCL's scalar types and NumPy's names for them.
SCALAR_TYPES = {
    "char": "int8",
    "uchar": "uint8",
    "short": "int16",
    "ushort": "uint16",
    "int": "int32",
    "uint": "uint32",
    "long": "int64",
    "ulong": "uint64",
    "half": "float16",
    "float": "float32",
    "double": "float64",
}


class Member(Model):
    """A run of scalars in a struct. Nested structs, arrays and vectors are flattened into these."""

    name: str
    offset: int
    scalar: str
    count: int = 1
    is_bool: bool = False  # its scalar is `uchar`


class ValueType(Model):
    """A scalar, a vector or a struct, with typedefs resolved."""

    spelling: str
    size: int  # in bytes, padding included: a float3 has 16
    scalar: str | None = None  # a key of SCALAR_TYPES; None for a struct
    lanes: int = 1
    members: tuple[Member, ...] = ()


class Parameter(Model):
    name: str
    kind: Literal["value", "global", "constant", "local", "image", "sampler", "unsupported"]
    type: ValueType  # for a pointer, what it points to; for an image, spelt as in `image2d_t`
    writable: bool = False  # a global pointer without const, or an image that is not read_only

    @property
    def is_memory(self) -> bool:
        """A buffer or an image that the host provides."""
        return self.kind in ("global", "constant", "image")


class Signature(Model):
    parameters: tuple[Parameter, ...]
    required_local_size: tuple[int, int, int] | None = None  # with the baseline's macros
