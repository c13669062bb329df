"""Fails when an upgrade moves a private part of Celery or kombu that Stepwell relies on.

An override or an assignment whose original has gone would otherwise do nothing, in silence.
"""

import re
from pathlib import Path
from pkgutil import resolve_name

import pytest

import stepwell_workers
from stepwell_workers.celery.private import connections
from stepwell_workers.celery.private.consumer import consumer_class
from stepwell_workers.celery.private.events import BufferedDispatcher
from stepwell_workers.celery.private.pool import GreenletPool
from stepwell_workers.celery.private.transport import Channel, Transport

CONSUMER = consumer_class(
    on_connected=print, on_progress=print, on_closing=print, put_back_if_busy=bool
)
ADDED = {
    CONSUMER: {"_in_outage", "_until_outage", "_note_outage", "_on_refused"},
    BufferedDispatcher: {"_flush_soon"},
    Channel: {"room", "wait_for_room", "read_backlog", "_read_batch", "is_stopping", "on_unheard"},
    GreenletPool: {"free_slots", "wait_for_slot", "_add_greenlet", "_serve", "_run"},
    Transport: set(),
    connections.Channel: set(),
    connections.Transport: {"_pinged_at"},
}


@pytest.mark.parametrize("subclass", ADDED)
def test_every_override_has_an_original(subclass):
    names = {name for name in vars(subclass) if not name.startswith("__")}
    assert {name for name in names if not hasattr(subclass.__base__, name)} == ADDED[subclass]


@pytest.mark.parametrize(
    "name",
    [
        "celery.app.events:Events.dispatcher_cls",
        "celery.apps.worker:safe_say",
        "celery.concurrency.gevent:TaskPool._make_killable_target",
        "celery.worker.control:conf",
        "celery.worker.control:report",
        "celery.worker.control:revoke",
        "celery.worker.control:stats",
        "celery.worker.control:terminate",
        "celery.worker.request:Request.execute_using_pool",
        "celery.worker.state:active_requests",
        "celery.worker.state:reserved_requests",
        "celery.worker.state:scheduled_requests",
        "celery.worker.state:task_ready",
        "celery.worker.worker:SHUTDOWN_SOCKET_TIMEOUT",
        "kombu.serialization:registry._decoders",
        "kombu.transport:_transport_cache",
        "kombu.transport.redis:Channel._connparams",
        "kombu.transport.redis:Channel._get_publish_topics",
        "kombu.transport.redis:MultiChannelPoller.maybe_check_subclient_health",
    ],
)
def test_a_private_part_is_where_it_was(name):
    resolve_name(name)


def test_the_other_modules_import_only_celery_s_public_parts():
    root = Path(stepwell_workers.__file__).parent
    imported = {
        name
        for path in root.rglob("*.py")
        if path.parent.name != "private"
        for name in re.findall(r"(?m)^(?:from|import) ((?:celery|kombu)\S*)", path.read_text())
    }
    assert imported == {"celery", "celery.exceptions"}
