"""Reading one object of a definition against its table of keys."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from stepwell_schema.definition.keys import Key, Kind, Table
from stepwell_schema.definition.misplaced import unknown_key_hint
from stepwell_schema.expressions import Template, compile_template, is_typed_leaf
from stepwell_schema.fields import kind_name, wrong_kind
from stepwell_schema.problems import Problems, did_you_mean
from stepwell_schema.schemas import Defs, Schema, compile_schema
from stepwell_schema.values import Json, dumps, is_integer, kind_of, name_fault

_MAX_SUGGESTIONS = 100
_MAX_CHARACTERS_COMPARED = 200_000


@dataclass(frozen=True, slots=True)
class Fields:
    """An object whose keys have been checked. One that was refused reads as absent."""

    values: Mapping[str, Json]
    written: frozenset[str]
    """The known keys that are not null, refused ones included."""
    has_unknown_key: bool
    problems: Problems
    nulls: frozenset[str] = frozenset()
    """The keys that are written as null, which mostly stands for leaving them out."""

    def at(self, *keys: str | int) -> Problems:
        return self.problems.at(*keys)

    def lacks(self, *keys: str) -> bool:
        """Whether all are surely left out. An unknown key could be one of them, misspelt."""
        return self.written.isdisjoint(keys) and not self.has_unknown_key

    def refused(self, key: str) -> bool:
        return key in self.written and key not in self.values

    def text(self, key: str) -> str | None:
        value = self.values.get(key)
        return value if isinstance(value, str) else None

    def array(self, key: str) -> list[Json]:
        value = self.values.get(key)
        return value if isinstance(value, list) else []

    def mapping(self, key: str) -> dict[str, Json]:
        value = self.values.get(key)
        return value if isinstance(value, dict) else {}

    def template(self, key: str) -> Template | None:
        return compile_template(self.values[key], self.at(key)) if key in self.values else None

    def schema(self, key: str, defs: Defs) -> Schema | None:
        return compile_schema(self.values[key], defs, self.at(key)) if key in self.values else None


def read_fields(value: Json, table: Table, problems: Problems) -> Fields | None:
    """Report unknown, missing and mistyped keys. None if the value is not an object at all."""
    if not isinstance(value, dict):
        problems.add(f"{table.title} must be an object, not {kind_name(value)}")
        return None
    unknown = [
        name
        for name in value
        if name not in table.keys and not (table.allows_x_keys and name.startswith("x-"))
    ]
    for name in unknown:
        is_rationed = len(problems.found) >= _MAX_SUGGESTIONS
        advice = "" if is_rationed else unknown_key_hint(name, table)
        problems.at(name).add(f"unknown key {dumps(name)} in {table.title}{advice}")
    usable = {
        name: value[name] for name, key in table.keys.items() if check_key(value, key, problems)
    }
    written = frozenset(name for name in table.keys if value.get(name) is not None)
    nulls = frozenset(name for name in value if value[name] is None)
    return Fields(usable, written, bool(unknown), problems, nulls)


def check_key(holder: Mapping[str, Json], key: Key, problems: Problems) -> bool:
    """Whether the object has a usable value for the key. Reports it if it should and does not."""
    value = holder.get(key.name)
    if value is None:
        if key.required:
            problems.at(key.name).add("is required", rule="required")
        return False
    if not check_kind(value, key.kinds, problems.at(key.name)):
        return False
    if key.required and not key.may_be_empty and value in ("", [], {}):
        problems.at(key.name).add("must not be empty", rule="required" if value == "" else "min")
        return False
    return True


def check_kind(value: Json, kinds: Sequence[Kind], problems: Problems) -> bool:
    """Whether the value is of one of the kinds. Reports it if not."""
    if (
        kind_of(value) in kinds
        or ("integer" in kinds and is_integer(value))
        or ("expression" in kinds and is_typed_leaf(value))
    ):
        return True
    problems.add(wrong_kind(value, kinds))
    return False


def check_name(name: str, problems: Problems) -> bool:
    """Whether it is within the limits on names. Reports it if not."""
    fault = name_fault(name)
    if fault:
        problems.add(fault)
    return not fault


def suggest(word: str, known: Collection[str], problems: Problems) -> str:
    """`did_you_mean`, rationed: many bad names among many good ones would take quadratic time."""
    calls = len(problems.found) + 1
    if calls > _MAX_SUGGESTIONS or calls * sum(map(len, known)) > _MAX_CHARACTERS_COMPARED:
        return ""
    return did_you_mean(word, known)
