"""Read a YAML file into a model, and explain each mistake by file, line, key and remedy."""

import difflib
import re
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar, TypeVar, get_args, get_origin

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from tunesmith.errors import InputError, TunesmithError

MAX_DOCUMENT_BYTES = 1 << 20
MAX_DOCUMENT_NODES = 200_000
MAX_DOCUMENT_DEPTH = 32

# All else is text: `on`, `NULL`, `016`, `1:30` and dates too. Models read it as they need it.
_NOT_TEXT = {
    "null": r"null|~|",
    "bool": r"[Tt]rue|[Ff]alse",
    "int": r"[-+]?(0|[1-9](_?\d)*|0[xX](_?[0-9a-fA-F])+|0b[01]+|0o[0-7]+)",
    "float": r"[-+]?((\d+\.\d*|\.\d+)([eE][-+]?\d+)?|\d+[eE][-+]?\d+)",
    "merge": "<<",
}
_STRAYS = {
    "\t": "replace the tabs with spaces",
    "```": "remove the Markdown fence",
}
# Where YAML needs a space. It takes this one for a letter, and then stumbles somewhere else.
_NO_BREAK_SPACE = re.compile(rb"(?:[^#\"']*[-:,\[{ ])?\xc2\xa0")


class Model(BaseModel):
    """Settings that users write: immutable, and a misspelt key is an error."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, populate_by_name=True, defer_build=True, allow_inf_nan=False
    )


AnyCase = BeforeValidator(lambda word: str(word).lower())  # for a choice among lower-case words

Internal = object()  # annotates a field that no message offers

M = TypeVar("M", bound=BaseModel)


class _Spelled:
    """A number that prints as it was typed, since a macro's type depends on its spelling."""

    spelling: str

    def __str__(self) -> str:
        return self.spelling


class _SpelledInteger(_Spelled, int):
    pass


class _SpelledReal(_Spelled, float):
    pass


def _number(loader: yaml.CSafeLoader, node: yaml.Node) -> int | float:
    text = str(node.value)
    is_integer = node.tag.endswith(":int")
    number = int(text, 0) if is_integer else float(text)
    if str(number) == text:
        return number
    spelled = _SpelledInteger(number) if is_integer else _SpelledReal(number)
    spelled.spelling = text
    return spelled


class _Loader(yaml.CSafeLoader):
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode) or key.tag.endswith(":merge"):
                continue
            if key.value in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"the key `{key.value}` appears twice", problem_mark=key.start_mark
                )
            seen.add(key.value)
            # Every key is a name, also `ON`, `NO` and `4090`, which YAML would convert.
            key.tag = "tag:yaml.org,2002:str"
        return super().construct_mapping(node, deep)


for _kind, _pattern in _NOT_TEXT.items():
    _Loader.add_implicit_resolver(
        f"tag:yaml.org,2002:{_kind}", re.compile(f"(?:{_pattern})$", re.ASCII), None
    )
_Loader.add_constructor("tag:yaml.org,2002:int", _number)
_Loader.add_constructor("tag:yaml.org,2002:float", _number)


def read_yaml(path: Path) -> Any:
    """What was typed: nothing is converted that would then print otherwise."""
    if path.stat().st_size > MAX_DOCUMENT_BYTES:
        raise InputError(path, f"is larger than the limit of {MAX_DOCUMENT_BYTES} bytes")
    data = path.read_bytes()
    for number, text in enumerate(data.splitlines(), 1):
        if _NO_BREAK_SPACE.match(text):
            remedy = "replace the no-break spaces, as copied from a web page, with spaces"
            raise InputError(path, f"is not valid YAML: {remedy}", number)
    try:
        _check_events(path, data)
        return yaml.load(data, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise InputError(path, f"is not valid YAML: {_cause(error, data)}", line) from None
    except yaml.reader.ReaderError as error:
        raise InputError(path, f"is not UTF-8 text (byte {error.position}); save it so") from None
    except ValueError as error:
        raise InputError(path, f"is not valid YAML: {error}") from None


def _cause(error: yaml.MarkedYAMLError, data: bytes) -> str:
    """A parser stumbles over a stray character on its line, or on the next."""
    line = error.problem_mark.line if error.problem_mark else 0
    nearby = b"\n".join(data.splitlines()[max(0, line - 1) : line + 1])
    remedies = [remedy for stray, remedy in _STRAYS.items() if stray.encode() in nearby]
    if re.search(rb"[-:\[,]\s*[!&*%@]", nearby):
        remedies.append("put a value that begins with `!`, `&`, `*`, `%` or `@` in quotes")
    return "; ".join([str(error.problem), *remedies])


def _check_events(path: Path, data: bytes) -> None:
    """Refuse deep nesting, aliases that expand into a huge document, and text read as markup."""
    nodes, open_nodes = 0, []
    anchored: dict[str | None, int] = {}
    is_flow = [False]  # of each open collection: whether it is written in brackets
    for event in yaml.parse(data, _Loader):
        line = event.start_mark.line + 1 if event.start_mark else None
        if mark := _swallowed_mark(event):
            raise InputError(path, f"YAML drops a leading `{mark}`; put the value in quotes", line)
        if is_flow[-1] and (part := _cut_short(event)):
            cause = f"YAML ends `{part:.60}` at the comma; put the whole value in quotes"
            raise InputError(path, cause, line)
        if isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, nodes))
            is_flow.append(bool(event.flow_style))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = open_nodes.pop()
            is_flow.pop()
            anchored[anchor] = nodes - start
        nodes += anchored.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(open_nodes) > MAX_DOCUMENT_DEPTH or nodes > MAX_DOCUMENT_NODES:
            limits = f"{MAX_DOCUMENT_DEPTH} levels or {MAX_DOCUMENT_NODES} values"
            raise InputError(path, f"is past the limit of {limits}", line)


