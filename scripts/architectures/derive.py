"""Finds how a model's tensors follow from its config: build it, change one key at a time, and compare."""

import re
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from functools import reduce
from itertools import combinations, islice
from typing import Any, NamedTuple

from .expression import Expression, evaluate, keys_of, unify
from .record import Build, Kind
from .tree import (Node, add_cases, correct, count_keys, find_counts, generalise, loosen, merge, nodes_of, settle,
                   size_keys, tree_of)

ALL_ROUNDS = 1000
SOME_SIZE = 64
MOST_PAIRS = 15
TENSORS_FOR_A_TYPE = 12_000  # past this, its remaining heads are left out
# Keys that never decide which tensors there are. Their part in a size is still traced.
INERT = re.compile(r"rope_(par|sca|the)|drop|_eps|epsilon|token_i(d|ndex)|cache|initializer|dtype|_plan$|name_or_path|"
                   r"^output_(att|hid|rou)|return_dict|checkpointing|auto_map|model_type|id2label|label2id|^num_labels|"
                   r"problem_type|architectures|transformers_version|quantization|loss|_implementation|chunk_size_feed|"
                   r"^torchscript|^pruned_heads|^out_(features|indices)|^stage_names|sub_configs|"
                   r"^(decoder|generator|text_config|text_encoder)$")
LAYER_WORDS = {"dense", "sparse", "full_attention", "sliding_attention", "linear_attention"}
# For configs whose defaults make no model.
REPAIRS = {"head_dim": 128, "num_key_value_heads": 4, "num_attention_heads": 16, "vocab_size": 1000, "pad_token_id": 1,
           "prediction_length": 8, "context_length": 8, "vocabulary_map": {"<image>": 1}, "n_routed_experts": 4,
           "n_shared_experts": 1, "num_experts_per_tok": 2, "layer_types": ["conv", "full_attention"] * 16}

Changes = dict[str, Any]
Builder = Callable[[str | None, Changes, int], Build | str]


class Trial(NamedTuple):
    build: Build
    trees: list[Node]


class Probe(NamedTuple):
    """Other values for a key, and the condition that they stand for. With none, the constructors' tests tell."""
    key: str
    values: list[Any]
    condition: Expression = None
    is_needed: bool = False  # if no value builds, nothing is known under the condition
    is_fatal: bool = False  # the same, if one makes a difference
    rounds: int = 0


@dataclass
class Derived:
    """One class."""
    name: str
    base_prefix: str
    trees: list[Node]
    defaults: dict[str, Any]  # what a config that omits a key gets: a value, or for a size an expression
    computed: dict[str, Expression]


@dataclass
class Study:
    """The classes of one model_type, which share what is learned about its keys."""
    kind: Kind
    builder: Builder
    changes: Changes = field(default_factory=dict)  # that every build makes
    computed: dict[str, Expression] = field(default_factory=dict)
    idle: set[str] = field(default_factory=set)  # probes that changed nothing in an earlier class
    counts: set[str] = field(default_factory=set)  # the keys of the lists that `rounds` is known to suit
    tensors: int = 0  # built so far
    name: str = ""
    rounds: int = ALL_ROUNDS

    def trial(self, changes: Changes, rounds: int = 0) -> Trial | None:
        rounds = rounds or self.rounds
        build = self.builder(self.name, self.changes | changes, rounds)
        if isinstance(build, str):
            return None
        self.tensors += len(build.spellings[0])
        return Trial(build, [tree_of(entries, rounds) for entries in dict.fromkeys(build.spellings)])

    def config(self, changes: Changes) -> Build | None:
        build = self.builder(None, self.changes | changes, 0)
        return None if isinstance(build, str) else build


def is_inert(key: str) -> bool:
    return bool(INERT.search(key.rpartition(".")[2]))


def state_computed_keys(study: Study) -> None:
    """A size that the config computes when it is omitted must be a key of its own in the expressions."""
    while config := study.config({}):
        unset = {key: value for key, value in config.values.items()
                 if type(value) is int and study.kind.start.get(key, 0) is None}
        computed = unset | config.derived
        key = next((key for key in config.values if key in computed and key not in study.computed), None)
        if key is None:
            return
        study.computed[key] = computed[key]
        if study.config({key: config.values[key]}):
            study.changes[key] = config.values[key]


