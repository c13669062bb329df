from typing import Any

from marshmallow import Schema, ValidationError, fields

from stepwell_api.fields import (
    MAX_VERSION,
    Boolean,
    Integer,
    OptionalInteger,
    QueryInteger,
    take_page,
)
from stepwell_api.routes.definitions import VersionsQuery
from stepwell_api.routing import Routes
from stepwell_api.services import services
from stepwell_engine.operations import rulesets
from stepwell_engine.operations.replies import Reply
from stepwell_schema.definition import RULESET_NAME
from stepwell_workers.shared.threads import in_rules_thread

routes = Routes("rulesets")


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
        required=True, validate=_ruleset_name, metadata={"pattern": f"^{RULESET_NAME.pattern}$"}
    )
    rules = fields.Raw(required=True, validate=_array, metadata={"type": "array"})
    error_context_path = fields.String(allow_none=True)
    error_context_limit = OptionalInteger(least=1, most=MAX_VERSION)


class RulesetQuery(Schema):
    version = QueryInteger(most=MAX_VERSION)


class EvaluateBody(Schema):
    payload = fields.Raw(allow_none=True)
    data = fields.Raw(allow_none=True, validate=_object, metadata={"type": "object"})
    metadata = fields.Raw(allow_none=True, validate=_object, metadata={"type": "object"})
    channel = fields.String(allow_none=True)
    bucket = OptionalInteger(least=0, most=99)
    version = Integer(most=MAX_VERSION)
    trace = Boolean()


@routes.route("PUT", "/rulesets", permission="deploy", body=RulesetBody)
def put_ruleset(body: dict[str, Any]) -> Reply:
    """Store the next version of a ruleset, unless the latest is equal to it."""
    return rulesets.put_ruleset(services().engine, **body)._asdict()


@routes.route("GET", "/rulesets", permission="read", query=VersionsQuery)
def list_rulesets(query: dict[str, Any]) -> Reply:
    """List every version of every ruleset."""
    page = take_page(query)
    return rulesets.list_rulesets(services().engine, page, **query)


@routes.route("GET", "/rulesets/<name>", permission="read", query=RulesetQuery)
def get_ruleset(query: dict[str, Any], name: str) -> Reply:
    """Read a ruleset as it was put."""
    return rulesets.get_ruleset(services().engine, name, **query)


@routes.route("POST", "/rulesets/<name>/evaluate", permission="operate", body=EvaluateBody)
def evaluate(body: dict[str, Any], name: str) -> Reply:
    """Run a ruleset on a message, and store nothing."""
    version = body.pop("version")
    engine = services().engine
    return rulesets.evaluate(engine, name, body, version=version, offload=in_rules_thread)