def _swallowed_mark(event: yaml.Event) -> str | None:
    """As in `!(V > 4)`, which is a tag, and `&table`, which is an anchor."""
    if (getattr(event, "tag", None) or "").startswith("!"):
        return "!"
    is_anchor_alone = isinstance(event, yaml.ScalarEvent) and event.anchor and not event.value
    return "&" if is_anchor_alone else None


def _cut_short(event: yaml.Event) -> str | None:
    """As in `[min(a, b)]`, which is a list of two."""
    if not isinstance(event, yaml.ScalarEvent) or event.style:
        return None
    return str(event.value) if event.value.count("(") > event.value.count(")") else None


def validate(model: type[M], data: object, path: Path) -> M:
    """Check `data`, which came from `path`, and report every mistake at once."""
    try:
        return model.model_validate(data, context={"folder": path.parent})
    except ValidationError as error:
        readable = path.suffix != ".json" and path.is_file()
        root = yaml.compose(path.read_bytes(), _Loader) if readable else None
        messages = (
            str(InputError(path, text, _line(root, detail["loc"] or _key_before(text))))
            for detail in error.errors()
            for text in _explain(detail, model).split("\n")
        )
        raise TunesmithError("\n".join(dict.fromkeys(messages))) from None


def suggestion(word: str, known: Sequence[str]) -> str:
    """A remedy for a name that is not among `known`."""
    by_lower_case = {name.lower(): name for name in known}
    close = difflib.get_close_matches(word.lower(), by_lower_case, n=1)
    if close:
        return f"did you mean `{by_lower_case[close[0]]}`?"
    return f"use one of: {', '.join(known)}" if known else "remove it"


def _explain(detail: ErrorDetails, model: type[BaseModel]) -> str:
    location = [str(part) for part in detail["loc"] if part != "[key]"]
    match detail["type"]:
        case "extra_forbidden":
            known = sorted({*_keys(model, detail["loc"][:-1])})
            cause = f"unknown key; {suggestion(location[-1], known)}"
        case "missing":
            cause = "this key is required; add it"
        case "value_error":
            cause = str(detail["ctx"]["error"])
        case "model_type" if location and (known := sorted({*_keys(model, detail["loc"])})):
            cause = f"expected `key: value` pairs here; the keys are {', '.join(known)}"
        case "model_type" | "dict_type":
            cause = "expected `key: value` pairs here"
        case "tuple_type" | "list_type" if isinstance(detail["input"], dict):
            cause = "expected a list here, such as `[{a: 1}, {a: 2}]`"
        case "tuple_type" | "list_type":
            cause = "expected a list here, such as `[a, b]`"
        case _:
            cause = (
                f"{detail['msg'].replace('Input should', 'should')}, not {detail['input']!r:.60}"
            )
    return f"{'.'.join(location)}: {cause}" if location else cause


def _keys(annotation: Any, location: Sequence[int | str]) -> Iterator[str]:
    """The keys that users may write at that place. Those that we set ourselves are `Internal`."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            if not location and Internal not in field.metadata:
                yield field.alias or name
            elif location and location[0] in (field.alias, name):
                yield from _keys(field.annotation, location[1:])
    else:
        is_container = get_origin(annotation) in (dict, tuple, list)
        for argument in get_args(annotation):
            yield from _keys(argument, location[1:] if is_container else location)


def _key_before(text: str) -> list[int | str]:
    """A mistake that takes several keys to see begins with the one to mend."""
    return [int(part) if part.isdecimal() else part for part in text.partition(":")[0].split(".")]


def _line(node: yaml.Node | None, location: Sequence[int | str]) -> int | None:
    line = None
    for part in location:
        if isinstance(node, yaml.MappingNode):
            key, node = next((pair for pair in node.value if pair[0].value == part), (None, None))
            line = key.start_mark.line + 1 if key else line
        elif isinstance(node, yaml.SequenceNode) and part in range(len(node.value)):
            node = node.value[int(part)]
            line = node.start_mark.line + 1
    return line