def unify_trees(general: Node, special: Node, key: str, found: set[Expression]) -> bool:
    if general.children.keys() != special.children.keys() or not unify(general.count, special.count, key, found):
        return False
    shapes = [("", *(("", *shape) for shape in node.shapes or ())) for node in (general, special)]
    return unify(shapes[0], shapes[1], key, found) and all(
        unify_trees(child, special.children[name], key, found) for name, child in general.children.items())


def state_fallback_keys(study: Study, base: Trial) -> Trial:
    """The same for a size that the model computes, as in getattr(config, "head_dim", width // heads)."""
    for key in sorted(base.build.reads):
        if base.build.values.get(key) is not None or is_inert(key) or "fallback " + key in study.idle:
            continue
        other, found = study.trial({key: SOME_SIZE}), set[Expression]()
        if other and other.trees == base.trees:
            study.idle.add("fallback " + key)
        elif other and unify_trees(other.trees[0], base.trees[0], key, found) and len(found) == 1:
            value = evaluate(fallback := found.pop(), base.build.values)
            if type(value) is int and (stated := study.trial({key: value})):
                study.computed[key], study.changes[key], base = fallback, value, stated
    return base


def mix_layers(study: Study, base: Trial) -> Trial:
    """Puts each kind of layer that a list of words can name into the model."""
    for key in sorted(base.build.reads):
        words = base.build.values.get(key)
        if not isinstance(words, list) or not words or not isinstance(words[0], str) or is_inert(key):
            continue
        for word in sorted((base.build.words.get(key, set()) | LAYER_WORDS) - set(words)):
            spare = next((index for index, item in enumerate(words) if item in words[index + 1:]), None)
            if spare is None or f"{key}={word}" in study.idle:
                continue
            mixed = [*words[:spare], word, *words[spare + 1:]]
            other = study.trial({key: mixed}, max(study.rounds, spare + 2))
            if other and other.trees != base.trees:
                study.changes[key], words, base = mixed, mixed, other
            else:
                study.idle.add(f"{key}={word}")
    return base


def number_probes(study: Study, base: Trial, key: str, value: Any) -> Iterator[Probe]:
    build = base.build
    is_count, is_size = key in count_keys(base.trees[0]), key in size_keys(base.trees[0])
    if any(node.section and key.startswith(node.section + ".") for node in nodes_of(base.trees[0])) and not is_size:
        return
    tested_with = {name for test in build.layer_tests if key in keys_of(test) for name in keys_of(test)}
    if tested_with and not is_count:
        rounds = ALL_ROUNDS if tested_with & count_keys(base.trees[0]) else max(study.rounds, 4)
        yield Probe(key, sorted({0, 1, 2} - {value}), ("!=", key, value), rounds=rounds)
    values = set() if is_count else {value * 2 or 2}
    for _, *sides in build.tests:
        if key in sides and (limit := evaluate(sides[sides[0] == key], build.values)) is not None:
            values |= {type(value)(limit), type(value)(limit + 1)}
    for other in sorted(values - {value}):
        yield Probe(key, [other])
    if key.rpartition(".")[2] in study.kind.nullable and key not in study.computed:
        yield Probe(key, [None], ("not", ("set", key)))
    if type(value) is int and not is_count and not is_size and "layer" in key:
        yield Probe(key, [[value, value]], (">", ("len", key), 0), is_fatal=True)


def list_probes(base: Trial, key: str, items: list[Any]) -> Iterator[Probe]:
    if not items:
        yield Probe(key, [[0], [1]], (">", ("len", key), 0))
    elif all(isinstance(item, (int, float)) and not isinstance(item, bool) for item in items):
        yield Probe(key, [items + items[-1:]], ("!=", ("len", key), len(items)), is_needed=True, is_fatal=True)
        counts = count_keys(base.trees[0])
        tested = {name for test in (*base.build.tests, *base.build.layer_tests) for name in keys_of(test)}
        if not any(name.startswith(key + ".") for name in counts):
            yield Probe(key, [[item * 2 for item in items]])
            for index in range(min(len(items), 4)):
                if f"{key}.{index}" in tested:
                    yield Probe(key, [[*items[:index], items[index] * 2, *items[index + 1:]]])
                    yield Probe(key, [[*items[:index], items[index - 1], *items[index + 1:]]])
    elif all(isinstance(item, bool) for item in items):
        yield Probe(key, [[not item for item in items]])


