"""Read a YAML file into a model, and explain each mistake by file, line, key and remedy."""

import difflib
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from tunesmith.errors import InputError, TunesmithError

MAX_DOCUMENT_BYTES = 1 << 20
MAX_DOCUMENT_NODES = 200_000
MAX_DOCUMENT_DEPTH = 32

_STRAYS = {
    "\t": "replace the tabs with spaces",
    "\N{NO-BREAK SPACE}": "replace the no-break spaces, as copied from a web page, with spaces",
    "```": "remove the Markdown fence",
}


class Model(BaseModel):
    """Settings that users write: immutable, and a misspelt key is an error."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, populate_by_name=True, defer_build=True, allow_inf_nan=False
    )


AnyCase = BeforeValidator(lambda word: str(word).lower())  # for a choice among lower-case words

M = TypeVar("M", bound=BaseModel)


class _Loader(yaml.CSafeLoader):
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


def read_yaml(path: Path) -> Any:
    if path.stat().st_size > MAX_DOCUMENT_BYTES:
        raise InputError(path, f"is larger than the limit of {MAX_DOCUMENT_BYTES} bytes")
    data = path.read_bytes()
    try:
        _check_extent(path, data)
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
    remedies = (remedy for stray, remedy in _STRAYS.items() if stray.encode() in nearby)
    return "; ".join([str(error.problem), *remedies])


def _check_extent(path: Path, data: bytes) -> None:
    """Refuse deep nesting, and aliases that would expand into a huge document."""
    nodes, open_nodes = 0, []
    anchored: dict[str | None, int] = {}
    for event in yaml.parse(data, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, nodes))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = open_nodes.pop()
            anchored[anchor] = nodes - start
        nodes += anchored.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(open_nodes) > MAX_DOCUMENT_DEPTH or nodes > MAX_DOCUMENT_NODES:
            limits = f"{MAX_DOCUMENT_DEPTH} levels or {MAX_DOCUMENT_NODES} values"
            line = event.start_mark.line + 1 if event.start_mark else None
            raise InputError(path, f"is past the limit of {limits}", line)


def validate(model: type[M], data: object, path: Path) -> M:
    """Check `data`, which came from `path`, and report every mistake at once."""
    try:
        return model.model_validate(data, context={"folder": path.parent})
    except ValidationError as error:
        readable = path.suffix != ".json" and path.is_file()
        root = yaml.compose(path.read_bytes(), _Loader) if readable else None
        known = sorted(set(_keys(model)))
        messages = (
            str(InputError(path, _explain(detail, known), _line(root, detail["loc"])))
            for detail in error.errors()
        )
        raise TunesmithError("\n".join(dict.fromkeys(messages))) from None


def suggestion(word: str, known: Sequence[str]) -> str:
    """A remedy for a name that is not among `known`."""
    by_lower_case = {name.lower(): name for name in known}
    close = difflib.get_close_matches(word.lower(), by_lower_case, n=1)
    if close:
        return f"did you mean `{by_lower_case[close[0]]}`?"
    return f"use one of: {', '.join(known)}" if known else "remove it"


def _explain(detail: ErrorDetails, known: Sequence[str]) -> str:
    location = [str(part) for part in detail["loc"] if part != "[key]"]
    match detail["type"]:
        case "extra_forbidden":
            cause = f"unknown key; {suggestion(location[-1], known)}"
        case "missing":
            cause = "this key is required; add it"
        case "value_error":
            cause = str(detail["ctx"]["error"])
        case "model_type" | "dict_type":
            cause = "expected `key: value` pairs here"
        case "tuple_type" | "list_type":
            cause = "expected a list here, such as `[a, b]`"
        case _:
            cause = (
                f"{detail['msg'].replace('Input should', 'should')}, not {detail['input']!r:.60}"
            )
    return f"{'.'.join(location)}: {cause}" if location else cause


def _keys(annotation: object) -> Iterator[str]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            yield field.alias or name
            yield from _keys(field.annotation)
    for argument in get_args(annotation):
        yield from _keys(argument)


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
