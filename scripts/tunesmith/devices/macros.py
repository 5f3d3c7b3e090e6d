"""Defines that depend on the device.

They are written into a kernel's code under `#if` lines, so that it is one text for all devices.
Those lines test macros that describe the device, which every build of such a text is given.
"""

import re
from collections.abc import Mapping
from typing import get_args

from tunesmith.devices.identity import Device
from tunesmith.devices.naming import VENDOR_SPELLINGS, DeviceType, Identity
from tunesmith.documents import suggestion
from tunesmith.expressions import Expression
from tunesmith.expressions.parsing import Node

_DEVICE_MACRO = re.compile(r"\bTUNESMITH_(?:VENDOR_|TYPE_|COMPUTE_CAPABILITY)")
_OPERATORS = {"and": "&&", "or": "||"} | {each: each for each in ("==", "!=", "<", "<=", ">", ">=")}
_MACROS = {
    **{name.lower(): f"TUNESMITH_VENDOR_{name.upper()}" for name in VENDOR_SPELLINGS.values()},
    **{kind: f"TUNESMITH_TYPE_{kind.upper()}" for kind in get_args(DeviceType)},
    "compute_capability": "TUNESMITH_COMPUTE_CAPABILITY",
}


def tests_device(code: str) -> bool:
    return "TUNESMITH_" in code and _DEVICE_MACRO.search(code) is not None


def device_options(code: str, device: Device) -> str:
    """The build options that describe `device` to `code`. Empty if it does not ask."""
    return identity_options(device.identity) if tests_device(code) else ""


def identity_options(identity: Identity) -> str:
    """The generated Python module embeds this function, so it uses nothing but `re`."""
    vendor = re.sub(r"[^A-Za-z0-9]", "_", identity.vendor).upper()
    options = f"-DTUNESMITH_VENDOR_{vendor}=1 -DTUNESMITH_TYPE_{identity.type.upper()}=1"
    found = re.fullmatch(r"SM(\d+)\.(\d)", identity.architecture)
    return options + (f" -DTUNESMITH_COMPUTE_CAPABILITY={found[1]}{found[2]}" if found else "")


def conditional_defines(by_condition: Mapping[str, Mapping[str, str]]) -> str:
    """As preprocessor lines. Raises ValueError for a condition that cannot be tested."""
    lines = []
    for condition, defines in by_condition.items():
        lines.append(f"#if {_in_c(Expression(condition).tree)}")
        for name, value in defines.items():
            lines += [f"#undef {name}", f"#define {name} {value}".rstrip()]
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