def probes_for(study: Study, base: Trial, key: str) -> Iterator[Probe]:
    value = base.build.values.get(key)
    is_unset = study.kind.start.get(key) is None and key not in study.changes
    if value is None:
        yield Probe(key, [SOME_SIZE, True, 2], ("bool", key), is_needed=key in base.build.reads)
        yield Probe(key, [False], ("==", key, 0))
    elif isinstance(value, bool):
        flipped = ("==", key, 0) if is_unset else ("not", key)
        yield Probe(key, [not value], flipped if value else ("bool", key), is_needed=True)
    elif isinstance(value, (int, float)):
        yield from number_probes(study, base, key, value)
    elif isinstance(value, list):
        yield from list_probes(base, key, value)
    elif isinstance(value, str) and key in base.build.words and re.fullmatch(r"[\w.-]+", value):
        words = sorted(base.build.words[key] - {value})
        if words or not re.search("act", key):
            yield Probe(key, [*words, "other"], ("differs", key, value))


def reaches_model(study: Study, base: Trial, changes: Changes) -> bool:
    """Whether the model could see a change, which is cheaper to ask of the config alone."""
    if base.build.reads.intersection(changes):
        return True
    config = study.config(changes)
    return bool(config and any(config.values.get(key) != base.build.values.get(key) for key in base.build.reads))


def flipped_test(before: Build, after: Build) -> Expression:
    tests = [test if outcome else ("not", test) for test, outcome in after.tests.items()
             if before.tests.get(test, outcome) != outcome and not any(map(is_inert, keys_of(test)))]
    return reduce(lambda a, b: ("max", a, b), tests[:4]) if tests else None


def paired(trees: list[Node], *others: list[Node]) -> Iterator[tuple[Node, ...]]:
    """A model whose two spellings are the same has only one tree."""
    for index, tree in enumerate(trees):
        yield tree, *(other[min(index, len(other) - 1)] for other in others)


def run_probe(study: Study, base: Trial, context: Changes, probe: Probe) -> tuple[list[tuple[Changes, Trial]], bool]:
    """The builds that differ from the base, and whether transformers refused every value."""
    differing, is_refused = [], True
    for value in probe.values:
        changes = context | {probe.key: value}
        if not reaches_model(study, base, changes):
            return [], False
        if other := study.trial(changes, probe.rounds):
            is_refused = False
            if other.trees != base.trees:
                differing.append((changes, other))
            if probe.condition == ("bool", probe.key):
                break
    return differing, is_refused


def label_of(probe: Probe, base: Trial) -> str:
    return repr((probe, probe.key in base.build.reads))


