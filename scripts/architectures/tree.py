"""A model's tensors as a tree of the parts of their names, in which all the layers of a list are one node."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import NamedTuple

from .expression import Expression, keys_of
from .record import OPTIONAL, REQUIRED, Entry, Repeat

EACH = "#"
MOST_STAGES = 8
MOST_SHAPES = 4

Shape = tuple[Expression, ...]
Shapes = tuple[Shape, ...]  # any of which will do; none if the shape is not known


class Case(NamedTuple):
    """What is otherwise when the condition holds."""
    condition: Expression
    presence: str | None
    shapes: Shapes | None


@dataclass
class Node:
    presence: str = REQUIRED  # given that its parent is there
    children: dict[str, "Node"] = field(default_factory=dict)
    shapes: Shapes | None = None  # None unless it is a tensor
    count: Expression = None  # of its numbered children
    section: str = ""
    is_embedding: bool = False
    cases: list[Case] = field(default_factory=list)
    doubts: list[Expression] = field(default_factory=list)  # when one holds, nothing here is known
    by_index: bool = field(default=False, compare=False)
    repeat: Repeat | None = field(default=None, compare=False)

    def __deepcopy__(self, memo: object) -> "Node":
        children = {name: child.__deepcopy__(memo) for name, child in self.children.items()}
        return replace(self, children=children, cases=list(self.cases), doubts=list(self.doubts))


def nodes_of(node: Node) -> Iterator[Node]:
    yield node
    for child in node.children.values():
        yield from nodes_of(child)


def size_keys(tree: Node) -> set[str]:
    return {key for node in nodes_of(tree) for shape in node.shapes or () for axis in shape for key in keys_of(axis)}


def count_keys(tree: Node) -> set[str]:
    return {key for node in nodes_of(tree) for part in (node.count, *node.doubts) for key in keys_of(part)}


def common_axes(shapes: Shapes) -> Shapes:
    if len({len(shape) for shape in shapes}) != 1:
        return ()
    return (tuple(axes[0] if len(set(axes)) == 1 else None for axes in zip(*shapes)),)


def merge(a: Node, b: Node) -> Node:
    """A node that admits whatever either does. It takes over their parts."""
    a.presence = a.presence if a.presence == b.presence else OPTIONAL
    a.by_index |= b.by_index or a.count != b.count and bool(a.children and b.children)
    a.count = a.count if a.count == b.count else None
    a.doubts += [doubt for doubt in b.doubts if doubt not in a.doubts]
    if a.shapes != b.shapes:
        shapes = tuple(dict.fromkeys((*a.shapes, *b.shapes))) if a.shapes and b.shapes else ()
        is_open = a.by_index or len(shapes) > MOST_SHAPES or any(None in shape for shape in shapes)
        a.shapes = common_axes(shapes) if is_open else shapes
    for name in list(a.children | b.children):
        if name in a.children and name in b.children:
            merge(a.children[name], b.children[name])
        else:
            a.children.setdefault(name, b.children.get(name, a)).presence = OPTIONAL
    return a


def collapse(node: Node, most_rounds: int) -> None:
    """Makes one child of the layers of a list. Stages, whose sizes follow their index, stay apart."""
    for child in node.children.values():
        collapse(child, most_rounds)
    children = list(node.children.values())
    if children and all(child.presence != REQUIRED for child in children):
        node.presence = OPTIONAL if len(children) > 1 or children[0].presence == OPTIONAL else REQUIRED
    repeat = next((child.repeat for child in children if child.repeat), None)
    if not repeat:
        return
    is_numbered = all(name.isdigit() for name in node.children)
    rounds = {min(repeat.length, most_rounds), 2 if "expert" in str(repeat.count) else repeat.length}
    is_whole = len(children) in rounds and set(node.children) == set(map(str, range(len(children))))
    if repeat.is_index and is_whole and all(child.repeat == repeat for child in children):
        node.count = repeat.count
    is_few = repeat.length <= MOST_STAGES
    layer = reduce(merge, deepcopy(children) if is_few else children) if is_numbered else None
    if layer and not (is_few and (node.count is None or any(part.by_index for part in nodes_of(layer)))):
        layer.presence = REQUIRED if node.count else OPTIONAL
        node.children = {EACH: layer}
        return
    for child in children:
        if child.repeat:
            child.doubts.append(("!=", repeat.count, repeat.length))


def tree_of(entries: tuple[Entry, ...], most_rounds: int) -> Node:
    root = Node()
    for entry in entries:
        node = root
        for part, repeat in zip(entry.name.split("."), entry.repeats):
            if part not in node.children:
                node.children[part] = Node(repeat=repeat)
            node = node.children[part]
        node.presence, node.section, node.is_embedding = entry.presence, entry.section, entry.is_embedding
        if not entry.section:
            # A constant may come from something that is not traced, and says nothing about the config.
            node.shapes = (tuple(axis if isinstance(axis, (str, tuple)) else None for axis in entry.axes),)
            node.by_index = any(entry.by_index)
    collapse(root, most_rounds)
    return root


def loosen(node: Node, before: Node, after: Node) -> None:
    """Forgets whatever differs between two builds for no reason that can be stated."""
    if before.presence != after.presence:
        node.presence = OPTIONAL
    if before.count != after.count:
        node.count = None
    if before.shapes != after.shapes and node.shapes:
        node.shapes = common_axes((*node.shapes, *after.shapes)) if after.shapes else ()
    for name, child in before.children.items():
        if name in after.children:
            loosen(node.children[name], child, after.children[name])
        else:
            node.children[name].presence = OPTIONAL


def find_counts(node: Node, before: Node, after: Node, key: str, values: tuple[int, int]) -> None:
    """Gives a count to each list that grew with the key, though no loop over the key made it."""
    names = tuple(set(tree.children) for tree in (before, after))
    if not node.count and names == tuple(set(map(str, range(value))) for value in values):
        node.count = key
    for name in before.children.keys() & after.children.keys():
        find_counts(node.children[name], before.children[name], after.children[name], key, values)


def fold_equal_layers(node: Node) -> None:
    """Nothing says that a list of equal layers always has just so many, unless it has a count."""
    for child in node.children.values():
        fold_equal_layers(child)
    layers = list(node.children.values())
    if len(layers) > 1 and all(map(str.isdigit, node.children)) and all(layer == layers[0] for layer in layers):
        node.children = {EACH: replace(layers[0], presence=REQUIRED if node.count else OPTIONAL)}


def add_cases(node: Node, before: Node, after: Node, condition: Expression) -> None:
    """Notes in `node` how the tree changes when the condition holds."""
    presence = after.presence if after.presence != before.presence else None
    shapes = after.shapes or () if after.shapes != before.shapes else None
    if presence or shapes is not None:
        node.cases.append(Case(condition, presence, shapes))
    if (before.count, before.section) != (after.count, after.section):
        node.doubts.append(condition)
        return
    for name in before.children | after.children:
        if name not in after.children:
            if before.children[name].presence != OPTIONAL:
                node.children[name].cases.append(Case(condition, OPTIONAL, None))
            continue
        if name not in node.children:
            node.children[name] = deepcopy(after.children[name])
            node.children[name].presence = OPTIONAL
        earlier = before.children.get(name) or deepcopy(node.children[name])
        add_cases(node.children[name], earlier, after.children[name], condition)


def generalise(after: Node, before: Node) -> None:
    """The shapes that a few values of a key gave do not stand for its other values."""
    if after.shapes and after.shapes != before.shapes:
        after.shapes = common_axes(after.shapes)
    for name, child in after.children.items():
        generalise(child, before.children.get(name, child))


def settle(node: Node) -> None:
    """Turns cases and doubts into what holds whether or not they apply."""
    for part in nodes_of(node):
        for case in part.cases:
            part.presence = OPTIONAL if case.presence else part.presence
            if case.shapes is not None and part.shapes:
                part.shapes = common_axes((*part.shapes, *case.shapes)) if case.shapes else ()
        part.cases = []


def correct(node: Node, actual: Node | None, holding: set[Expression], both: Expression) -> None:
    """Adds a case wherever two conditions together do something other than their own cases foretell."""
    if holding.intersection(node.doubts):
        return
    cases = [case for case in node.cases if case.condition in holding]
    presences = {case.presence for case in cases if case.presence} or {node.presence}
    shapes = [case.shapes for case in cases if case.shapes is not None] or [node.shapes or ()]
    is_excused = presences == {REQUIRED} and (not actual or actual.presence != REQUIRED)
    is_reshaped = bool(actual and actual.shapes and len(shapes) == 1 and shapes[0] and shapes[0] != actual.shapes)
    if is_excused or is_reshaped:
        node.cases.append(Case(both, OPTIONAL if is_excused else None, () if is_reshaped else None))
    for name, child in node.children.items() if actual else ():
        correct(child, actual.children.get(name) if actual else None, holding, both)
