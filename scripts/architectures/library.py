"""Builds the models of the installed transformers, 4 or 5, on the meta device and from traced configs."""

import dataclasses
import importlib
import inspect
import re
import signal
import sys
import warnings
from collections.abc import Iterator
from functools import cache
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers import modeling_utils

from . import symbolic
from .expression import Expression
from .record import COPY, OPTIONAL, REQUIRED, Build, Entry, Kind, Repeat
from .symbolic import expression_of, journal, plain, trace
from .tensors import Origin, ShapeTracing, origin_of, patch_torch

VERSION: str = transformers.__version__
Config = transformers.PretrainedConfig
SECONDS_FOR_A_BUILD = 5
# The constructors' arguments leave these out, or published checkpoints do, and inference does not use them.
DISPENSABLE = {"pooler", "mask_token", "masked_spec_embed"}
# These have no default for their sections.
SECTIONS = {
    "encoder-decoder": {"encoder": "bert", "decoder": "bert"},
    "vision-encoder-decoder": {"encoder": "vit", "decoder": "bert"},
    "speech-encoder-decoder": {"encoder": "wav2vec2", "decoder": "bert"},
    "vision-text-dual-encoder": {"vision_config": "vit", "text_config": "bert"},
}


def is_key(name: str) -> bool:
    """A config's private attributes are not keys, but for one that OPT saves and that chooses tensors."""
    return name[0] != "_" or name == "_remove_final_layer_norm"


def time_out(*_: object) -> None:
    raise TimeoutError


def patch() -> None:
    read, run = Config.__getattribute__, SourceFileLoader.exec_module

    def run_module(loader: Any, module: Any) -> None:
        run(loader, module)
        if found := re.match(r"transformers\.models\.(?!auto\.)\w+\.(modeling|configuration)_", module.__name__):
            vars(module).update(symbolic.ARITHMETIC)
            if found[1] == "modeling":
                module.range = symbolic.TracedRange

    def read_key(config: Any, name: str) -> Any:
        if journal.in_model and is_key(name) and name != "attribute_map":
            path = object.__getattribute__(config, "__dict__").get("_path", "")
            key = path + type(config).attribute_map.get(name, name)
            if name == "num_labels":
                return symbolic.number(read(config, name), key)
            if not hasattr(getattr(type(config), name, None), "__get__"):
                journal.reads.add(key)
        return read(config, name)

    warnings.simplefilter("ignore")
    transformers.logging.set_verbosity(50)
    signal.signal(signal.SIGVTALRM, time_out)
    patch_torch()
    setattr(SourceFileLoader, "exec_module", run_module)
    setattr(re, "_MAXCACHE", 100_000)  # the conversions compile the same thousands of patterns for each build
    Config.__getattribute__ = read_key
    model = transformers.PreTrainedModel
    model._initialize_weights = model.initialize_weights = lambda *_, **__: None
    model._check_and_adjust_attn_implementation = lambda *_, **__: "eager"
    model._check_and_adjust_experts_implementation = lambda *_, **__: "eager"
    model.can_generate = classmethod(lambda _: False)


def folders() -> list[str]:
    return sorted({path.parent.name for path in Path(transformers.__file__).parent.glob("models/*/modeling_*.py")})


@cache
def models_in(folder: str) -> dict[str, dict[str, Any]]:
    """The public model classes, by model_type and name."""
    found: dict[str, dict[str, Any]] = {}
    for path in sorted(Path(transformers.__file__).parent.glob(f"models/{folder}/modeling_*.py")):
        if folder == "auto" or re.match("modeling_(tf|flax)_", path.name):
            continue
        try:
            module = importlib.import_module(f"transformers.models.{folder}.{path.stem}")
        except ImportError:
            continue
        for name in getattr(module, "__all__", ()):
            model = getattr(module, name, None)
            is_model = inspect.isclass(model) and issubclass(model, transformers.PreTrainedModel)
            if is_model and "pretrainedmodel" not in name.lower():
                if model_type := getattr(getattr(model, "config_class"), "model_type", ""):
                    found.setdefault(model_type, {})[name] = model
    return found


def declared_defaults(config_class: Any) -> dict[str, Any]:
    if dataclasses.is_dataclass(config_class):
        fields = [field for field in dataclasses.fields(config_class) if field.name not in Config.__dataclass_fields__]
        values = {field.name: field.default_factory() if callable(field.default_factory) else field.default
                  for field in fields if field.init}
        return {name: value for name, value in values.items() if value is not dataclasses.MISSING}
    parameters = inspect.signature(config_class.__init__).parameters.values()
    return {parameter.name: parameter.default for parameter in parameters if parameter.default is not parameter.empty}


