from typing import Any

from marshmallow import Schema, ValidationError, fields

from stepwell_api.authentication import actor
from stepwell_api.fields import (
    MAX_VERSION,
    Boolean,
    BoundedInteger,
    Integer,
    QueryInteger,
    any_json,
    take_page,
    text,
)
from stepwell_api.openapi.operation import example, parameter, replies
from stepwell_api.routes.definitions import VersionsQuery
from stepwell_api.routing import Routes
from stepwell_api.services import services
from stepwell_engine.operations import rulesets
from stepwell_engine.operations.registration import Saved
from stepwell_engine.operations.versions import ListedVersion
from stepwell_engine.pages import PageOf
from stepwell_schema.definition import RULESET_NAME
from stepwell_workers.shared.threads import in_rules_thread

routes = Routes(
    "rulesets",
    "A ruleset is a named list of rules. Its versions count up from 1 and never change.",
    parameter("path", "name", "The ruleset's name.", "refund-review"),
)
_no_such_ruleset = replies(
    404, "No such ruleset or version.", 'there is no ruleset "x"; put it first'
)

_IS_LARGE = {"path": "data.needs_review", "logic": {">": [{"var": "data.amount_cents"}, 10_000]}}
_MAP = {"name": "map", "input": {"mappings": [_IS_LARGE]}}
_FLAG = {"id": "flag", "name": "Compare the amount with the limit", "function": _MAP}
_RULES = [{"id": "review", "name": "Flag a large refund", "tasks": [_FLAG]}]


def _ruleset_name(name: str) -> None:
    if not RULESET_NAME.fullmatch(name):
        raise ValidationError(
            'must be 1 to 128 ASCII letters, digits, "_", "." or "-", and not start with "." or "-"'
        )


def _array(value: object) -> None:
    if not isinstance(value, list):
        raise ValidationError("must be an array")


def _object(value: object) -> None:
    if not isinstance(value, dict):
        raise ValidationError("must be an object")


class RulesetBody(Schema):
    name = fields.String(
        required=True,
        validate=_ruleset_name,
        metadata={"description": "The ruleset's name.", "pattern": f"^{RULESET_NAME.pattern}$"},
    )
    rules = any_json(
        "The rules.", required=True, check=_array, type="array", items={"type": "object"}
    )
    error_context_path = text(
        "Where logic can read a run's errors: `data.faults`.", allow_none=True
    )
    error_context_limit = BoundedInteger(
        "How many of the newest errors are kept there. The default is 32.",
        least=1,
        most=MAX_VERSION,
    )


class RulesetQuery(Schema):
    version = QueryInteger("Absent or 0 means the latest.", most=MAX_VERSION)


class EvaluateBody(Schema):
    payload = any_json("Any JSON, for `parse_json` and `parse_xml` to read.")
    data = any_json("The data that the run starts from.", check=_object, type=["object", "null"])
    metadata = any_json("The metadata that it starts from.", check=_object, type=["object", "null"])
    channel = text("Runs only this channel's rules, if not paused or archived.", allow_none=True)
    bucket = BoundedInteger(
        "Required if a rule has a `rollout`, which may skip it.", least=0, most=99
    )
    version = Integer("Absent or 0 means the latest.", most=MAX_VERSION)
    trace = Boolean(
        "Also lists each task as `executed`, `skipped` or, if undecided, `failed`.",
        load_default=False,
    )


@routes.route("PUT", "/rulesets", permission="deploy", scope="closed", body=RulesetBody)
@example(name="refund-review", rules=_RULES)
@replies(200, "The latest version.", {"name": "refund-review"})
def put_ruleset(body: dict[str, Any]) -> Saved:
    """Store the next version of a ruleset, unless the latest is equal to it.

    A refusal gives the position of each problem, such as `rules[1].tasks[0].id`.
    """
    return rulesets.put_ruleset(services().engine, actor=actor(), **body)


@routes.route(
    "GET",
    "/rulesets",
    permission="read",
    scope="shared",
    query=VersionsQuery,
    reply_name="RulesetPage",
)
@example(name="refund-review")
def list_rulesets(query: dict[str, Any]) -> PageOf[ListedVersion]:
    """List every version of every ruleset, without the rules."""
    page = take_page(query)
    return rulesets.list_rulesets(services().engine, page, **query)


@routes.route("GET", "/rulesets/<name>", permission="read", scope="shared", query=RulesetQuery)
@replies(200, "The ruleset.", {"name": "refund-review", "rules": _RULES})
@_no_such_ruleset
def get_ruleset(query: dict[str, Any], name: str) -> rulesets.Ruleset:
    """Read a ruleset as it was put."""
    return rulesets.get_ruleset(services().engine, name, **query)


@routes.route(
    "POST", "/rulesets/<name>/evaluate", permission="operate", scope="shared", body=EvaluateBody
)
@example(data={"amount_cents": 4200})
@_no_such_ruleset
def evaluate(body: dict[str, Any], name: str) -> rulesets.Evaluation:
    """Run a ruleset on a message, and store nothing. Numbers are 64-bit integers or doubles."""
    version, body["trace"] = body.pop("version"), bool(body["trace"])
    engine = services().engine
    return rulesets.evaluate(engine, name, body, version=version, offload=in_rules_thread)
