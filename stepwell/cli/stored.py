"""`stepwell validate --stored`: which stored definitions and rulesets need a look."""

import sys
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from stepwell.cli import options, terminal
from stepwell_client.client import Client
from stepwell_client.errors import NotFound
from stepwell_engine.review import review_definition
from stepwell_engine.rules import review_stored
from stepwell_schema.definition import ChildRef, Definition, load_definition
from stepwell_schema.values import dumps

_CHILDREN_KEPT = 256


class _Review(NamedTuple):
    kind: str
    name: str
    version: int
    findings: list[str]


def validate_stored(client: Client, *, as_json: bool) -> None:
    """Print what each stored version is found to hold, and exit with 1 if that is anything."""
    reviews = [*_definitions(client), *_rulesets(client)]
    checked, listed = len(reviews), [review for review in reviews if review.findings]
    if as_json:
        versions = [review._asdict() for review in listed]
        terminal.print_json({"valid": not listed, "checked": checked, "versions": versions})
    else:
        for kind, name, version, findings in listed:
            for finding in findings:
                terminal.say(f"{kind} {dumps(name)}, version {version}: {finding}")
        total = terminal.count(checked, "stored version")
        terminal.say(f"{total} checked, {len(listed) or 'none'} to look at.")
    if listed:
        sys.exit(options.EXIT_REFUSED)


def _definitions(client: Client) -> Iterator[_Review]:
    @lru_cache(_CHILDREN_KEPT)
    def find(ref: ChildRef) -> Definition | None:
        try:
            child = client.get_definition(ref.name, version=ref.version or None)
        except NotFound:
            return None
        return load_definition(child.definition)

    summaries = client.list_definitions(sort="name", order="asc")
    for name, of_name in groupby(summaries, lambda summary: summary.name):
        versions = sorted(summary.version for summary in of_name)
        for version in versions:
            document = client.get_definition(name, version=version).definition
            # An older version ran with older children, so the current ones say nothing of it.
            findings = review_definition(document, find if version == versions[-1] else None)
            yield _Review("process", name, version, findings)


def _rulesets(client: Client) -> Iterator[_Review]:
    for summary in client.list_rulesets(sort="name", order="asc"):
        document = client.get_ruleset(summary.name, version=summary.version).raw
        yield _Review("ruleset", summary.name, summary.version, review_stored(document))
