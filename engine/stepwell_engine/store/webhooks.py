"""Webhooks, and the last requests that each has had."""

from datetime import datetime
from typing import Any, NamedTuple

from psycopg.rows import dict_row

from stepwell_engine.store.database import Connection
from stepwell_engine.store.paging import Listing, Page, PageRequest, Text, read_page

KEPT_PER_OUTCOME = 20


class WebhookRow(NamedTuple):
    name: str
    document: str
    actor: str | None
    updated_at: datetime


class NewDelivery(NamedTuple):
    outcome: str
    reason: str | None = None
    event: str | None = None
    key: str | None = None
    instance_id: str | None = None


_COLUMNS = ", ".join(WebhookRow._fields)

_LISTING = Listing(
    name="webhooks",
    columns=_COLUMNS,
    large=("document",),
    source="stepwell.webhooks",
    sorts={"name": {"name": Text}},
    default_order="asc",
)

_PUT = f"""
    INSERT INTO stepwell.webhooks ({_COLUMNS}) VALUES (%s, %s, %s, stepwell.now())
    ON CONFLICT (name) DO UPDATE SET
        document = excluded.document, actor = excluded.actor, updated_at = excluded.updated_at
    RETURNING {_COLUMNS}
"""

_READ = f"SELECT {_COLUMNS}, stepwell.now() FROM stepwell.webhooks WHERE name = %s"

_LOCK = "SELECT document FROM stepwell.webhooks WHERE name = %s FOR NO KEY UPDATE"

_DELETE = "DELETE FROM stepwell.webhooks WHERE name = %s"

# The lock makes it do nothing, instead of failing, for a webhook that is being deleted.
_ADD_DELIVERY = f"""
    WITH pushed_out AS (
        DELETE FROM stepwell.webhook_deliveries
        WHERE webhook = %(webhook)s AND outcome = %(outcome)s AND id IN (
            SELECT id FROM stepwell.webhook_deliveries
            WHERE webhook = %(webhook)s AND outcome = %(outcome)s
            ORDER BY id DESC OFFSET {KEPT_PER_OUTCOME - 1} FOR UPDATE SKIP LOCKED)
    )
    INSERT INTO stepwell.webhook_deliveries
        (webhook, outcome, time, reason, event, key, instance_id)
    SELECT name, %(outcome)s, stepwell.now(), %(reason)s, %(event)s, %(key)s, %(instance_id)s
    FROM stepwell.webhooks WHERE name = %(webhook)s FOR KEY SHARE
"""

_COUNT_UNVERIFIED = """
    INSERT INTO stepwell.webhook_deliveries AS old (webhook, outcome, time, reason, count)
    SELECT name, 'unverified', stepwell.now(), %(reason)s, %(count)s
    FROM stepwell.webhooks WHERE name = %(webhook)s FOR KEY SHARE
    ON CONFLICT (webhook, reason) WHERE outcome = 'unverified'
    DO UPDATE SET count = old.count + excluded.count, time = excluded.time
"""

# Requests that arrive together can leave a few rows too many, until the next one deletes them.
_READ_DELIVERIES = f"""
    SELECT time, outcome, count, reason, event, key, instance_id::text FROM (
        SELECT *, row_number() OVER (PARTITION BY outcome ORDER BY time DESC, id DESC) AS place
        FROM stepwell.webhook_deliveries WHERE webhook = %s
    ) kept
    WHERE place <= {KEPT_PER_OUTCOME} ORDER BY time DESC, id DESC
"""


def put(connection: Connection, name: str, document: str, actor: str | None) -> WebhookRow:
    return WebhookRow(*connection.execute(_PUT, [name, document, actor]).fetchall()[0])


def read(connection: Connection, name: str) -> tuple[WebhookRow, datetime] | None:
    """Return the webhook and the database's time."""
    row = connection.execute(_READ, [name]).fetchone()
    return (WebhookRow(*row[:-1]), row[-1]) if row else None


def lock(connection: Connection, name: str) -> str | None:
    """Lock the webhook, and return its document."""
    row = connection.execute(_LOCK, [name]).fetchone()
    return row[0] if row else None


def list_by_name(connection: Connection, request: PageRequest) -> Page:
    return read_page(connection, _LISTING, request, conditions={}, values={})


def delete(connection: Connection, name: str) -> bool:
    return connection.execute(_DELETE, [name]).rowcount == 1


def add_delivery(connection: Connection, webhook: str, delivery: NewDelivery) -> None:
    """Record a verified request. It can push out only older ones with the same outcome."""
    connection.execute(_ADD_DELIVERY, {"webhook": webhook, **delivery._asdict()})


def count_unverified(connection: Connection, webhook: str, reason: str, count: int) -> None:
    connection.execute(_COUNT_UNVERIFIED, {"webhook": webhook, "reason": reason, "count": count})


def read_deliveries(connection: Connection, webhook: str) -> list[dict[str, Any]]:
    return connection.cursor(row_factory=dict_row).execute(_READ_DELIVERIES, [webhook]).fetchall()
