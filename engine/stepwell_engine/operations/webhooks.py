"""Put, read and delete webhooks. `webhook_deliveries` takes their requests."""

from datetime import datetime
from typing import Annotated, Any, Literal

from stepwell_engine.engine import Engine
from stepwell_engine.errors import Invalid, NotFound, refusal
from stepwell_engine.pages import PageOf, PageRequest
from stepwell_engine.records import Count, Id, Object, Record, Time, about
from stepwell_engine.store import webhooks
from stepwell_engine.store.database import Connection
from stepwell_engine.store.webhooks import KEPT_PER_OUTCOME as KEPT_PER_OUTCOME
from stepwell_engine.store.webhooks import WebhookRow
from stepwell_schema.problems import Problems
from stepwell_schema.schedule import MAX_SHORT_NAME_LENGTH, SHORT_NAME
from stepwell_schema.time import time_text
from stepwell_schema.values import Json, dumps, loads
from stepwell_schema.webhook import MASKED, StartsInstance, Webhook, read_webhook

EXAMPLE_VERIFY = {"scheme": "token", "header": "X-Shop-Token"}
EXAMPLE_EVENT = {"name": "refund.settled", "key": "$: body.order", "id": "$: body.id"}


class StoredWebhook(Record, kw_only=True):
    """The webhook as it was put. It can be put again as it is."""

    kind: Literal["webhook"]
    name: Annotated[str, about(example="shop")]
    verify: Annotated[Object, about("Its `secret` reads `***`.", EXAMPLE_VERIFY)]
    when: Any = None
    event: Annotated[Object | None, about(example=EXAMPLE_EVENT)] = None
    start: Object | None = None
    updated_at: Time
    actor: Annotated[str | None, about("Who put it.")] = None


class Delivery(Record, kw_only=True):
    """What came of a request. All `unverified` ones with the same reason are one item."""

    time: Time
    outcome: Literal[
        "delivered", "buffered", "started", "replayed", "ignored", "refused", "unverified"
    ]
    count: Annotated[Count, about("How many requests it stands for. `time` is the last one's.")]
    reason: Annotated[str | None, about("Why it was `refused` or `unverified`.")] = None
    event: Annotated[str | None, about("The event's name.")] = None
    key: Annotated[str | None, about("The event's key, or the start's idempotency key.")] = None
    instance_id: Id | None = None


class Deliveries(Record):
    """The last 20 requests with each outcome, newest first."""

    items: list[Delivery]


def put_webhook(engine: Engine, document: Json, *, actor: str | None = None) -> StoredWebhook:
    webhook = compile_webhook(document)
    if isinstance(webhook.effect, StartsInstance):
        engine.catalog.choose(webhook.effect.process, channel=webhook.effect.channel)

    def write(connection: Connection) -> WebhookRow:
        whole = document
        if webhook.verification.secret == MASKED:
            whole = _with_stored_secret(document, webhooks.lock(connection, webhook.name))
        return webhooks.put(connection, webhook.name, dumps(whole), actor)

    return _stored(engine.database.transaction(write))


def get_webhook(engine: Engine, name: str) -> StoredWebhook:
    return _stored(read_row(engine, name)[0])


def list_webhooks(engine: Engine, request: PageRequest) -> PageOf[StoredWebhook]:
    with engine.database.connection() as connection:
        page = webhooks.list_by_name(connection, request)
    return page.of(lambda row: _stored(WebhookRow(*(row[key] for key in WebhookRow._fields))))


def delete_webhook(engine: Engine, name: str) -> None:
    with engine.database.connection() as connection:
        if not (SHORT_NAME.fullmatch(name) and webhooks.delete(connection, name)):
            raise _no_webhook(name)


def list_deliveries(engine: Engine, name: str) -> Deliveries:
    read_row(engine, name)
    with engine.database.connection() as connection:
        rows = webhooks.read_deliveries(connection, name)
    return Deliveries([Delivery(time=time_text(row.pop("time")), **row) for row in rows])


def read_row(engine: Engine, name: str) -> tuple[WebhookRow, datetime]:
    """Return the stored webhook and the database's time, or raise `NotFound`."""
    if SHORT_NAME.fullmatch(name):
        with engine.database.connection() as connection:
            if found := webhooks.read(connection, name):
                return found
    raise _no_webhook(name)


def compile_webhook(document: Json) -> Webhook:
    problems = Problems()
    if (webhook := read_webhook(document, problems)) is None:
        raise refusal("webhook", problems.found)
    return webhook


def _with_stored_secret(document: Any, stored: str | None) -> Json:
    secret = loads(stored)["verify"].get("secret") if stored else None
    if not secret:
        raise Invalid(
            f"webhook: verify.secret: is {dumps(MASKED)}, as in a reply, and no secret is stored "
            "under this name; give its real value"
        )
    whole: Json = document | {"verify": document["verify"] | {"secret": secret}}
    # The secret may not suit a new scheme.
    compile_webhook(whole)
    return whole


def _stored(row: WebhookRow) -> StoredWebhook:
    document = loads(row.document)
    verify = document["verify"]
    return StoredWebhook(
        kind="webhook",
        name=row.name,
        verify=verify | {"secret": MASKED} if verify.get("secret") else verify,
        when=document.get("when"),
        event=document.get("event"),
        start=document.get("start"),
        updated_at=time_text(row.updated_at),
        actor=row.actor,
    )


def _no_webhook(name: str) -> NotFound:
    return NotFound(f"there is no webhook {dumps(name[: MAX_SHORT_NAME_LENGTH + 1])}")
