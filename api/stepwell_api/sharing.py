"""What the requests of the API and the console share: connections, and memory for their bodies."""

from collections.abc import Callable, Hashable
from contextlib import ExitStack
from contextvars import copy_context
from functools import partial
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from flask import Flask, g, request

from stepwell_api import bodies
from stepwell_engine.engine import Share
from stepwell_workers.shared.batcher import Batcher

T = TypeVar("T")

_CLAIM = "external-tasks.claim"
_HEALTH = "server.health"


class Sharing:
    """Keeps connections free for starts, answers and commands, however many read or claim."""

    def __init__(self, connections: int) -> None:
        self._reads = Share("reads", connections // 2)
        # A claim passes over the tasks that a command has locked, and they may be very many.
        self._claims = Share("claims", (connections - 1) // 2)
        self._budgets = bodies.BodyBudgets()

    def apply_to(self, app: Flask) -> None:
        app.extensions[bodies.EXTENSION] = self._budgets
        app.before_request(self._enter_share)
        app.teardown_request(_leave_share)
        app.teardown_request(bodies.release_body)

    def _enter_share(self) -> None:
        endpoint = request.endpoint or ""
        is_read = request.method in ("GET", "HEAD") and not endpoint.startswith(_HEALTH)
        if is_read or endpoint == _CLAIM:
            g.share = ExitStack()
            g.share.enter_context((self._reads if is_read else self._claims).applied())


def _leave_share(_error: BaseException | None) -> None:
    if share := g.pop("share", None):
        share.close()


class JoinedReads:
    """Answers equal reads that come together from one look, which begins after all of them came."""

    def __init__(self) -> None:
        self._under_way: WeakValueDictionary[Hashable, Batcher[Callable[[], Any], Any]]
        self._under_way = WeakValueDictionary()

    def read(self, key: Hashable, look: Callable[[], T]) -> T:
        batcher = self._under_way.setdefault(key, Batcher(lambda looks: [looks[0]()] * len(looks)))
        # The context carries the share of connections into the batcher's greenlet.
        answer: T = batcher.submit(partial(copy_context().run, look))
        return answer
