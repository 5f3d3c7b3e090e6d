"""The text of a first config and of a first spec."""

import sys
from collections.abc import Mapping

import yaml

from tunesmith.cli.starter.survey import Survey
from tunesmith.inference.arguments import can_make, guess_argument
from tunesmith.inference.body import Body
from tunesmith.inference.completion import IncompleteError
from tunesmith.inference.geometry import group_macro, own_geometry
from tunesmith.inference.indifference import dependence
from tunesmith.inference.macros import default_macros, required_sides, tunable_macros
from tunesmith.rewrites.work_groups import work_group_space
from tunesmith.specs.rewriting import WORK_GROUP
from tunesmith.specs.signature import Signature

EXAMPLE_CONFIG = """\
# Put your own kernels in kernels/, or point `path` at them. A spec is optional.
sources:
  mine: {path: kernels}

tune:
  seconds: 3        # per kernel and size; raise both for a real search
  evaluations: 12
"""
_OTHER_SETTINGS = """
# Without `devices`, every working device here is tuned. `tunesmith devices` lists them.
# devices:
#   gpu: {match: NVIDIA}

tune:
  work_groups: normal   # for kernels without a spec: rapid, normal or exhaustive
"""
_MOST_HINTS = 40


def config_text(found: Survey) -> str:
    source = found.source
    lines = ["sources:", f"  {_inline(found.name)}:", f"    path: {_inline(str(source.path))}"]
    for key, paths in (("include", source.include), ("specs", source.specs)):
        if paths:
            lines.append(f"    {key}: {_inline([*map(str, paths)])}")
    if lost := sorted(found.lost_includes):
        lines.append("    # These headers were not found. Add their folders under `include`, or:")
        lines.append(f"    # skip_includes: {_inline(lost[:_MOST_HINTS])}")
    if missing := found.missing_macros.most_common(_MOST_HINTS):
        lines.append(
            "    # The host program seems to define these. Give them the values that it does."
        )
        lines.append("    # defines:")
        lines += [f"    #   {name}: ...   # kernels that need it: {n}" for name, n in missing]
    return "\n".join(lines) + "\n" + _OTHER_SETTINGS


def spec_text(name: str, code: str, signature: Signature, file: str | None) -> str:
    """It states everything, so that it runs as it is, and asks to be screened."""
    body = Body(code, name)
    if unmade := [each for each in signature.parameters if not can_make(each)]:
        what = f"no `{unmade[0].type.spelling}` can be made for `{unmade[0].name}`"
        raise IncompleteError("unsupported", f"`{name}` cannot be run: {what}")
    geometry, size = own_geometry(body, signature)
    macros, defaults = tunable_macros(body), default_macros(body)
    baseline = {macro: defaults[macro] for macro in macros}
    launch: dict[str, object] = {}
    why = dependence(body, signature)
    if why:
        sides = _sides(body, signature, geometry.group, macros)
        divides = [f"{a} % {b} == 0" for a, b in zip(size, sides, strict=True) if b in macros]
        launch = {"local": sides, "constraints": divides}
    elif body.dimensions and not body.words & {*WORK_GROUP}:
        grid = [*size.values()]
        values, launch = work_group_space([*size], [grid], "normal", WORK_GROUP[: len(size)])
        macros, baseline = macros | values, baseline | dict.fromkeys(values, 0)
    lines = [
        "# A starter spec: sizes, launch and arguments are guesses. Put in your own.",
        f"kernel: {_inline(name)}",
        *([f"file: {_inline(file)}"] if file else []),
        "screen: true   # a CPU device runs it before any GPU does; remove once nothing is guessed",
        *_block("parameters", macros),
        *([f"baseline: {_inline(baseline)}"] if baseline else []),
    ]
    if others := [macro for macro in defaults if macro not in macros]:
        lines.append(f"# These can be set too, but may change the result: {', '.join(others)}")
    if constraints := launch.get("constraints"):
        lines.append(f"constraints: {_inline(constraints)}")
    lines += [f"sizes: {_inline([size])}", f"global: {_inline([*size])}"]
    if "local" in launch:
        lines.append(f"local: {_inline(launch['local'])}" + (f"   # it {why}" if why else ""))
    arguments = {
        each.name: guess
        for each in signature.parameters
        if (guess := guess_argument(each, signature.parameters, body, geometry))
    }
    return "\n".join([*lines, *_block("arguments", arguments)]) + "\n"


def _sides(
    body: Body, signature: Signature, group: tuple[int, ...], macros: Mapping[str, object]
) -> list[str | int]:
    """The work-group size, by the names of the macros that set it."""
    words = required_sides(body)
    if not signature.required_local_size:
        words = [group_macro(body)] * len(group)
    words += [""] * len(group)
    return [word if word in macros else side for word, side in zip(words, group, strict=False)]


def _block(key: str, entries: Mapping[str, object]) -> list[str]:
    lines = [f"  {_inline(name)}: {_inline(value)}" for name, value in entries.items()]
    return [f"{key}:", *lines] if lines else []


def _inline(value: object) -> str:
    """As YAML on one line, quoted wherever it must be."""
    one_line = isinstance(value, str) and not value.isprintable()
    text = yaml.safe_dump(
        [value],
        default_flow_style=True,
        default_style='"' if one_line else None,
        sort_keys=False,
        allow_unicode=True,
        width=sys.maxsize,
    )
    return text.strip()[1:-1]
