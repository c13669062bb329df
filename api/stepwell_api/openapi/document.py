"""Join an app's routes and their notes into one document."""

import re
from collections import ChainMap
from collections.abc import Iterator, Mapping
from copy import deepcopy
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from typing import Any

from flask import Flask
from ruamel.yaml import YAML
from werkzeug.routing import Rule

from stepwell_api.errors import STATUS_BY_CODE
from stepwell_api.openapi.definition import definition_components
from stepwell_api.openapi.replies import REPLIES, ref
from stepwell_api.openapi.requests import body_schema, noted, parameter, query_parameters
from stepwell_api.routing import Declaration, declarations_of

Object = dict[str, Any]

_API = "/api/"
_JSON = "application/json"
_PATH_PART = re.compile(r"<(?:\w+:)?(\w+)>")
_CODE_BY_STATUS = {status: code for code, status in STATUS_BY_CODE.items()}


def openapi_document(app: Flask) -> Object:
    """A blueprint with no route under `/api` is left out. A route with no notes is a KeyError."""
    common = _read("common.yaml")
    groups = {tag: _read("operations", f"{tag}.yaml") for tag in common["tags"]}
    tag_of = {name: tag for tag, group in groups.items() for name in group["operations"]}
    paths: dict[str, Object] = {}
    for rule in _api_rules(app):
        route = declarations_of(app)[rule.endpoint]
        tag = tag_of[route.name]
        notes = groups[tag]["operations"][route.name]
        fields = ChainMap(notes.get("fields", {}), groups[tag].get("fields", {}), common["fields"])
        paths.setdefault(_PATH_PART.sub(r"{\1}", rule.rule), {})[route.method.lower()] = {
            "operationId": route.name if rule.rule.startswith(_API) else f"{route.name}_at_root",
            "tags": [tag],
            "summary": route.summary,
            "description": notes["description"],
            "x-permission": route.permission,
            "security": [] if route.permission == "public" else [{"bearer": []}],
            "parameters": list(_parameters(rule, route, notes, fields)),
            **_request_body(route, notes, fields),
            "responses": _replies(notes) | _refusals(route, notes, common["errors"]),
        }
    return deepcopy(
        {
            "openapi": "3.1.0",
            "info": common["info"] | {"version": version("stepwell")},
            "tags": [{"name": tag, "description": groups[tag]["description"]} for tag in groups],
            "paths": paths,
            "components": {
                "securitySchemes": {"bearer": common["bearer"]},
                "schemas": REPLIES | definition_components(),
            },
        }
    )


@cache
def _read(*path: str) -> Any:
    return YAML(typ="safe").load(files("stepwell_api.openapi").joinpath(*path).read_bytes())


def _api_rules(app: Flask) -> list[Rule]:
    rules = [(rule.endpoint.partition(".")[0], rule) for rule in app.url_map.iter_rules()]
    in_api = {blueprint for blueprint, rule in rules if rule.rule.startswith(_API)}
    return [rule for blueprint, rule in rules if blueprint in in_api]


def _parameters(
    rule: Rule, route: Declaration, notes: Object, fields: Mapping[str, Any]
) -> Iterator[Object]:
    def text(name: str) -> Object:
        return {"type": "string"} | noted(fields[name])

    examples = notes.get("parameters", {})
    in_path = _PATH_PART.findall(rule.rule)
    for found in (
        *(parameter(name, "path", text(name), required=True) for name in in_path),
        *(query_parameters(route.query(), fields) if route.query else ()),
        *(parameter(key, "header", text(key), required=False) for key in notes.get("headers", ())),
    ):
        yield found | {"example": examples[found["name"]]} if found["name"] in examples else found


def _request_body(route: Declaration, notes: Object, fields: Mapping[str, Any]) -> Object:
    schema = body_schema(route.body(), fields) if route.body else notes.get("body_schema")
    if schema is None:
        return {}
    content = {_JSON: {"schema": schema, "example": notes["body"]}}
    return {"requestBody": {"required": True, "content": content}}


def _replies(notes: Object) -> Object:
    replies = {}
    for status, reply in notes["replies"].items():
        replies[str(status)] = {"description": reply["description"]}
        if "schema" in reply:
            content = {"schema": ref(reply["schema"]), "example": reply["example"]}
            replies[str(status)]["content"] = {reply.get("type", _JSON): content}
    return replies


def _refusals(route: Declaration, notes: Object, usual: Mapping[int, list[str]]) -> Object:
    """Each is a description and an example's text. Notes add to those that the route implies."""
    applies = {
        400: True,
        401: route.permission != "public",
        403: True,
        413: "body" in notes,
        500: True,
        503: notes.get("needs_database", True),
    }
    errors = {status: usual[status] for status in usual if applies[status]}
    return {
        str(status): {
            "description": description,
            "content": {
                _JSON: {
                    "schema": ref("Error"),
                    "example": {
                        "error": text.replace("PERMISSION", route.permission),
                        "code": _CODE_BY_STATUS[status],
                    },
                }
            },
        }
        for status, (description, text) in sorted((errors | notes.get("errors", {})).items())
    }
