"""Reads a schema as it is written: checks each keyword and links each `$ref` to its target.

A keyword that is refused is left out, and what remains is still a schema.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from stepwell_schema.problems import Path, Problems, did_you_mean
from stepwell_schema.schemas.assertions import compile_pattern
from stepwell_schema.schemas.keywords import (
    ANNOTATIONS,
    ONE_SCHEMA,
    SCHEMA_LISTS,
    SCHEMA_MAPS,
    crossed_bounds,
    keyword_fault,
)
from stepwell_schema.values import InvalidJson, Json, check_limits, dumps, kind_of
from stepwell_schema.work import Meter

_REF_PREFIXES = ("#/$defs/", "#/components/schemas/")

# What the slow parts of reading are charged to the budget.
_REFUSED_KEYWORD_STEPS = 100
_REFUSED_PATTERN_STEPS = 10_000
_SUGGESTED_NAME_STEPS = 5
_PATTERN_INSTRUCTIONS_PER_STEP = 10


@dataclass(eq=False, repr=False, slots=True)
class Written:
    """One subschema, at its place in the document."""

    document: Json
    problems: Problems
    is_shared: bool
    """Whether it lies in the definition's top-level `$defs`."""
    keywords: dict[str, Any] = field(default_factory=dict)
    """The valid ones, without annotations, and with a `Written` in place of each subschema."""
    children: list[tuple[Path, "Written"]] = field(default_factory=list)
    target: "Written | None" = None
    """What its `$ref` leads to."""


@dataclass(slots=True)
class Scope:
    """What a `$ref` can name."""

    defs: dict[str, Written] = field(default_factory=dict)
    anchors: dict[str, Written] = field(default_factory=dict)


def ref_name(ref: str) -> str | None:
    """The NAME of `#/$defs/NAME`, or None for any other kind of reference."""
    for prefix in _REF_PREFIXES:
        if ref.startswith(prefix) and "/" not in (name := ref.removeprefix(prefix)):
            return unquote(name).replace("~1", "/").replace("~0", "~")
    return None


