"""Read other tools' JSON, and explain a mistake by file, line and cause."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from tunesmith.errors import InputError

Location = Sequence[int | str]

_BETWEEN_VALUES = re.compile(r"[\s,:]*")
_SURROGATE_OR_BACKSLASH = re.compile(
    r"\\(?:\\|u[dD][89abAB]..\\u[dD][c-fC-F]|(?P<lone>u[dD][89a-fA-F]))"
)


class Lenient(BaseModel):
    """Part of a foreign file, which may hold more than we use."""

    model_config = ConfigDict(
        defer_build=True, coerce_numbers_to_str=True, str_strip_whitespace=True
    )


M = TypeVar("M", bound=BaseModel)


@dataclass(frozen=True)
class JsonFile:
    name: str
    text: str
    content: Any

    def checked(self, model: type[M]) -> M:
        try:
            return model.model_validate(self.content)
        except ValidationError as error:
            detail = error.errors()[0]
            cause = "this key is missing"
            if detail["type"] == "value_error":
                cause = str(detail["ctx"]["error"])
            elif detail["type"] != "missing":
                expected = detail["msg"].removeprefix("Input ").split(" or instance of")[0]
                cause = f"{expected}, not {detail['input']!r:.60}"
            raise self.fault(detail["loc"], cause) from None

    def fault(self, location: Location, cause: str) -> InputError:
        position, keys = self._find(location)
        line = self.text.count("\n", 0, position) + 1
        return InputError(self.name, f"{'.'.join(map(str, keys))}: {cause}".lstrip(": "), line)

    def _find(self, location: Location) -> tuple[int, Location]:
        """Where the value starts, and its keys without the names that pydantic adds."""
        decode = json.JSONDecoder(strict=False).raw_decode
        position = self._skip(0)
        for depth, wanted in enumerate(location):
            if self.text[position] not in "{[":
                return position, location[:depth]
            is_object, cursor, index = self.text[position] == "{", self._skip(position + 1), 0
            while self.text[cursor] not in "}]":
                key, cursor = decode(self.text, cursor) if is_object else (index, cursor)
                cursor = self._skip(cursor)
                if key == wanted:
                    break
                cursor, index = self._skip(decode(self.text, cursor)[1]), index + 1
            else:
                return position, location[: depth + 1]
            position = cursor
        return position, location

    def _skip(self, position: int) -> int:
        match = _BETWEEN_VALUES.match(self.text, position)
        return match.end() if match else position


def parse_json(
    name: str, data: bytes, repairs: Sequence[Callable[[str], Iterable[str]]] = ()
) -> JsonFile:
    """If it is not JSON, `repairs` offer mended texts for the faults that known writers make."""
    try:
        text = data.decode(json.detect_encoding(data))
        _refuse_lone_surrogates(name, text)
        try:
            return JsonFile(name, text, json.loads(text, strict=False))
        except json.JSONDecodeError as error:
            first = error
        for mended in (each for repair in repairs for each in repair(text)):
            try:
                return JsonFile(name, mended, json.loads(mended, strict=False))
            except json.JSONDecodeError as error:
                first = error if error.lineno > first.lineno and error.pos < len(text) else first
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(name, "is not UTF-8 text; save it so", line) from None
    except (RecursionError, ValueError):
        raise InputError(name, "is nested too deeply, or holds too long a number") from None
    raise InputError(name, f"is not valid JSON: {first.msg} (column {first.colno})", first.lineno)


def _refuse_lone_surrogates(name: str, text: str) -> None:
    """JSON can spell half of a character, which cannot be stored as UTF-8."""
    for match in _SURROGATE_OR_BACKSLASH.finditer(text):
        if match["lone"]:
            line = text.count("\n", 0, match.start()) + 1
            raise InputError(name, "has a `\\u` escape for half of a character", line)
