"""Telling definitions from the other files that are kept beside them."""

from collections.abc import Sequence
from pathlib import PurePath

from stepwell.documents.model import Document
from stepwell.documents.rulesets import is_ruleset

TRIGGER_KINDS = ("webhook", "schedule")


def other_kind(parts: Sequence[Document]) -> str | None:
    """What a file is, if it holds something other than definitions."""
    if parts and all(map(is_ruleset, parts)):
        return "is a ruleset; use `stepwell rules`"
    if parts and all(map(is_test, parts)):
        return "is a test file; use `stepwell test`"
    return None


def is_trigger(document: Document) -> bool:
    """Whether it is meant as a webhook or a schedule, though its `kind` be wrong or missing."""
    value = document.value
    if not isinstance(value, dict) or "tasks" in value:
        return False
    is_schedule = "process" in value and ("cron" in value or "every" in value)
    return "kind" in value or "verify" in value or is_schedule


def has_test_name(name: str) -> bool:
    return PurePath(name.lower()).stem.endswith(".test")


def is_test(document: Document) -> bool:
    value = document.value
    if not isinstance(value, dict) or "tasks" in value:
        return False
    has_keys = "definitions" in value and not value.keys().isdisjoint(["tests", "always", "accept"])
    return has_test_name(document.source) or has_keys
