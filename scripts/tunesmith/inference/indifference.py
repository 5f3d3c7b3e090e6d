"""Whether a kernel's result can depend on its work-group size.

A tuned size is used with other arguments than ours, so no run can settle this. The text must,
and any doubt counts against the kernel.
"""

import re

from tunesmith.inference.body import Body
from tunesmith.specs.signature import Signature
from tunesmith.syntax.lexing import is_spelt_by

# What it does, the words that show it, and those of them that `##` might assemble.
_SIGNS = [
    (
        "fixes its work-group size",
        r"\w*(?:reqd|max|flat)_(?:work|sub)_group_size\w*|(?:__)?kernel_exec",
        "reqd_work_group_size",
    ),
    ("has barriers", r"\w*barrier|\w*mem_fence|atomic_work_item_fence", "barrier mem_fence"),
    ("uses local memory", r"(?:__)?local|address_space", "local __local"),
    (
        "asks for its place in a work-group",
        r"get_(?:\w*local_\w+|group_\w+|num_groups)",
        "get_local_id get_local_size get_local_linear_id get_group_id get_num_groups"
        " get_enqueued_local_size",
    ),
    (
        "uses sub-group or work-group functions",
        r"\w*sub_group\w*|(?:async_)?work_group_(?!size_hint)\w*|wait_group_events",
        "sub_group_ work_group_ get_sub_group_ async_work_group_",
    ),
    (
        "uses a compiler's own functions, which may tell work-groups apart",
        r"(?:__)?asm(?:__)?|__(?:builtin_(?:amdgcn|r600|IB)|nvvm|spirv|ockl)_\w+|arm_get_core_id",
        "",
    ),
    ("prints, in an order that the work-groups decide", r"printf", "printf"),
    ("starts other kernels", r"enqueue_kernel", ""),
]
_ATOMIC = re.compile(r"atom(?:ic)?_\w*")
_COMMUTING = {"add": "+", "sub": "+", "inc": "+", "dec": "+"} | {
    name: name for name in ("min", "max", "and", "or", "xor")
}
_UNUSED_ATOMIC = re.compile(
    r"(?:[;{})]|\belse)\s*atom(?:ic)?_(?P<operation>\w+)\s*\(\s*&?\s*\(?\s*(?P<target>\w+)[^;]*\)\s*(?=;)"
)


def dependence(body: Body, signature: Signature) -> str | None:
    """Why the work-group size may matter, as words to follow "it"; None if it cannot."""
    if signature.required_local_size:
        return "fixes its work-group size (`reqd_work_group_size`)"
    words = sorted(body.words)
    for habit, pattern, names in _SIGNS:
        pasted = (name for name in names.split() if _may_paste(body, name))
        if word := next(filter(re.compile(pattern).fullmatch, words), None) or next(pasted, None):
            return f"{habit} (`{word}`)"
    if any(each.kind == "local" for each in signature.parameters):
        return "uses local memory"
    atomics = [*filter(_ATOMIC.fullmatch, words)]
    if _may_paste(body, "atomic_") or _may_paste(body, "atom_"):
        atomics.append("atomic_")
    elif _atomics_commute(body, signature):
        return None
    return f"has atomics whose order can matter (`{atomics[0]}`)" if atomics else None


def _may_paste(body: Body, name: str) -> bool:
    """A name that ends in `_` stands for all that start with it."""
    if "##" not in body.text:
        return False
    stems = {word[:end] for word in body.words for end in range(1, len(word))}
    ends = [name[start:] for start in range(1, len(name))] if name.endswith("_") else []
    return is_spelt_by(name, body.words) or any(
        end in stems and is_spelt_by(name.removesuffix(end), body.words) for end in ends
    )


def _atomics_commute(body: Body, signature: Signature) -> bool:
    """Whether they only gather integers by one operation, in buffers that nothing else touches."""
    calls = [*_UNUSED_ATOMIC.finditer(body.text)]
    if len(calls) != len(re.findall(r"\batom(?:ic)?_\w*", body.text)):
        return False
    # After a cast or in a macro, a call that looks like a statement may still give a value.
    if any(_gives_a_value(body.text, call.start()) for call in calls):
        return False
    operations = {_COMMUTING.get(call["operation"]) for call in calls}
    targets = [call["target"] for call in calls]
    integers = {
        each.name
        for each in signature.parameters
        if each.kind == "global" and each.type.scalar in ("int", "uint", "long", "ulong")
    }
    return (
        len(operations) <= 1
        and None not in operations
        and all(
            name in integers
            and len(re.findall(rf"\b{name}\b", body.text)) == targets.count(name) + 1
            for name in {*targets}
        )
    )


def _gives_a_value(text: str, at: int) -> bool:
    """`at` is the mark before a call. Only the `)` of an `if` or a loop starts a statement."""
    if re.match(r"\s*#", text[text.rfind("\n", 0, text.find("atom", at)) + 1 :]):
        return True
    if text[at] != ")":
        return text[at] == "{" and text[:at].rstrip().endswith(("=", ",", "("))
    depth = 0
    for start in range(at, -1, -1):
        depth += {")": 1, "(": -1}.get(text[start], 0)
        if not depth:
            return not re.search(r"\b(?:if|for|while)$", text[:start].rstrip()[-8:])
    return True
