"""The integer language of specs. One parse serves Python, NumPy columns and the generated C++."""

from tunesmith.expressions.codes import Value, code_of
from tunesmith.expressions.evaluation import LIMIT
from tunesmith.expressions.expression import Expression
from tunesmith.expressions.parsing import Call, ExpressionError, Node

__all__ = ["LIMIT", "Call", "Expression", "ExpressionError", "Node", "Value", "code_of"]