def sections_of(config: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    yield path, config
    for name, value in list(vars(config).items()):
        if isinstance(value, Config) and is_key(name):
            yield from sections_of(value, f"{path}{name}.")


@cache
def default_config(config_class: Any) -> Any:
    sections = SECTIONS.get(config_class.model_type, {})
    return config_class(**{name: transformers.AutoConfig.for_model(kind).to_dict() for name, kind in sections.items()})


@cache
def starting_values(config_class: Any) -> dict[str, Any]:
    """A config that builds, by dotted key: the defaults, and in sections what the outer config sets."""
    values: dict[str, Any] = {}
    for path, section in sections_of(default_config(config_class)):
        defaults = declared_defaults(type(section))
        if path:
            alone = vars(default_config(section.__class__))
            defaults |= {name: value for name, value in vars(section).items()
                         if is_key(name) and value != alone.get(name) and (name in defaults or name not in alone)}
            defaults["model_type"] = section.model_type
            if stages := vars(section).get("_out_indices"):
                defaults["out_indices"] = list(stages)
        values |= {path + name: value for name, value in defaults.items()
                   if not isinstance(vars(section).get(name), Config)}
    return values


def traced_config(config_class: Any, changes: dict[str, Any]) -> Any:
    arguments: dict[str, Any] = {}
    for key, value in (starting_values(config_class) | changes).items():
        *outer, name = key.split(".")
        section = arguments
        for part in outer:
            section = section.setdefault(part, {})
        if value is not None or key in changes:
            section[name] = value if name == "model_type" else trace(untraced(value), key)
    config = config_class(**arguments)
    for path, part in sections_of(config):
        for name, value in list(vars(part).items()):
            if is_key(name) and isinstance(value, list):
                vars(part)[name] = trace(value, path + name)
        vars(part)["_path"] = path
    return config


def untraced(value: Any) -> Any:
    if isinstance(value, (list, tuple)):
        return [untraced(item) for item in value]
    if isinstance(value, dict):
        return {untraced(key): untraced(item) for key, item in value.items()}
    if isinstance(value, str):
        return str.__str__(value) + ""
    return plain(value) if isinstance(value, (int, float)) or value is None else "object"


def values_of(config: Any) -> dict[str, Any]:
    return {path + name: untraced(value) for path, section in sections_of(config)
            for name, value in vars(section).items() if is_key(name)}


def derived_in(config: Any) -> dict[str, Expression]:
    return {path + name: value.expression for path, section in sections_of(config)
            for name, value in vars(section).items()
            if isinstance(value, symbolic.TracedInt) and is_key(name) and value.expression != path + name}


def free_sections(config: Any) -> dict[str, str]:
    sections = dict(sections_of(config))
    return {path + name: sections[f"{path}{name}."].model_type for path, section in sections.items()
            for name, kind in section.sub_configs.items()
            if kind is transformers.AutoConfig and f"{path}{name}." in sections}


def find_aliases(config_class: Any, source: str) -> dict[str, list[str]]:
    """From `attribute_map`, and by giving the config its old keys, and those of its sections at the top."""
    aliases: dict[str, list[str]] = {}
    for path, section in sections_of(default_config(config_class)):
        for alias, name in section.attribute_map.items():
            aliases.setdefault(path + name, []).append(path + alias)
    values = starting_values(config_class)
    old = [{name: 64} for name in sorted(set(re.findall(r'kwargs\.(?:pop|get)\(\s*"(\w+)"', source)) - set(values))]
    flat = {key.removeprefix("text_config."): value for key, value in values.items()
            if key.startswith("text_config.") and type(value) is int}
    for given in (*old, {name: value for name, value in flat.items() if name not in values}):
        try:
            config = config_class(**{name: trace(value, name) for name, value in given.items()})
        except Exception:  # It is no size.
            continue
        for path, section in sections_of(config):
            for name, value in vars(section).items():
                alias = expression_of(value)
                if isinstance(value, symbolic.TracedInt) and alias in given and alias != path + name:
                    aliases.setdefault(path + name, []).append(alias)
    return aliases


def describe(folder: str, model_type: str) -> Kind:
    models = models_in(folder)[model_type]
    config_class = next(iter(models.values())).config_class
    sections = dict(sections_of(default_config(config_class)))
    config_source = inspect.getsource(sys.modules[config_class.__module__])
    modules = {model.__module__ for model in models.values()}
    source = config_source + "".join(inspect.getsource(sys.modules[name]) for name in modules)
    defaults = {path + name: untraced(value) for path, section in sections.items()
                for name, value in declared_defaults(type(section)).items()}
    return Kind(
        classes=sorted(name for name, model in models.items() if model.config_class is config_class),
        defaults=defaults,
        start=untraced(starting_values(config_class)),
        aliases=find_aliases(config_class, config_source),
        sections=free_sections(default_config(config_class)),
        nullable=set(re.findall(r"(\w+) is (?:not )?None", source)),
        overriding=set(re.findall(r'kwargs\.(?:pop|get)\(\s*"(\w+_config_dict)"', config_source)))


def find_repeats(module: Any, path: str, repeats: dict[str, Repeat]) -> None:
    """Notes, for each module that a loop over a size of the config made, which loop."""
    children = {name: child for name, child in module._modules.items() if child is not None}
    outer = {loop for loop, _ in getattr(module, "made_in", ())}
    rounds = {name: [step for step in getattr(child, "made_in", ()) if step[0] not in outer]
              for name, child in children.items()}
    steps = [step for made_in in rounds.values() for step in made_in]
    for name, child in children.items():
        if steps and (name.isdigit() or rounds[name]):
            loop = steps[0][0]
            is_index = list(rounds.items()) == [(str(index), [(loop, index)]) for index in range(loop.rounds)]
            repeats[path + name] = Repeat(loop.count, loop.length, is_index)
        find_repeats(child, f"{path}{name}.", repeats)


def repeats_in(name: str, origin: Origin, repeats: dict[str, Repeat]) -> tuple[Repeat | None, ...]:
    """Carries the loops of a name in memory over to the same numbers in the name that is saved."""
    parts = origin.name.split(".")
    known = [(part, repeats.get(".".join(parts[:index + 1]))) for index, part in enumerate(parts)]
    known = [(part, repeat) for part, repeat in known if repeat or part.isdigit()]
    result: list[Repeat | None] = []
    for part in name.split("."):
        if known and part == known[0][0]:
            result.append(known.pop(0)[1])
        elif part.isdigit() and origin.pieces is not None:
            result.append(Repeat(expression_of(origin.pieces), plain(origin.pieces), True))
        else:
            result.append(None)
    return tuple(result)


def saved_form(model: Any, state: dict[str, Any]) -> dict[str, Any]:
    if hasattr(modeling_utils, "revert_weight_conversion"):
        return dict(modeling_utils.revert_weight_conversion(model, state))
    renamed = {}
    lineage = " ".join(kind.__name__.lower() for kind in type(model).__mro__)
    is_reverted = any(name in lineage for name in modeling_utils.VLMS)
    for name, tensor in state.items():
        for old, new in model._checkpoint_conversion_mapping.items() if is_reverted else ():
            name, count = re.subn(new, re.sub(r"\(.*\)", "", old.lstrip("^")), name)
            if count:
                break
        renamed[name] = tensor
    return renamed


def conversions_with_prefix(model: Any) -> Any:
    """If the loader adds or strips a prefix, which a fresh model is saved without."""
    mapping = sys.modules.get("transformers.conversion_mapping")
    steps = own_conversions(model.__class__, model.config.model_type) if mapping else ()
    if mapping and any(type(step).__name__ == "PrefixChange" for step in steps):
        return mapping.get_model_conversion_mapping(model, add_legacy=False)
    return None


@cache
def own_conversions(model_class: Any, model_type: str) -> Any:
    look_up = sys.modules["transformers.conversion_mapping"].get_checkpoint_conversion_mapping
    return look_up(model_class.__name__) or look_up(model_type) or ()


def presences(model: Any, state: dict[str, Any]) -> dict[str, str]:
    ignored = list(model._keys_to_ignore_on_load_missing or ()) + list(model._keys_to_ignore_on_save or ())
    result, seen = {}, set()
    for name, tensor in state.items():
        is_optional = not isinstance(tensor, torch.nn.Parameter) or not tensor.requires_grad
        is_optional |= bool(DISPENSABLE.intersection(name.split("."))) or any(re.search(p, name) for p in ignored)
        result[name] = COPY if id(tensor) in seen else OPTIONAL if is_optional else REQUIRED
        seen.add(id(tensor))
    return result


def chosen_models(model: Any) -> dict[str, Any]:
    """The outermost inner models whose class a section of the config chooses, by the prefix of their tensors."""
    free = {section + "." for section in free_sections(model.config)}
    found: dict[str, Any] = {}
    for name, module in model.named_modules() if free else ():
        if name and isinstance(module, transformers.PreTrainedModel) and vars(module.config).get("_path") in free:
            if not name.startswith(tuple(found)) and hasattr(transformers, type(module).__name__):
                found[name + "."] = module
    return found


def fold(entries: list[Entry], origins: dict[str, str], prefix: str, inner: Any) -> list[Entry]:
    """Puts one entry in the place of an inner model's tensors, if only their prefix sets them apart from its own."""
    names = {entry.name for entry in entries if origins.get(entry.name, "").startswith(prefix)}
    state = {name: tensor.detach() for name, tensor in inner.state_dict(keep_vars=True).items()}
    for is_converted in (False, True):
        own_names = set(saved_form(inner, state) if is_converted else state)
        start = min(names, default="").removesuffix(min(own_names, default=""))
        if start.endswith(".") and names == {start + name for name in own_names}:
            others = [entry for entry in entries if entry.name not in names]
            if not any(entry.name.startswith(start) for entry in others):
                section = vars(inner.config)["_path"][:-1]
                return others + [Entry(start[:-1], REQUIRED, (None,) * start.count("."), section=section)]
    return entries


def embedding_of(model: Any) -> Any:
    try:
        module = model.get_input_embeddings()
    except Exception:  # It has none.
        return None
    return module.weight if isinstance(module, torch.nn.Embedding) else None


conversions: dict[Any, tuple[Entry, ...]] = {}  # the saved form of what was last seen in memory


def spellings_of(model: Any) -> list[tuple[Entry, ...]]:
    held = {name: tensor for name, tensor in model.state_dict(keep_vars=True).items() if torch.is_tensor(tensor)}
    presence, embedding = presences(model, held), embedding_of(model)
    repeats: dict[str, Repeat] = {}
    find_repeats(model, "", repeats)
    state = {}
    for name, tensor in held.items():
        state[name] = tensor.detach()
        state[name].origin = Origin(origin_of(tensor).axes, name)

    def entries_of(tensors: dict[str, Any]) -> tuple[Entry, ...]:
        entries, origins = [], {}
        for name, tensor in tensors.items():
            origin = origin_of(tensor)
            origins[name] = origin.name
            entries.append(Entry(
                name, presence.get(origin.name, OPTIONAL), repeats_in(name, origin, repeats),
                tuple(map(expression_of, origin.axes)),
                tuple(getattr(axis, "by_index", False) for axis in origin.axes),
                is_embedding=presence.get(origin.name, COPY) != COPY and held[origin.name] is embedding))
        for prefix, inner in chosen_models(model).items():
            entries = fold(entries, origins, prefix, inner)
        return tuple(entries)

    in_memory = entries_of(state)
    if (type(model), in_memory) not in conversions:
        with ShapeTracing():
            conversions[type(model), in_memory] = entries_of(saved_form(model, state))
    spellings = [conversions[type(model), in_memory], in_memory]
    if loaded_with := conversions_with_prefix(model):
        model._weight_conversions = loaded_with
        with ShapeTracing():
            spellings.append(entries_of(saved_form(model, state)))
    return spellings


def build(folder: str, model_type: str, name: str | None, changes: dict[str, Any], most_rounds: int) -> Build | str:
    """Builds the model, or with no name only its config. Returns why not, if transformers refuses."""
    models = models_in(folder)[model_type]
    symbolic.start_journal(most_rounds)
    if len(conversions) > 100:
        conversions.clear()
    signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS_FOR_A_BUILD)
    try:
        config = traced_config(next(iter(models.values())).config_class, changes)
        result = Build(values_of(config), derived_in(config))
        if name:
            journal.in_model = True
            with torch.device("meta"), ShapeTracing():
                model = models[name](config)
            journal.in_model = False
            result.reads, result.tests, result.layer_tests = journal.reads, journal.tests, journal.layer_tests
            result.words, result.base_prefix = journal.words, model.base_model_prefix
            symbolic.start_journal(most_rounds)
            result.spellings = spellings_of(model)
        return result
    except Exception as error:
        return f"{type(error).__name__}: {error}"[:200]
    finally:
        journal.in_model = False
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
