"""Values that behave as plain ones and remember which keys of the config they came from."""

import builtins
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from .expression import OPERATORS, Expression


@dataclass(eq=False)
class Loop:
    count: Expression
    length: int
    rounds: int  # fewer than `length` if the loop is cut short


@dataclass
class Journal:
    """What the constructors did with the config, in one build."""
    most_rounds: int = 0
    in_model: bool = False
    reads: set[str] = field(default_factory=set)
    tests: dict[Expression, bool] = field(default_factory=dict)  # comparisons, and how they came out
    layer_tests: set[Expression] = field(default_factory=set)  # those that involve the index of a loop
    words: dict[str, set[str]] = field(default_factory=dict)  # what each text key was compared with
    loops: list[tuple[Loop, int]] = field(default_factory=list)  # those that are running, with their rounds


journal = Journal()


def start_journal(most_rounds: int) -> None:
    vars(journal).update(vars(Journal(most_rounds)))


class Traced:
    expression: Expression
    by_index: bool = False

    def __deepcopy__(self, memo: Any) -> Any:
        return self


class TracedInt(Traced, int):
    pass


class TracedFloat(Traced, float):
    pass


def plain(value: Any) -> Any:
    if isinstance(value, TracedInt):
        return int.__int__(value)
    return float.__float__(value) if isinstance(value, TracedFloat) else value


def expression_of(value: Any) -> Expression:
    return value.expression if isinstance(value, Traced) else value


def number(value: Any, expression: Expression, by_index: bool = False) -> Any:
    result = TracedInt(value) if isinstance(value, int) else TracedFloat(value)
    result.expression, result.by_index = expression, by_index
    return result


def apply(name: str, *operands: Any) -> Any:
    value = OPERATORS[name](*map(plain, operands))
    parts = [expression_of(operand) for operand in operands]
    by_index = any(getattr(operand, "by_index", False) for operand in operands)
    is_constant = not any(isinstance(part, (str, tuple)) for part in parts)
    if isinstance(value, bool):
        if not is_constant and by_index:
            journal.layer_tests.add((name, *parts))
        elif not is_constant:
            journal.tests[(name, *parts)] = value
        return value
    if isinstance(value, complex):
        return value
    return number(value, value if is_constant else (name, *parts), by_index)


def binary(name: str, reflected: bool) -> Callable[[Any, Any], Any]:
    def method(self: Any, other: Any) -> Any:
        operands = (other, self) if reflected else (self, other)
        if isinstance(other, (int, float)) and math.isfinite(other):
            return apply(name, *operands)
        return OPERATORS[name](*map(plain, operands))
    return method


for kind in (TracedInt, TracedFloat):
    for method_name, symbol in dict(add="+", sub="-", mul="*", truediv="/", floordiv="//", mod="%", pow="^").items():
        setattr(kind, f"__{method_name}__", binary(symbol, False))
        setattr(kind, f"__r{method_name}__", binary(symbol, True))
    for method_name, symbol in dict(eq="==", ne="!=", lt="<", le="<=", gt=">", ge=">=").items():
        setattr(kind, f"__{method_name}__", binary(symbol, False))
    setattr(kind, "__hash__", lambda self: hash(plain(self)))
    setattr(kind, "__bool__", lambda self: apply("!=", self, 0))
    setattr(kind, "__neg__", lambda self: apply("-", 0, self))
    setattr(kind, "__ceil__", lambda self: apply("ceil", self))
    setattr(kind, "__floor__", lambda self: apply("//", self, 1).__trunc__())
    setattr(kind, "__trunc__", lambda self: apply("int", self) if isinstance(self, float) else self)
    setattr(kind, "__round__", lambda self, digits=None: round(plain(self), digits) if digits else apply("round", self))


class TracedText(Traced, str):
    def __eq__(self, other: object) -> bool:
        if type(other) is str:
            journal.words.setdefault(self.expression, set()).add(other)
        return str.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return str.__hash__(self)


def run_loop(count: Expression, items: Any, most_rounds: int) -> Iterator[Any]:
    loop = Loop(count, len(items), min(len(items), most_rounds))
    running = journal.loops
    for index in range(loop.rounds):
        running.append((loop, index))
        try:
            yield items[index]
        finally:
            running.remove((loop, index))


class TracedList(list[Any]):
    """A list of words, one for each layer."""
    key = ""

    def __iter__(self) -> Iterator[Any]:
        return run_loop(("len", self.key), self, len(self)) if journal.in_model else super().__iter__()


class NumberList(list[Any]):
    """A list of sizes. One that is picked by the index of a loop holds for that round alone."""

    def __getitem__(self, index: Any) -> Any:
        item = super().__getitem__(index)
        return number(item, item.expression, True) if isinstance(item, Traced) and isinstance(index, Traced) else item


def trace(value: Any, key: str) -> Any:
    if isinstance(value, (Traced, bool, TracedList, NumberList)):
        return value
    if isinstance(value, (int, float)):
        return number(value, key)
    if isinstance(value, str):
        text = TracedText(value)
        text.expression = key
        return text
    if isinstance(value, (list, tuple)) and value and all(isinstance(item, str) for item in value):
        words = TracedList(trace(item, key) for item in value)
        words.key = key
        return words
    if isinstance(value, (list, tuple)) and not any(isinstance(item, (str, dict)) for item in value):
        return NumberList(trace(item, f"{key}.{index}") for index, item in enumerate(value))
    if isinstance(value, dict):
        return {name: item if isinstance(item, str) else trace(item, f"{key}.{name}") for name, item in value.items()}
    return value


class TracedRange:
    def __init__(self, *bounds: Any) -> None:
        self.range = range(*bounds)
        self.count = expression_of(bounds[0] if len(bounds) == 1 else bounds[1] - bounds[0])

    def __iter__(self) -> Iterator[Any]:
        if not isinstance(self.count, (str, tuple)) or self.range.step != 1:
            return (number(index, index, True) for index in self.range)
        most_rounds = 2 if "expert" in str(self.count) else journal.most_rounds
        return (number(index, index, True) for index in run_loop(self.count, self.range, most_rounds))

    def __len__(self) -> int:
        return len(self.range)

    def __contains__(self, item: Any) -> bool:
        return plain(item) in self.range

    def __getitem__(self, index: Any) -> Any:
        return self.range[index]


class IntType(type):
    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, int)

    def __call__(cls, value: Any = 0, *base: Any) -> Any:
        return math.trunc(value) if isinstance(value, (TracedInt, TracedFloat)) else int(value, *base)


def extreme(name: str) -> Callable[..., Any]:
    def function(*values: Any, **options: Any) -> Any:
        is_traced = len(values) == 2 and not options and all(isinstance(value, (int, float)) for value in values)
        return apply(name, *values) if is_traced else getattr(builtins, name)(*values, **options)
    return function


# These stand in for the built-in names, which would return plain numbers.
ARITHMETIC = {"int": IntType("int", (), {}), "min": extreme("min"), "max": extreme("max")}
