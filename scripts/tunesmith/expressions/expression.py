"""A parsed expression, usable as a field of a model."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral
from typing import Any

from pydantic_core import core_schema

from tunesmith.expressions.codes import Value
from tunesmith.expressions.evaluation import evaluate
from tunesmith.expressions.parsing import Call, ExpressionError, Node, parse


@dataclass(frozen=True)
class Expression:
    text: str
    tree: Node = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "tree", parse(self.text))

    def __str__(self) -> str:
        return self.text

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(_names(self.tree))

    def value(self, values: Mapping[str, Value]) -> int:
        value, defined = evaluate(self.tree, values)
        if not defined:
            used = ", ".join(f"{name}={values[name]}" for name in sorted(self.names))
            raise ExpressionError(f"`{self.text}` divides by zero or overflows at {used}")
        return int(value)

    def holds(self, values: Mapping[str, Any]) -> Any:
        """Whether it is defined and not zero: a bool, or a mask where values are int64 columns."""
        value, defined = evaluate(self.tree, values)
        return (value != 0) & defined

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> core_schema.CoreSchema:
        return core_schema.no_info_plain_validator_function(
            _from_setting, serialization=core_schema.to_string_ser_schema(when_used="always")
        )


def _from_setting(value: object) -> Expression:
    if isinstance(value, Expression):
        return value
    if isinstance(value, str | bool):
        return Expression(str(value))
    if isinstance(value, Integral):
        return Expression(str(int(value)))
    raise ExpressionError(f"expected an integer or an expression in quotes, not {value!r:.60}")


def _names(node: Node) -> Iterator[str]:
    if isinstance(node, str):
        yield node
    elif isinstance(node, Call):
        for child in node.operands:
            yield from _names(child)