def rule_out_together(study: Study, base: Trial, probes: list[Probe]) -> None:
    """Most sizes change no expression, which a few builds show for all. Not one, or their ratios would stay."""
    doublings = [probe for probe in probes if label_of(probe, base) not in study.idle and not probe.condition
                 and isinstance(value := base.build.values[probe.key], (int, float)) and probe.values == [value * 2]]
    doublings.sort(key=lambda probe: float(probe.values[0]))
    for group in (doublings[len(doublings) // 2:], doublings[:len(doublings) // 2]):
        other = study.trial({probe.key: probe.values[0] for probe in group}) if len(group) > 1 else None
        if other and other.trees == base.trees:
            study.idle.update(label_of(probe, base) for probe in group)


def explore(study: Study, base: Trial, context: Changes, keys: set[str]) -> list[Node]:
    """The base's trees, with what each of the keys does to them."""
    trees = deepcopy(base.trees)
    effective: dict[Expression, Changes] = {}
    probes = [probe for key in sorted(keys) if not is_inert(key) for probe in probes_for(study, base, key)]
    if not context:
        rule_out_together(study, base, probes)
    for probe in probes:
        # A head may heed a switch that the models before it ignored.
        can_idle = not context and not isinstance(probe.values[0], bool) or "." in probe.key and "tie_" not in probe.key
        label = label_of(probe, base)
        if can_idle and label in study.idle:
            continue
        differing, is_refused = run_probe(study, base, context, probe)
        if probe.is_needed and is_refused or probe.is_fatal and differing:
            for tree in trees:
                tree.doubts.append(probe.condition)
            continue
        if not differing:
            if can_idle and not context:
                study.idle.add(label)
            continue
        condition = probe.condition or flipped_test(base.build, differing[0][1].build)
        if condition in effective:
            continue
        variants = [follow(study, base, changes, other) if not context else other.trees for changes, other in differing]
        is_range = len(probe.values) > 1 and condition != ("bool", probe.key)
        for tree, before, *afters in paired(trees, base.trees, *variants):
            after = reduce(merge, deepcopy([*afters, before] if is_range else afters))
            if is_range:
                generalise(after, before)
            if condition:
                add_cases(tree, before, after, condition)
            else:
                loosen(tree, before, after)
                values = base.build.values[probe.key], probe.values[0]
                if all(type(value) is int and value <= ALL_ROUNDS for value in values):
                    find_counts(tree, before, after, probe.key, values)
        if condition:
            effective[condition] = differing[0][0]
    if not context:
        try_pairs(study, trees, effective)
    return trees


def follow(study: Study, base: Trial, changes: Changes, other: Trial) -> list[Node]:
    """A variant's trees, less what depends on the keys that only it reads."""
    trees = explore(study, other, changes, other.build.reads - base.build.reads)
    for tree in trees:
        settle(tree)
    return trees


def try_pairs(study: Study, trees: list[Node], effective: dict[Expression, Changes]) -> None:
    switches = [condition for condition in effective if "tie_word_embeddings" not in str(condition)]
    for a, b in islice(combinations(switches, 2), MOST_PAIRS):
        if effective[a].keys() != effective[b].keys() and (both := study.trial(effective[a] | effective[b])):
            for tree, actual in paired(trees, both.trees):
                correct(tree, actual, {a, b}, ("min", a, b))


def first_trial(study: Study) -> Trial | None:
    """Builds the whole model, then finds how few layers of each list show the same."""
    study.rounds = ALL_ROUNDS
    whole = study.trial({})
    if not whole:
        repairs = {key: REPAIRS[name] for key, value in study.kind.start.items()
                   if (name := key.rpartition(".")[2]) in REPAIRS and key not in study.changes
                   and (value is None or key.endswith("vision_config.num_attention_heads"))}
        repairs |= {key: 1 for key in study.kind.start if key.endswith("pad_token_id")}
        if not repairs or not (whole := study.trial(repairs)):
            return None
        study.changes |= repairs
    shorten(study, whole)
    mixed = mix_layers(study, whole)
    if mixed is not whole and (whole := study.trial({}, ALL_ROUNDS) or mixed):
        shorten(study, whole)
    study.counts = count_keys(whole.trees[0])
    return whole


def shorten(study: Study, whole: Trial) -> None:
    study.rounds = next((rounds for rounds in (2, 4, 6, 9)
                         if (short := study.trial({}, rounds)) and short.trees == whole.trees), ALL_ROUNDS)


def stage_doubts(kind: Kind) -> Iterator[Expression]:
    """A backbone picks its stages by indexing, which leaves no trace."""
    for key, stages in kind.start.items():
        if key.endswith(".out_indices") and stages:
            yield "!=", ("len", key), len(stages)
            yield from (("!=", f"{key}.{index}", stage) for index, stage in enumerate(stages))


def derive_class(study: Study, name: str) -> Derived | None:
    study.name = name
    base = study.trial({}) if study.counts else None
    if not base or not count_keys(base.trees[0]) <= study.counts:
        base = first_trial(study)
    if not base or not base.trees[0].children:
        return None
    base = state_fallback_keys(study, base)
    trees = explore(study, base, {}, base.build.reads | set(study.kind.start))
    for tree in trees:
        chosen = {node.section for node in nodes_of(tree)}
        used = {key.rpartition(".")[0] for key in base.build.reads}
        tree.doubts += [("differs", f"{section}.model_type", usual) for section, usual in study.kind.sections.items()
                        if section in used and not any(f"{section}.".startswith(f"{outer}.") for outer in chosen)]
        tree.doubts += [("set", key) for key in sorted(study.kind.overriding)]
        tree.doubts += stage_doubts(study.kind)
    return Derived(name, base.build.base_prefix, trees, base.build.values, dict(study.computed))


def derive(kind: Kind, builder: Builder) -> list[Derived]:
    """Every class that builds. The usual heads go first."""
    study = Study(kind, builder)
    state_computed_keys(study)
    names = sorted(kind.classes, key=lambda name: (not re.search("LM|Generation|ImageClassification|CTC", name), name))
    return [derived for name in names if study.tensors < TENSORS_FOR_A_TYPE and (derived := derive_class(study, name))]
