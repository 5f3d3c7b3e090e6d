"""Take a function that writes a kernel's text, and make one text of all that it writes."""

import inspect
from collections import defaultdict
from collections.abc import Callable, Mapping
from itertools import islice

from tunesmith.errors import ArgumentError, SpecError
from tunesmith.search.sampling import configurations
from tunesmith.specs.space import Space
from tunesmith.specs.spec import Spec

_MOST_CALLS = 1000


def generated_text(generate: Callable[..., str], spec: Spec) -> str:
    """Each text stands under an `#if` on its parameters, so the result is an ordinary kernel."""
    wanted = inspect.signature(generate).parameters
    takes_all = any(each.kind is each.VAR_KEYWORD for each in wanted.values())
    for name, each in wanted.items():
        if name not in spec.parameters and each.default is each.empty and not takes_all:
            raise SpecError(
                f"code: its argument `{name}` is no parameter of the spec; "
                f"to get them all as a dict, write `**{name}`"
            )
    values = {
        name: (*listed, spec.baseline[name])
        for name, listed in spec.parameters.items()
        if takes_all or name in wanted
    }
    if not values:
        return _text(generate, {})
    for name in values:
        if not all(isinstance(value, int) for value in values[name]):
            raise SpecError(f"code: it takes `{name}`, whose values must then be integers")
    space = Space(values, [each for each in spec.constraints if each.names <= values.keys()])
    listed = (each for rows in space.batches() for each in configurations(rows))
    every = [*map(space.parameters_of, islice(listed, _MOST_CALLS + 1))]
    if len(every) > _MOST_CALLS:
        raise SpecError(
            f"code: it would be called more than {_MOST_CALLS} times; let it take only the "
            "parameters that change the text. The others reach the kernel as macros"
        )
    conditions = defaultdict(list)
    for parameters in every:
        tests = (f"{name} == {value}" for name, value in parameters.items())
        conditions[_text(generate, parameters)].append(" && ".join(tests))
    return "".join(f"#if {' || '.join(c)}\n{text}\n#endif\n" for text, c in conditions.items())


def _text(generate: Callable[..., str], parameters: Mapping[str, object]) -> str:
    try:
        text = generate(**parameters)
    except Exception as error:
        cause = f"raised {type(error).__name__}: {error}"
        raise ArgumentError(f"code: for {dict(parameters)}, it {cause}") from error
    if not isinstance(text, str):
        raise SpecError(f"code: it must return text, and returns {text!r:.40}")
    return text
