"""Writes derived classes in the form that src/architecture/table.h describes."""

import pickle
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .derive import Derived
from .expression import Expression, keys_of, spell
from .record import FOLDER_LIST, OPTIONAL, REQUIRED, Kind
from .tree import Node, Shapes, fold_equal_layers, nodes_of

FEWEST_SHARED_LINES = 2
# The library refused the values that were tried for these, but by its source they choose no tensors.
HARMLESS = re.compile(r"softcap|n_group$|topk_group|time_step_limit|summary_activation|no_rope_layers|rope_type|"
                      r"layer_types|conv_stride")
Edition = tuple[Kind, list[Derived]]  # a model_type in one version of transformers


def expressions_in(node: Node) -> Iterator[Expression]:
    yield node.count
    yield from node.doubts
    yield from (case.condition for case in node.cases)
    for shapes in (node.shapes, *(case.shapes for case in node.cases)):
        yield from (axis for shape in shapes or () for axis in shape)


def spell_shapes(shapes: Shapes) -> str:
    return "|".join(f"[{','.join(spell(axis) for axis in shape)}]" for shape in shapes) or "[*]"


def traits(node: Node) -> list[str]:
    words = [] if node.presence == REQUIRED else [node.presence]
    words += [spell_shapes(node.shapes)] if node.shapes is not None else []
    words += [f"count={spell(node.count)}"] if node.count else []
    words += [f"model={node.section}"] if node.section else []
    words += ["embedding"] if node.is_embedding else []
    words += [f"doubt={spell(doubt)}" for doubt in dict.fromkeys(node.doubts)]
    for case in dict.fromkeys(node.cases):
        words += [f"if={spell(case.condition)}", case.presence or ""]
        words += [spell_shapes(case.shapes)] if case.shapes is not None else []
    return [word for word in words if word]


class Parts:
    """The lists of children in one model_type. One that occurs twice is written once, under a number."""

    def __init__(self) -> None:
        self.numbers: dict[Any, int] = {}
        self.children: list[tuple[tuple[str, tuple[str, ...], int], ...]] = []
        self.uses: Counter[int] = Counter()
        self.labels: dict[int, int] = {}
        self.lines: list[str] = []

    def add(self, node: Node) -> int:
        children = tuple((name, tuple(traits(child)), self.add(child)) for name, child in sorted(node.children.items()))
        if children not in self.numbers:
            self.numbers[children] = len(self.children)
            self.children.append(children)
            self.uses.update(part for _, _, part in children)
        return self.numbers[children]

    def size(self, part: int) -> int:
        return sum(max(self.size(inner), 1) for _, _, inner in self.children[part])

    def is_shared(self, part: int) -> bool:
        return self.uses[part] > 1 and self.size(part) >= FEWEST_SHARED_LINES

    def label(self, part: int) -> str:
        if part not in self.labels:
            body = self.body(part, 1)
            self.labels[part] = len(self.labels)
            self.lines += [f"part {self.labels[part]}", *body]
        return f"part={self.labels[part]}"

    def body(self, part: int, depth: int) -> list[str]:
        lines = []
        for name, words, inner in self.children[part]:
            while not words and len(self.children[inner]) == 1 and not self.is_shared(inner):
                ((only, only_words, only_part),) = self.children[inner]
                if only_words[:1] == (OPTIONAL,):
                    break
                name, words, inner = f"{name}.{only}", only_words, only_part
            lines += self.node(" " * depth + name, words, inner, depth)
        return lines

    def node(self, start: str, words: tuple[str, ...], part: int, depth: int) -> list[str]:
        if self.is_shared(part):
            return [" ".join((start, self.label(part), *words))]
        return [" ".join((start, *words)), *self.body(part, depth + 1)]


def rests_on(key: str, other: str, computed: dict[str, Expression]) -> bool:
    rest = {name: expression for name, expression in computed.items() if name != key}
    return any(name == other or rests_on(name, other, rest) for name in keys_of(computed.get(key)))


def default_of(key: str, kind: Kind, derived: Derived) -> str | None:
    """What a key is when the config omits it: "none", a word, or an expression."""
    if key in derived.computed and not rests_on(key, key, derived.computed):
        computed = derived.computed[key]
        return ("=" if any(keys_of(computed)) else "") + spell(computed)
    if key.endswith("num_labels"):
        return f"=len({key.removesuffix('num_labels')}id2label)"
    stem, indices = key, list[str]()
    while stem and stem not in kind.defaults and stem not in derived.defaults:
        stem, _, index = stem.rpartition(".")
        indices.insert(0, index)
    value: Any = kind.defaults.get(stem)
    if value is None and isinstance(derived.defaults.get(stem), (bool, str)):
        value = derived.defaults[stem]
    if value is None and derived.defaults.get(stem) is not None:
        return "?"
    for index in indices:
        is_item = isinstance(value, (list, tuple)) and index.isdigit() and int(index) < len(value)
        value = value[int(index)] if is_item else value.get(index) if isinstance(value, dict) else None
    if isinstance(value, (list, tuple)):
        return f"list({len(value)})"
    if isinstance(value, str):
        return f"'{value}'" if re.fullmatch(r"[\w.-]+", value) else "?"
    return "none" if value is None else spell(value) if isinstance(value, (int, float)) else "?"


