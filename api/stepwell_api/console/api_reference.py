"""The OpenAPI document, arranged for reading."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from stepwell_api.console.curl import curl_command
from stepwell_api.console.formatting import json_text
from stepwell_api.console.schema_tables import Field, Table, field, link_of, tables
from stepwell_engine.records import Object


class Maker(NamedTuple):
    """An operation whose example stores something that other examples name."""

    operation_id: str
    route: str
    stores: str


_MAKERS = {
    "staging": Maker("apply_batch", "PUT /api/definitions/batch", "channel"),
    "monthly-rebate": Maker("put_schedule", "PUT /api/schedules", "schedule"),
    "refund": Maker("put_definition", "PUT /api/definitions", "process"),
    "refund-review": Maker("put_ruleset", "PUT /api/rulesets", "ruleset"),
    "shop": Maker("put_webhook", "PUT /api/webhooks", "webhook"),
}
_NEED_NOTHING = ("apply_batch", "put_definition", "put_ruleset", "validate_definitions")


class Answer(NamedTuple):
    status: str
    description: str
    tables: list[Table]
    example: Any
    """Text for a success, and the body itself for a refusal."""


class Operation(NamedTuple):
    method: str
    path: str
    spec: Object
    parameters: dict[str, list[Field]]
    """By where they go."""
    body: list[Table]
    answers: list[Answer]
    refusals: list[Answer]
    command: str

    @property
    def needs(self) -> dict[str, Maker]:
        """What must be stored before the command is run, by its name."""
        own = self.spec["operationId"]
        # The address of the server may hold any word.
        words = re.findall(r"[\w-]+", re.sub(r"://[^/]*", "", self.command))
        return {
            name: maker
            for name, maker in _MAKERS.items()
            if name in words and own not in (maker.operation_id, *_NEED_NOTHING)
        }


class Reference(NamedTuple):
    operations: dict[str, list[Operation]]
    """By tag."""
    schemas: dict[str, list[Table]]
    """Those that a table links to, and that of an error."""


def arrange(document: Object, *, address: str, with_token: bool) -> Reference:
    components = document["components"]["schemas"]
    by_tag: dict[str, list[Operation]] = {tag["name"]: [] for tag in document["tags"]}
    linked = ["Error"]
    for path, by_method in document["paths"].items():
        for method, spec in by_method.items():
            command = curl_command(method.upper(), address, path, spec, with_token=with_token)
            operation = _operation(method.upper(), path, spec, components, command)
            by_tag[spec["tags"][0]].append(operation)
            linked += _links(operation.body)
            linked += _links(table for answer in operation.answers for table in answer.tables)
    schemas: dict[str, list[Table]] = {}
    while linked:
        if (name := linked.pop()) not in schemas:
            schemas[name] = tables(components[name])
            linked += _links(schemas[name])
    return Reference(by_tag, dict(sorted(schemas.items())))


def _operation(method: str, path: str, spec: Object, components: Object, command: str) -> Operation:
    parameters: dict[str, list[Field]] = {}
    for one in spec["parameters"]:
        schema = one["schema"] | {"description": one["description"]}
        row = field(one["name"], schema, required=one["required"])
        parameters.setdefault(one["in"], []).append(row)
    answers, refusals = [], []
    for status, reply in spec["responses"].items():
        content = _content(reply)
        if int(status) >= 400:
            refusals.append(Answer(status, reply["description"], [], content["example"]))
        else:
            example = content.get("example")
            text = example if example is None or isinstance(example, str) else json_text(example)
            answers.append(Answer(status, reply["description"], _tables(content, components), text))
    body = _tables(_content(spec.get("requestBody", {})), components)
    return Operation(method, path, spec, parameters, body, answers, refusals, command)


def _content(message: Object) -> Object:
    return next(iter(message.get("content", {}).values()), {})


def _tables(content: Object, components: Object) -> list[Table]:
    if not content:
        return []
    link = link_of(content["schema"])
    return tables(components[link] if link else content["schema"])


def _links(shown: Iterable[Table]) -> Iterator[str]:
    for table in shown:
        for row in (table.whole, *table.fields):
            yield from (kind.link for kind in row.kinds if kind.link)
