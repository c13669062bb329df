from typing import Any

from flask import request

from stepwell_api.authentication import actor
from stepwell_api.bodies import read_body
from stepwell_api.fields import PageQuery, sorts, take_page
from stepwell_api.openapi.operation import example, parameter, replies
from stepwell_api.routes.definitions import no_such_process
from stepwell_api.routing import Routes, read_json
from stepwell_api.services import services
from stepwell_engine.errors import Invalid
from stepwell_engine.operations import webhooks
from stepwell_engine.operations.webhook_deliveries import HookReceipt
from stepwell_engine.pages import PageOf
from stepwell_engine.records import Object
from stepwell_schema.schedule import SHORT_NAME
from stepwell_schema.webhook_requests import HookRequest
from stepwell_schema.webhook_signatures import SCHEMES

MAX_HOOK_BYTES = 1024 * 1024
HOOK_ENDPOINT = "webhooks.receive_webhook"

routes = Routes(
    "webhooks",
    "A webhook turns a third party's signed request into an event or a start.",
    parameter("path", "name", "The webhook's name.", "shop"),
)
_no_such_webhook = replies(404, "No such webhook.", 'there is no webhook "bank"')

_EXAMPLE_TOKEN = "choose-a-long-random-text"


def _object(about: str, *required: str, **properties: Object) -> Object:
    closed = {"type": "object", "additionalProperties": False, "description": about}
    return closed | {"properties": properties, "required": [*required]}


def _text(about: str, **keywords: object) -> Object:
    return {"type": "string", "description": about, **keywords}


_DOCUMENT = _object(
    "It has one of `event` and `start`, whose templates read `body`, `headers` and `query`.",
    "name",
    "verify",
    kind=_text("As in a file.", enum=["webhook"]),
    name=_text("It receives at `/api/hooks/NAME`.", pattern=f"^{SHORT_NAME.pattern}$"),
    verify=_object(
        "How requests are signed. It has one of `secret_config` and `secret`.",
        "scheme",
        scheme=_text("The sender's way of signing.", enum=[*SCHEMES]),
        secret_config=_text("The name of a global config variable that holds the secret."),
        secret=_text("The secret itself. `***` keeps the one that is stored."),
        header=_text("For `hmac_sha256` and `token`: the header to check."),
        prefix=_text("For `hmac_sha256`: what comes before the digest, such as `sha256=`."),
        encoding=_text("For `hmac_sha256`. The default is `hex`.", enum=["hex", "base64"]),
    ),
    when=_text("An expression. A request for which it is false is ignored."),
    event=_object(
        "The event to post.",
        "name",
        "key",
        name=_text("A template."),
        key=_text("A template."),
        id=_text("A template that gives the sender's id, so that a repeat changes nothing."),
        data={"description": "A template for the waiting task's result."},
        ttl_ms={"type": "integer", "description": "How long it is kept if nothing waits for it."},
    ),
    start=_object(
        "The instance to start.",
        "process",
        process=_text("The process."),
        channel=_text("Gives the version at each request. The default is `latest`."),
        input={"description": "A template."},
        idempotency_key=_text("A template. A repeat with the same key starts nothing."),
        priority=_text("`high`, `normal` or `low`. The default is the definition's."),
        labels={
            "type": "object",
            "description": "A template for each label.",
            "additionalProperties": {"type": "string"},
        },
    ),
    updated_at=_text("Ignored, so that a reply can be put again."),
    actor=_text("Ignored likewise."),
)


class WebhooksQuery(PageQuery):
    sort = sorts("name")


@routes.route(
    "PUT", "/webhooks", permission="deploy", scope="closed", body=_DOCUMENT, reply_name="Webhook"
)
@example(
    name="shop",
    verify=webhooks.EXAMPLE_VERIFY | {"secret": _EXAMPLE_TOKEN},
    event=webhooks.EXAMPLE_EVENT,
)
@no_such_process
def put_webhook() -> webhooks.StoredWebhook:
    """Create a webhook, or replace the one of that name."""
    if not isinstance(document := read_json(), dict):
        raise Invalid("the body must be a JSON object")
    return webhooks.put_webhook(services().engine, document, actor=actor())


@routes.route(
    "GET",
    "/webhooks",
    permission="read",
    scope="closed",
    query=WebhooksQuery,
    reply_name="WebhookPage",
)
def list_webhooks(query: dict[str, Any]) -> PageOf[webhooks.StoredWebhook]:
    """List the webhooks by name."""
    return webhooks.list_webhooks(services().engine, take_page(query))


@routes.route("GET", "/webhooks/<name>", permission="read", scope="closed", reply_name="Webhook")
@_no_such_webhook
def get_webhook(name: str) -> webhooks.StoredWebhook:
    """Read a webhook."""
    return webhooks.get_webhook(services().engine, name)


@routes.route(
    "GET",
    "/webhooks/<name>/deliveries",
    permission="read",
    scope="closed",
    reply_name="WebhookDeliveries",
)
@_no_such_webhook
def list_webhook_deliveries(name: str) -> webhooks.Deliveries:
    """List what came of a webhook's last requests, without their bodies."""
    return webhooks.list_deliveries(services().engine, name)


@routes.route("DELETE", "/webhooks/<name>", permission="deploy", scope="closed", confirms="deleted")
@_no_such_webhook
def delete_webhook(name: str) -> None:
    """Delete a webhook and its list of deliveries. Its events and instances stay."""
    webhooks.delete_webhook(services().engine, name)


@routes.route(
    "POST",
    "/hooks/<name>",
    permission="public",
    body={"description": "The sender's own JSON, or a form."},
    headers=[parameter("header", "X-Shop-Token", "Or what the scheme reads.", _EXAMPLE_TOKEN)],
    any_query=True,
)
@example(id="evt-7", order="A-1042")
@replies(401, "It fails verification.", "the signature is missing, wrong or out of date")
@_no_such_webhook
@replies(
    409, "Its key is taken, or too many events are unread.", "give each start a key of its own"
)
@replies(413, "The body is too large.", "the body is over the limit of 1 MiB")
@replies(503, "Postgres, the secret or the process is missing.", "the database cannot be reached")
def receive_webhook(name: str) -> HookReceipt:
    """Take a third party's request. It needs a signature, and no token."""
    # WSGI gives a header's bytes as Latin-1.
    headers = {key.lower(): text.encode("latin-1") for key, text in request.headers.items()}
    sent = HookRequest(headers, request.query_string, read_body(MAX_HOOK_BYTES))
    return services().hooks.receive(name, sent)
