"""The `headers:` section."""

from typing import Annotated

from pydantic import AfterValidator

from tunesmith.documents import Model
from tunesmith.specs.spec import Identifier

_KEYWORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr
    constinit continue decltype default defined delete do double dynamic_cast else enum explicit
    export extern false final float for friend goto if import inline int long module mutable
    namespace new noexcept not not_eq nullptr operator or or_eq override private protected public
    register reinterpret_cast requires return short signed sizeof static static_assert static_cast
    struct switch template this thread_local throw true try typedef typeid typename typeof union
    unsigned using virtual void volatile wchar_t while xor xor_eq
"""
_PREDEFINED = "EOF NULL assert errno i386 linux main std stderr stdin stdout unix"
RESERVED_IN_CPP = frozenset(_KEYWORDS.split() + _PREDEFINED.split())


def _namespace(name: str) -> str:
    if name in RESERVED_IN_CPP or name.startswith("_") or "__" in name:
        raise ValueError(f"C++ reserves the name `{name}`; choose another")
    return name


class HeaderSettings(Model):
    namespace: Annotated[Identifier, AfterValidator(_namespace)] = "tunesmith"