def key_lines(kind: Kind, classes: list[Derived]) -> list[str]:
    wanted = {key for derived in classes for tree in derived.trees for node in nodes_of(tree)
              for expression in expressions_in(node) for key in keys_of(expression)}
    last = max(classes, key=lambda derived: len(derived.computed))
    lines: dict[str, str] = {}

    def add(key: str) -> None:
        if key not in lines:
            lines[key] = ""
            for needed in keys_of(last.computed.get(key)):
                add(needed)
            if key.endswith("num_labels"):
                add(key.removesuffix("num_labels") + "id2label")
            default = "?" if key.endswith("id2label") else default_of(key, kind, last)
            lines[key] = " ".join((f"key {key} {default}", *dict.fromkeys(kind.aliases.get(key, ()))))

    for key in sorted(wanted):
        add(key)
    return [*(f"section {name} {usual}" for name, usual in sorted(kind.sections.items())), *lines.values()]


def block(model_type: str, editions: dict[str, Edition]) -> list[str]:
    """The newest edition, and of older ones the keys and classes that differ."""
    parts = Parts()
    roots: dict[Any, list[str]] = {}
    lines = []
    for version, (kind, classes) in editions.items():
        keys = tuple(key_lines(kind, classes))
        for derived in classes:
            for tree in derived.trees:
                root = version if not roots else next((v for v, k, *_ in roots if k == keys), version)
                names = roots.setdefault((root, keys, derived.base_prefix, tuple(traits(tree)), parts.add(tree)), [])
                names += [derived.name] if derived.name not in names else []
    parts.uses.update(part for *_, part in roots)
    current = None
    in_order = sorted(roots.items(), key=lambda item: list(editions).index(item[0][0]))
    for (version, keys, prefix, words, part), names in in_order:
        body = parts.node(f"class {','.join(names)} {prefix or '-'}", words, part, 0)
        if version != current:
            lines += [f"version {version}", *keys]
            current = version
        lines += parts.lines + body
        parts.lines = []
    return [f"type {model_type}", *lines]


def admit_idle_experts(tree: Node) -> None:
    """Experts that compute nothing follow the others, and are saved with only some of an expert's tensors."""
    for experts in (node.children["experts"] for node in nodes_of(tree) if "experts" in node.children):
        experts.count = None
        for expert in experts.children.values():
            for part in (expert, *expert.children.values()):
                part.presence = OPTIONAL


def tidy(classes: list[Derived]) -> None:
    for derived in classes:
        for tree in derived.trees:
            fold_equal_layers(tree)
            tree.doubts = [doubt for doubt in tree.doubts if not any(map(HARMLESS.search, keys_of(doubt)))]
            if "zero_expert_num" in derived.defaults:
                admit_idle_experts(tree)


def reconcile(editions: dict[str, Edition]) -> dict[str, Edition]:
    """An older version alone cannot say how a newer one saves a class."""
    (kind, newest), *older = editions.values()
    unknown = set(kind.classes) - {derived.name for derived in newest}
    for _, classes in older:
        if newest:
            classes[:] = [derived for derived in classes if derived.name not in unknown]
        for tree in (tree for derived in classes for tree in derived.trees if not newest):
            tree.doubts = [1]
    return {version: edition for version, edition in editions.items() if edition[1]}


def write_table(cache: Path, path: Path) -> None:
    types: dict[str, dict[str, Edition]] = {}
    versions = sorted((folder.name for folder in cache.iterdir()), reverse=True)
    to_survey = (cache / versions[0] / FOLDER_LIST).read_text().split()
    unsurveyed = {folder for folder in to_survey if not (cache / versions[0] / f"{folder}.pickle").exists()}
    for version in versions:
        for file in sorted((cache / version).glob("*.pickle")):
            for model_type, (kind, classes) in pickle.loads(file.read_bytes()).items():
                tidy(classes)
                # The newest version has this type too, so the older one's rows may confirm but not accuse.
                if file.stem in unsurveyed:
                    types.setdefault(model_type, {}).setdefault(versions[0], (kind, []))
                # Some folders borrow the config of another.
                is_own = file.stem.replace("_", "") in model_type.replace("-", "").replace("_", "")
                if is_own or version not in types.get(model_type, {}):
                    types.setdefault(model_type, {})[version] = kind, classes
    blocks = [block(name, editions) for name in sorted(types) if (editions := reconcile(types[name]))]
    path.write_text("".join("\n".join(lines) + "\n\n" for lines in blocks))
