"""Take a webhook's request: verify it, post its event or make its start, and record the outcome."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache, partial
from typing import Annotated, Literal

from stepwell_engine.engine import Engine
from stepwell_engine.errors import Conflict, Invalid, NotFound, Unauthenticated, Unavailable
from stepwell_engine.ids import new_id
from stepwell_engine.operations.events import post_event
from stepwell_engine.operations.start import BadConfig, StartRequest, start_or_replay
from stepwell_engine.operations.webhooks import compile_webhook, read_row
from stepwell_engine.records import Id, Record, about
from stepwell_engine.store import webhooks
from stepwell_engine.store.webhooks import NewDelivery
from stepwell_schema.config import global_names
from stepwell_schema.values import loads
from stepwell_schema.webhook import Webhook
from stepwell_schema.webhook_requests import (
    EventToPost,
    HookRequest,
    InstanceToStart,
    UnusableRequest,
    interpret,
)
from stepwell_schema.webhook_signatures import BadSecret, BadSignature, Verification, verify

_MAX_REASON_LENGTH = 500


class HookReceipt(Record):
    """The event or the start is committed, or the request was ignored."""

    ignored: Annotated[Literal[True] | None, about("The webhook's `when` was false.")] = None
    delivered: Annotated[bool | None, about("The event answered a wait.")] = None
    buffered: Annotated[bool | None, about("The event is kept for a wait.", True)] = None
    instance_id: Annotated[Id | None, about("The instance that it answered or started.")] = None
    replayed: Annotated[Literal[True] | None, about("It had been taken before.")] = None


class HookReceiver:
    """Takes the requests of all webhooks for one server.

    Anybody can send requests that fail verification, so those are only counted in memory, by
    webhook and reason. The server calls `save_unverified` every so often.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._unverified: Counter[tuple[str, str]] = Counter()

    def receive(self, name: str, request: HookRequest) -> HookReceipt:
        row, now = read_row(self._engine, name)
        webhook = _compiled(row.document)
        self._verify(webhook, request, now.timestamp())
        try:
            receipt, delivery = _carry_out(self._engine, webhook, request)
        except (Invalid, Conflict, NotFound) as refusal:
            self._record(name, NewDelivery("refused", str(refusal)[:_MAX_REASON_LENGTH]))
            if isinstance(refusal, (NotFound, BadConfig)):
                # The fault is on this side, so the sender should try again.
                raise Unavailable("the webhook's process cannot start; try again later") from None
            raise
        self._record(name, delivery)
        return receipt

    def save_unverified(self) -> None:
        for (name, reason), count in list(self._unverified.items()):
            with self._engine.database.connection() as connection:
                webhooks.count_unverified(connection, name, reason, count)
            self._unverified -= Counter({(name, reason): count})

    def _verify(self, webhook: Webhook, request: HookRequest, now_s: float) -> None:
        """The reason for a refusal goes to the operator, and not to the caller."""
        how = webhook.verification
        try:
            secret = _secret(how, self._engine.environ)
            verify(how, secret, request.headers, request.body, now_s=now_s)
        except BadSecret as fault:
            variable = global_names(how.secret_config)[0]
            self._unverified[webhook.name, f"the API's variable {variable} {fault}"] += 1
            raise Unavailable("this webhook is not set up yet; try again later") from None
        except BadSignature as fault:
            self._unverified[webhook.name, str(fault)] += 1
            raise Unauthenticated("the signature is missing, wrong or out of date") from None

    def _record(self, name: str, delivery: NewDelivery) -> None:
        # The reply matters more: what the request asked for is committed already.
        with suppress(Unavailable), self._engine.database.connection() as connection:
            webhooks.add_delivery(connection, name, delivery)


@lru_cache(maxsize=256)
def _compiled(document: str) -> Webhook:
    return compile_webhook(loads(document))


def _secret(how: Verification, environ: Mapping[str, str]) -> str:
    if not how.secret_config:
        return how.secret
    for name in global_names(how.secret_config):
        if secret := environ.get(name):
            return secret
    raise BadSecret("is not set")


def _carry_out(
    engine: Engine, webhook: Webhook, request: HookRequest
) -> tuple[HookReceipt, NewDelivery]:
    try:
        asked = engine.offload(partial(interpret, webhook, request))
    except UnusableRequest as fault:
        raise Invalid(str(fault)) from None
    actor = f"webhook:{webhook.name}"
    if isinstance(asked, EventToPost):
        return _post(engine, asked, actor)
    if isinstance(asked, InstanceToStart):
        return _start(engine, asked, actor)
    return HookReceipt(ignored=True), NewDelivery("ignored")


def _post(engine: Engine, event: EventToPost, actor: str) -> tuple[HookReceipt, NewDelivery]:
    posted = post_event(
        engine,
        event.name,
        event.key,
        data=event.data,
        id=event.id,
        ttl_ms=event.ttl_ms,
        actor=actor,
    )
    outcome = "replayed" if posted.replayed else "delivered" if posted.delivered else "buffered"
    receipt = HookReceipt(
        delivered=posted.delivered,
        buffered=posted.buffered,
        instance_id=posted.instance_id,
        replayed=posted.replayed,
    )
    return receipt, NewDelivery(
        outcome, event=event.name, key=event.key, instance_id=posted.instance_id
    )


def _start(engine: Engine, start: InstanceToStart, actor: str) -> tuple[HookReceipt, NewDelivery]:
    request = StartRequest(
        process=start.process,
        channel=start.channel,
        input=start.input,
        labels=start.labels or None,
        priority=start.priority,
        idempotency_key=start.idempotency_key,
        actor=actor,
    )
    started = start_or_replay(engine, request, instance_id=new_id())
    outcome = "replayed" if started.replayed else "started"
    return (
        HookReceipt(instance_id=started.id, replayed=started.replayed),
        NewDelivery(outcome, key=start.idempotency_key, instance_id=started.id),
    )
