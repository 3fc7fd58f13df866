"""Expressions over the keys of a config, as src/architecture/expression.c reads them."""

import math
import operator
from collections.abc import Callable, Iterator, Mapping
from typing import Any

# A number, the dotted path of a key, or (operator, operand, ...). None stands for a size that is not known.
Expression = Any

OPERATORS: dict[str, Callable[..., Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "//": operator.floordiv,
    "%": operator.mod, "^": operator.pow, "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le,
    ">": operator.gt, ">=": operator.ge, "min": min, "max": max, "int": int, "ceil": math.ceil, "round": round,
    "len": len, "not": operator.not_, "bool": bool, "set": lambda value: value is not None,
}
PRECEDENCE = {"^": 4} | dict.fromkeys(("*", "/", "//", "%"), 3) | dict.fromkeys("+-", 2)
PRECEDENCE |= dict.fromkeys(("==", "!=", "<", "<=", ">", ">="), 1)


def keys_of(expression: Expression) -> Iterator[str]:
    if isinstance(expression, str):
        yield expression
    elif isinstance(expression, tuple):
        for operand in expression[1:2] if expression[0] == "differs" else expression[1:]:
            yield from keys_of(operand)


def evaluate(expression: Expression, values: Mapping[str, Any]) -> Any:
    """The value, or None if it cannot be told."""
    if isinstance(expression, str):
        return values.get(expression)
    if not isinstance(expression, tuple):
        return expression
    name, *operands = expression
    if name == "differs":
        return values.get(operands[0]) != operands[1]
    try:
        return OPERATORS[name](*(evaluate(operand, values) for operand in operands))
    except (TypeError, ArithmeticError):
        return None


def unify(general: Expression, special: Expression, key: str, found: set[Expression]) -> bool:
    """Whether `special` is `general` with something in the place of `key`, which is added to `found`."""
    if general == key:
        found.add(special)
        return True
    if isinstance(general, tuple) and isinstance(special, tuple):
        return (general[0], len(general)) == (special[0], len(special)) and all(
            unify(a, b, key, found) for a, b in zip(general[1:], special[1:]))
    return bool(general == special)


def spell(expression: Expression, least: int = 0) -> str:
    if expression is None:
        return "?"
    if isinstance(expression, str):
        return expression
    if not isinstance(expression, tuple):
        number = int(expression) if expression == int(expression) else expression
        return repr(number) if number >= 0 else f"(0-{-number!r})"
    name, *operands = expression
    if name == "differs":
        return f"differs({operands[0]},'{operands[1]}')"
    if name == "bool":
        return spell(operands[0], least)
    if name not in PRECEDENCE:
        return f"{name}({','.join(spell(operand) for operand in operands)})"
    level = PRECEDENCE[name]
    text: str = spell(operands[0], level) + name + spell(operands[1], level + 1)
    return f"({text})" if level < least else text
