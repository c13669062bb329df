"""Reads a schema as it is written: checks each keyword and links each `$ref` to its target.

A keyword that is refused is left out, and what remains is still a schema.
"""

from typing import Any

from stepwell_schema.problems import Problems
from stepwell_schema.schemas.formats import FORMATS
from stepwell_schema.schemas.keywords import (
    ANNOTATIONS,
    CONDITIONS,
    ONE_SCHEMA,
    SCHEMA_LISTS,
    SCHEMA_MAPS,
    crossed_bounds,
    keyword_fault,
)
from stepwell_schema.schemas.patterns import Pattern, compile_pattern
from stepwell_schema.schemas.references import Scope, Written, cut_cycles, resolve
from stepwell_schema.values import InvalidJson, Json, check_limits, dumps, kind_of
from stepwell_schema.work import Meter

_NEEDED_BESIDE = {"then": "if", "else": "if", "minContains": "contains", "maxContains": "contains"}

# What the slow parts of reading are charged to the budget.
_REFUSED_KEYWORD_STEPS = 100
_REFUSED_PATTERN_STEPS = 10_000
_PATTERN_INSTRUCTIONS_PER_STEP = 10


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
                written.target = resolve(written, scopes, self._budget)
        cut_cycles(list(self._scopes), self._budget)
        return list(self._scopes)

    def _read(
        self,
        document: Json,
        problems: Problems,
        scopes: tuple[Scope, ...],
        *,
        is_root: bool = False,
        is_condition: bool = False,
    ) -> Written:
        """`scopes` are nearest first: that of an `$id` if any, the root's, and the shared one."""
        written = Written(document, problems, self._is_shared, is_condition)
        if document is False and not is_root:
            written.keywords["not"] = Written(True, problems, self._is_shared)
            return written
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
            scopes[0].root = written
            scopes[0].defs = keywords.get("$defs", {})
        return written

    def _read_children(self, written: Written, scopes: tuple[Scope, ...]) -> None:
        def child(document: Json, *keys: str | int) -> Written:
            is_condition = written.is_condition or keys[0] in CONDITIONS
            found = self._read(
                document, written.problems.at(*keys), scopes, is_condition=is_condition
            )
            written.children[tuple(map(str, keys))] = found
            return found

        keywords = written.keywords
        for keyword, value in keywords.items():
            if keyword == "additionalProperties" and value is False:
                continue
            if keyword in SCHEMA_MAPS:
                keywords[keyword] = {name: child(value[name], keyword, name) for name in value}
            elif keyword in SCHEMA_LISTS or (keyword == "items" and isinstance(value, list)):
                keywords[keyword] = [child(arm, keyword, i) for i, arm in enumerate(value)]
            elif keyword in ONE_SCHEMA:
                keywords[keyword] = child(value, keyword)
        if isinstance(keywords.get("items"), list):
            # Draft 7's spelling of a tuple.
            keywords["prefixItems"] = keywords.pop("items")
            if "additionalItems" in keywords:
                keywords["items"] = keywords.pop("additionalItems")
        if "patternProperties" in keywords:
            keywords["patternProperties"] = [
                (pattern, schema)
                for text, schema in keywords["patternProperties"].items()
                if (pattern := self._pattern(text, schema.problems))
            ]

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
        if isinstance(name := document.get("format"), str) and name in FORMATS:
            keywords["format"] = FORMATS[name]
        if "pattern" in keywords and (
            pattern := self._pattern(keywords.pop("pattern"), problems.at("pattern"))
        ):
            keywords["pattern"] = pattern
        _drop_idle_keywords(keywords, document, problems)
        for lower, fault in list(crossed_bounds([_without_flags(keywords)])):
            problems.at(lower).add(fault)
            keywords.pop(lower, None)
        _spell_out_exclusive_bounds(keywords, document, problems)
        return keywords

    def _pattern(self, text: str, problems: Problems) -> Pattern | None:
        if self._budget.is_spent:
            return None
        try:
            pattern = compile_pattern(text)
        except ValueError as error:
            self._budget.try_spend(_REFUSED_PATTERN_STEPS)
            problems.add(str(error))
            return None
        self._budget.try_spend(
            len(pattern.searches) + pattern.instructions // _PATTERN_INSTRUCTIONS_PER_STEP
        )
        return pattern


def _drop_idle_keywords(
    keywords: dict[str, Any], document: dict[str, Json], problems: Problems
) -> None:
    """Refuse each keyword that has no effect without another."""
    for keyword, needed in _NEEDED_BESIDE.items():
        if keyword in keywords and needed not in document:
            problems.at(keyword).add(f"has no effect without {dumps(needed)} beside it")
            del keywords[keyword]
    if isinstance(keywords.get("items"), list):
        if "prefixItems" in keywords:
            problems.at("items").add('must be one schema, since "prefixItems" lists the positions')
            del keywords["items"]
            keywords.pop("additionalItems", None)
    elif "additionalItems" in keywords:
        problems.at("additionalItems").add('has no effect unless "items" is a list; use "items"')
        del keywords["additionalItems"]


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