class Reader:
    """Reads one schema, or all the shared ones. Call `link` after the last `read`."""

    def __init__(self, shared: Scope, budget: Meter, *, is_shared: bool) -> None:
        self._shared = shared
        self._budget = budget
        self._is_shared = is_shared
        self._scopes: dict[Written, tuple[Scope, ...]] = {}

    def read(self, document: Json, problems: Problems) -> Written:
        try:
            check_limits(document)
        except InvalidJson as error:
            problems.add(str(error))
            return Written(document, problems, self._is_shared)
        return self._read(document, problems, (Scope(), self._shared), is_root=True)

    def link(self) -> list[Written]:
        """Resolve the references, and return every subschema that was read."""
        for written, scopes in self._scopes.items():
            if "$anchor" in written.keywords:
                # Further out it is found too, unless the name is taken there.
                for scope in scopes if self._is_shared else scopes[:-1]:
                    scope.anchors.setdefault(written.keywords["$anchor"], written)
        for written, scopes in self._scopes.items():
            if "$ref" in written.keywords:
                written.target = self._resolve(written, scopes)
        _cut_cycles(list(self._scopes), self._budget)
        return list(self._scopes)

    def _read(
        self,
        document: Json,
        problems: Problems,
        scopes: tuple[Scope, ...],
        *,
        is_root: bool = False,
    ) -> Written:
        """`scopes` are nearest first: that of an `$id` if any, the root's, and the shared one."""
        written = Written(document, problems, self._is_shared)
        if not isinstance(document, dict):
            if document is not True:
                got = "false" if document is False else kind_of(document)
                problems.add(f"a schema is an object such as {{type: string}}, got {got}")
            return written
        keywords = written.keywords = self._valid_keywords(document, problems)
        if "$id" in keywords and not is_root:
            scopes = (Scope(), *scopes[-2:])
        self._scopes[written] = scopes
        anchor = keywords.get("$anchor")
        if anchor is not None and scopes[0].anchors.setdefault(anchor, written) is not written:
            problems.at("$anchor").add(f"the anchor {dumps(anchor)} is declared twice")
        self._read_children(written, scopes)
        if is_root or "$id" in keywords:
            scopes[0].defs = keywords.get("$defs", {})
        return written

    def _read_children(self, written: Written, scopes: tuple[Scope, ...]) -> None:
        def child(document: Json, *keys: str | int) -> Written:
            found = self._read(document, written.problems.at(*keys), scopes)
            written.children.append((keys, found))
            return found

        keywords = written.keywords
        for keyword, value in keywords.items():
            if keyword == "additionalProperties" and value is False:
                continue
            if keyword in SCHEMA_MAPS:
                keywords[keyword] = {name: child(value[name], keyword, name) for name in value}
            elif keyword in SCHEMA_LISTS:
                keywords[keyword] = [child(arm, keyword, i) for i, arm in enumerate(value)]
            elif keyword in ONE_SCHEMA:
                keywords[keyword] = child(value, keyword)

    def _valid_keywords(self, document: dict[str, Json], problems: Problems) -> dict[str, Any]:
        keywords: dict[str, Any] = {}
        for keyword, value in document.items():
            if not self._budget.try_spend(1):
                break
            if keyword in ANNOTATIONS or keyword.startswith("x-"):
                continue
            if fault := keyword_fault(keyword, value):
                self._budget.try_spend(_REFUSED_KEYWORD_STEPS)
                problems.at(keyword).add(fault)
            else:
                keywords[keyword] = value
        if document.get("format") == "password":
            keywords["secret"] = True
        if "pattern" in keywords:
            try:
                keywords["pattern"] = pattern = compile_pattern(keywords.pop("pattern"))
                self._budget.try_spend(pattern.instructions // _PATTERN_INSTRUCTIONS_PER_STEP)
            except ValueError as error:
                self._budget.try_spend(_REFUSED_PATTERN_STEPS)
                problems.at("pattern").add(
                    f"invalid pattern: {error} (the syntax is RE2's, which has no lookaround "
                    "or back-references)"
                )
        for lower, fault in list(crossed_bounds([_without_flags(keywords)])):
            problems.at(lower).add(fault)
            keywords.pop(lower, None)
        _spell_out_exclusive_bounds(keywords, document, problems)
        return keywords

    def _resolve(self, written: Written, scopes: tuple[Scope, ...]) -> Written | None:
        ref: str = written.keywords["$ref"]
        problems = written.problems.at("$ref")
        if (name := ref_name(ref)) is not None:
            tables = [scope.defs for scope in scopes]
        elif ref.startswith("#") and ref != "#" and "/" not in ref:
            name, tables = ref[1:], [scope.anchors for scope in scopes]
        else:
            problems.add(
                f'{dumps(ref)} does not resolve: write "#/$defs/NAME" or "#ANCHOR", '
                "since nothing is fetched"
            )
            return None
        for table in tables:
            if name in table:
                return table[name]
        if self._budget.try_spend(_SUGGESTED_NAME_STEPS * sum(map(len, tables))):
            known = (known for table in tables for known in table)
            problems.add(f"{dumps(ref)} does not resolve" + did_you_mean(name, known))
        return None


def _without_flags(keywords: dict[str, Any]) -> dict[str, Any]:
    return {keyword: value for keyword, value in keywords.items() if not isinstance(value, bool)}


def _spell_out_exclusive_bounds(
    keywords: dict[str, Any], document: dict[str, Json], problems: Problems
) -> None:
    """OpenAPI 3.0 writes `exclusiveMinimum: true` beside `minimum`."""
    for exclusive, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(keywords.get(exclusive), bool) and keywords.pop(exclusive):
            if bound in keywords:
                keywords[exclusive] = keywords[bound]
            elif bound not in document:
                problems.at(exclusive).add(f"must be a number, or true with {bound} beside it")


def _same_value(written: Written) -> Iterator[Written]:
    """The subschemas that apply to the very value that this one does."""
    yield from (child for keys, child in written.children if keys[0] in (*SCHEMA_LISTS, "not"))
    if written.target:
        yield written.target


def _cut_cycles(subschemas: list[Written], budget: Meter) -> None:
    """Refuse each `$ref` that leads back to itself without entering a property or element."""
    finished: set[Written] = set()
    for start in subschemas:
        # The keys are the route from `start`. A chain of references is too long to recurse on.
        route = {start: _same_value(start)}
        while route:
            current = next(reversed(route))
            following = next(route[current], None)
            if following is None:
                finished.add(current)
                route.popitem()
            elif following in route:
                if budget.try_spend(len(route)):
                    _cut_last_ref([*route, following])
            elif following not in finished:
                route[following] = _same_value(following)


def _cut_last_ref(route: list[Written]) -> None:
    for index in reversed(range(route.index(route[-1]), len(route) - 1)):
        written = route[index]
        if written.target is route[index + 1]:
            written.target = None
            written.problems.at("$ref").add(
                f"{dumps(written.keywords['$ref'])} leads back to itself; a cycle must pass "
                "through a property or an array element"
            )
            return
