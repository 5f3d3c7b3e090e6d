"""Defines that depend on the device.

They are written into a kernel's code under `#if` lines, so that it is one text for all devices.
Those lines test macros that describe the device, which every build of such a text is given.
"""

import re
from collections.abc import Mapping
from typing import get_args

from tunesmith.devices.identity import Device
from tunesmith.devices.naming import VENDOR_SPELLINGS, DeviceType
from tunesmith.documents import suggestion
from tunesmith.expressions import Expression
from tunesmith.expressions.parsing import Node

_DEVICE_MACRO = re.compile(r"\bTUNESMITH_(?:VENDOR_|TYPE_|COMPUTE_CAPABILITY)")
_OPERATORS = {"and": "&&", "or": "||"} | {each: each for each in ("==", "!=", "<", "<=", ">", ">=")}


def _vendor_macro(vendor: str) -> str:
    return "TUNESMITH_VENDOR_" + re.sub(r"[^A-Za-z0-9]", "_", vendor).upper()


_MACROS = {
    **{vendor.lower(): _vendor_macro(vendor) for vendor in VENDOR_SPELLINGS.values()},
    **{kind: f"TUNESMITH_TYPE_{kind.upper()}" for kind in get_args(DeviceType)},
    "compute_capability": "TUNESMITH_COMPUTE_CAPABILITY",
}


def tests_device(code: str) -> bool:
    return "TUNESMITH_" in code and _DEVICE_MACRO.search(code) is not None


def device_options(code: str, device: Device) -> str:
    """The build options that describe `device` to `code`. Empty if it does not ask."""
    if not tests_device(code):
        return ""
    identity = device.identity
    macros = {_vendor_macro(identity.vendor): "1", _MACROS[identity.type]: "1"}
    if found := re.fullmatch(r"SM(\d+)\.(\d)", identity.architecture):
        macros[_MACROS["compute_capability"]] = found[1] + found[2]
    return " ".join(f"-D{name}={value}" for name, value in macros.items())


def conditional_defines(by_condition: Mapping[str, Mapping[str, str]]) -> str:
    """As preprocessor lines. Raises ValueError for a condition that cannot be tested."""
    lines = []
    for condition, defines in by_condition.items():
        lines.append(f"#if {_in_c(Expression(condition).tree)}")
        lines += [f"#define {name} {value}".rstrip() for name, value in defines.items()]
        lines.append("#endif")
    return "".join(f"{line}\n" for line in lines)


def _in_c(node: Node) -> str:
    if isinstance(node, int):
        return str(node)
    if isinstance(node, str):
        return _word_in_c(node)
    if node.operator not in _OPERATORS:
        raise ValueError(
            "a condition on the device may use only `and`, `or`, `not` and comparisons"
        )
    return "(" + f" {_OPERATORS[node.operator]} ".join(map(_in_c, node.operands)) + ")"


def _word_in_c(word: str) -> str:
    if word.lower() in _MACROS:
        return _MACROS[word.lower()]
    if word.startswith("cl_"):  # a compiler defines each extension that it offers
        return f"defined({word})"
    if word.islower():
        remedy = suggestion(word, [*_MACROS])
        raise ValueError(f"`{word}` is no vendor, device type, extension or macro; {remedy}")
    return word
