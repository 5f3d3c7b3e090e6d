"""Name the parameters whose values cannot matter, since searching them only wastes the budget."""

from collections.abc import Iterator, Mapping

from tunesmith.build_options import definitions
from tunesmith.documents import suggestion
from tunesmith.logs import logger
from tunesmith.specs.consistency import expressions_of
from tunesmith.specs.signature import Signature
from tunesmith.specs.spec import Spec
from tunesmith.syntax.lexing import (
    DEFINITION,
    DIRECTIVE,
    OPENS_CONDITION,
    WORD,
    is_spelt_by,
    mask,
)


def warn_of_idle_parameters(
    place: object, spec: Spec, code: str, signatures: Mapping[str, Signature]
) -> None:
    for name, cause in _idle(spec, mask(code), signatures) if signatures else ():
        logger.warning("%s: parameters.%s: has no effect, since %s", place, name, cause)


def _idle(
    spec: Spec, masked: str, signatures: Mapping[str, Signature]
) -> Iterator[tuple[str, str]]:
    words = {*WORD.findall(masked)}
    words.update(*(WORD.findall(each.body) for each in definitions(spec.options)))
    used = {*spec.option_parameters, *(n for _, e, _ in expressions_of(spec) for n in e.names)}
    used.update(each.name for signature in signatures.values() for each in signature.parameters)
    pieces = words | {str(value) for values in spec.parameters.values() for value in values}
    for name, values in spec.parameters.items():
        if len(values) < 2:
            continue
        if name in words:
            if _is_undefined_before_use(name, masked):
                yield name, "the code undefines it before any use; remove that `#undef`"
        elif name not in used and not ("##" in masked and is_spelt_by(name, pieces)):
            macros = sorted(word for word in words - spec.parameters.keys() if word.isupper())
            remedy = suggestion(name, macros[:1000])[:200]
            yield name, f"neither the kernel nor its launch uses it; {remedy}"


def _is_undefined_before_use(name: str, masked: str) -> bool:
    """An `#undef` counts if it stands under no condition, or under a test of that very macro."""
    reaching, position = {name}, 0  # it, and the macros that expand to it
    conditions: list[set[str]] = []
    for found in DIRECTIVE.finditer(masked):
        verb, words = found["verb"], {*WORD.findall(found["rest"])} - {"defined"}
        if reaching & {*WORD.findall(masked, position, found.start())}:
            return False
        position = found.end()
        if verb == "undef" and words == {name}:
            return all(each == words for each in conditions)
        if verb == "define" and (macro := DEFINITION.match(found["rest"])):
            reaching |= {macro["name"]} if words & reaching else set()
        elif words & reaching and "def" not in verb and "defined" not in found["rest"]:
            return False
        if verb in OPENS_CONDITION:
            conditions.append(words)
        elif verb == "endif" and conditions:
            conditions.pop()
    return False
