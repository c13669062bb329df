"""Compiles nodes into closures that check a value and return its cleaned copy."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

from stepwell_schema.schemas.checks import Check, Conformer, Conforming, checks_of, classes_of
from stepwell_schema.schemas.limits import ATTEMPT_STEPS, BYTES_PER_STEP
from stepwell_schema.schemas.mismatches import (
    DefaultMismatch,
    Mismatch,
    missing,
    no_arm_fits,
    wrong_kind,
)
from stepwell_schema.schemas.nodes import Choice, Node, Shape, shapes_within
from stepwell_schema.schemas.patterns import Pattern
from stepwell_schema.values import Json, dumps, loads


class Conformers:
    """One closure for each node, and so one stack frame for each level of a value."""

    def __init__(self) -> None:
        self._compiled: dict[Node, Conformer] = {}
        self._fillers: dict[Node, Callable[[Conforming], Json]] = {}
        self._unlinked: list[Callable[[], None]] = []

    def of(self, node: Node) -> Conformer:
        conformer = self._closure(node)
        while self._unlinked:
            self._unlinked.pop()()
        return conformer

    def _closure(self, node: Node) -> Conformer:
        if node not in self._compiled:
            made = self._shape(node) if isinstance(node, Shape) else self._choice(node)
            self._compiled[node] = _discreet(made, node) if node.secret else made
        return self._compiled[node]

    def _default_filler(self, node: Node) -> Callable[[Conforming], Json]:
        if node not in self._fillers:
            self._fillers[node] = _filler(node.default, self._closure(node))
        return self._fillers[node]

    def _shape(self, shape: Shape) -> Conformer:
        checks: dict[type, list[Check]] = {cls: [] for cls in classes_of(shape)}
        properties: dict[str, Conformer] = {}
        defaults: list[tuple[str, Callable[[Conforming], Json]]] = []
        patterns: list[tuple[Pattern, Conformer]] = []
        additional: Conformer | None = None
        prefix: list[Conformer] = []
        items: Conformer | None = None
        required, refuses_additional = shape.required, shape.refuses_additional
        is_unknown = shape.is_unknown

        def link() -> None:
            # Runs once the closure below is registered, since a child may lead back to it.
            nonlocal additional, items
            for classes, check in checks_of(shape, self._closure):
                for cls in checks.keys() & classes:
                    checks[cls].append(check)
            for name, node in shape.properties.items():
                properties[name] = self._closure(node)
                if node.default is not None:
                    defaults.append((name, self._default_filler(node)))
            additional = self._closure(shape.additional) if shape.additional else None
            patterns.extend((pattern, self._closure(node)) for pattern, node in shape.patterns)
            prefix.extend(map(self._closure, shape.prefix))
            items = self._closure(shape.items) if shape.items else _unchanged if prefix else None

        def conform(value: Any, run: Conforming) -> Any:
            cls = type(value)
            if cls not in checks:
                raise wrong_kind(shape, value)
            for check in checks[cls]:
                check(value, run)
            if cls is dict and not is_unknown:
                run.spend(len(value))
                if not value.keys() >= required:
                    raise missing(shape, value, run.dropped)
                cleaned: dict[str, Json] = {}
                try:
                    for key, member in value.items():
                        conform_member = properties.get(key, additional)
                        if patterns and key not in properties:
                            conform_member = _by_pattern(patterns, key, run) or additional
                        if conform_member:
                            cleaned[key] = conform_member(member, run)
                        elif refuses_additional:
                            raise Mismatch((), "is not a declared property")
                        elif run.dropped:
                            run.dropped.note(cleaned, shape)
                    for key, fill in defaults:
                        if key not in cleaned:
                            run.spend(len(key) // BYTES_PER_STEP)
                            cleaned[key] = fill(run)
                except Mismatch as mismatch:
                    mismatch.path = (key, *mismatch.path)
                    raise
                return cleaned
            if cls is list and items:
                run.spend(len(value))
                elements: list[Json] = []
                try:
                    if prefix:
                        for conform_element, element in zip(prefix, value, strict=False):
                            elements.append(conform_element(element, run))
                        value = value[len(prefix) :]
                    for element in value:
                        elements.append(items(element, run))
                except Mismatch as mismatch:
                    mismatch.path = (len(elements), *mismatch.path)
                    raise
                return elements
            return value

        self._unlinked.append(link)
        return conform

    def _choice(self, choice: Choice) -> Conformer:
        arms: dict[type, list[tuple[Node, Conformer]]] = {}
        for arm in choice.arms:
            for cls in classes_of(arm):
                arms.setdefault(cls, []).append((arm, self._closure(arm)))

        def conform(value: Any, run: Conforming) -> Json:
            cls = type(value)
            if cls not in arms:
                raise wrong_kind(choice, value)
            candidates = arms[cls]
            if len(candidates) == 1:
                return candidates[0][1](value, run)
            key = (choice, id(value), run.checks_formats)
            if key in run.outcomes:
                outcome = run.outcomes[key][1]
            else:
                exclusive = choice.exclusive and not (value is None and choice.shares_null)
                results: list[Json] = []
                failures: list[tuple[Node, Mismatch]] = []
                for arm, conform_arm in candidates:
                    run.spend(ATTEMPT_STEPS)
                    try:
                        results.append(conform_arm(value, run))
                    except Mismatch as mismatch:
                        failures.append((arm, mismatch.with_traceback(None)))
                    if len(results) > (1 if exclusive else 0):
                        break
                if len(results) > 1:
                    outcome = _decided_by_formats(conform, value, run)
                else:
                    outcome = results[0] if results else no_arm_fits(failures, value)
                run.outcomes[key] = (value, outcome)
            if isinstance(outcome, Mismatch):
                # A new one, since its path grows on the way out.
                raise type(outcome)(outcome.path, outcome.message)
            return outcome

        return conform


def _decided_by_formats(conform: Conformer, value: Json, run: Conforming) -> "Json | Mismatch":
    """Several arms of a `oneOf` fit. Formats may tell them apart, as they would for a caller."""
    if not run.checks_formats:
        with suppress(Mismatch):
            return run.with_formats(True, conform, value)
    return Mismatch((), "matches more than one of the alternatives of oneOf")


def _discreet(conform: Conformer, node: Node) -> Conformer:
    """Inside a secret, a key that the schema does not declare is part of the value."""
    if classes_of(node).isdisjoint((list, dict)):
        return conform
    declared_names = cache(
        lambda: {name for shape in shapes_within(node) for name in shape.properties}
    )

    def discreet(value: Any, run: Conforming) -> Json:
        try:
            cleaned = conform(value, run)
        except Mismatch as mismatch:
            mismatch.hide_keys(declared_names())
            raise
        if run.dropped:
            run.dropped.note_secret(cleaned)
        return cleaned

    return discreet


def _by_pattern(
    patterns: list[tuple[Pattern, Conformer]], key: str, run: Conforming
) -> Conformer | None:
    """Every pattern that the key matches holds, and the first gives the result."""
    matched = [conform for pattern, conform in patterns if pattern.matches_within(key, run)]
    if len(matched) < 2:
        return next(iter(matched), None)

    def conform_to_all(value: Json, run: Conforming) -> Json:
        results = [conform(value, run) for conform in matched]
        return results[0]

    return conform_to_all


def _unchanged(value: Json, _: Conforming) -> Json:
    return value


def _filler(default: Json, conform: Conformer) -> Callable[[Conforming], Json]:
    text = dumps(default) if isinstance(default, (list, dict)) else None
    steps = ATTEMPT_STEPS + (len(text) if text else len(dumps(default)) // BYTES_PER_STEP)

    def fill(run: Conforming) -> Json:
        run.spend(steps)
        try:
            # A fresh copy, so that no two results share it.
            value = default if text is None else loads(text)
            # Whoever left the key out cannot correct the default.
            return run.with_formats(False, conform, value)
        except DefaultMismatch:
            raise
        except Mismatch as mismatch:
            raise DefaultMismatch((), f"is absent, and its default fails: {mismatch}") from None

    return fill
