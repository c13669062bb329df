"""Quick answers while the database is down."""

import re

import gevent
from flask import Response, request

from stepwell_engine.engine import Database
from stepwell_engine.operations import hold

_PATIENCE_WHILE_DOWN_S = 0.5
# The health check has a time limit of its own, and the two documents need no database.
_UNGATED = re.compile(r"server\.(health|get_process_schema|get_openapi_document)")


def check_database(database: Database, *, within_s: float) -> hold.CopyState:
    """Raise `Unavailable` unless the database answers in time."""
    # The pool's own timeout does not cover a server that is connected but frozen.
    # With gevent's own exception, which is no `Exception`, the pool would lose a connection.
    with gevent.Timeout(within_s, database.why_no_connection()):
        return hold.read_state(database, timeout_s=within_s)


class OutageGate:
    """After a 503, requests try the database briefly instead of each waiting out the pool."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._down = False

    def before_request(self) -> None:
        if self._down and request.blueprint and not _UNGATED.match(request.endpoint or ""):
            check_database(self._database, within_s=_PATIENCE_WHILE_DOWN_S)
            self._down = False

    def after_request(self, response: Response) -> Response:
        if response.status_code == 503:
            self._down = True
        return response
