"""What one build of a model showed, as plain data."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .expression import Expression

REQUIRED, OPTIONAL, COPY = "!", "?", "~"
FOLDER_LIST = "folders.txt"  # in a cache: all that the version has, surveyed yet or not


class Repeat(NamedTuple):
    """How a number in a tensor's name came about."""
    count: Expression
    length: int
    is_index: bool  # it runs from 0 to count - 1; otherwise the loop only had a part in it


class Entry(NamedTuple):
    """A tensor, or a whole model that a section of the config chooses."""
    name: str
    presence: str
    repeats: tuple[Repeat | None, ...]  # for each part of the name
    axes: tuple[Expression, ...] = ()
    by_index: tuple[bool, ...] = ()  # the axes that depend on the index of a loop
    section: str = ""
    is_embedding: bool = False


@dataclass
class Build:
    values: dict[str, Any]  # of the config, by dotted key
    derived: dict[str, Expression]  # the keys that the config's constructor computed
    spellings: list[tuple[Entry, ...]] = field(default_factory=list)  # as saved, then as held in memory
    reads: set[str] = field(default_factory=set)
    tests: dict[Expression, bool] = field(default_factory=dict)
    layer_tests: set[Expression] = field(default_factory=set)
    words: dict[str, set[str]] = field(default_factory=dict)
    base_prefix: str = ""


@dataclass
class Kind:
    """A model_type."""
    classes: list[str]
    defaults: dict[str, Any]  # of the config's constructor, by dotted key
    start: dict[str, Any]  # the config that is built first
    aliases: dict[str, list[str]]  # other keys that set a key
    sections: dict[str, str]  # those that may hold any model_type, with the usual one
    nullable: set[str]  # the names of keys that the source compares with None
    overriding: set[str]  # keys that replace whole sections
