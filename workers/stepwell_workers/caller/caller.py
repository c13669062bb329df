"""The entry point of the package, and the state that a worker's calls share."""

from collections.abc import Callable

from gevent import monkey

from stepwell_engine.egress import EgressPolicy
from stepwell_engine.machine.http import NoResponse, Request, Response
from stepwell_workers.caller.attempt import Attempt
from stepwell_workers.caller.connector import Connector
from stepwell_workers.caller.idle import IdleConnections
from stepwell_workers.caller.resolver import Lookup, system_lookup
from stepwell_workers.caller.tokens import TokenCache, refuse_large_response


class Caller:
    """Makes HTTP calls. All greenlets of the thread that created it may share it."""

    def __init__(self, egress: EgressPolicy, *, lookup: Lookup = system_lookup) -> None:
        if not (monkey.is_module_patched("socket") and monkey.is_module_patched("ssl")):
            raise RuntimeError("calls would have no deadline: run gevent.monkey.patch_all() first")
        self._connector = Connector(lookup, egress)
        self._idle = IdleConnections()
        self._tokens = TokenCache(self._send_token_request)

    def call(
        self, request: Request, *, may_send: Callable[[], bool], make_room: Callable[[int], None]
    ) -> Response | NoResponse:
        """Make one attempt. Raises only `NotSent`.

        `may_send` is asked just before each request's first byte. `make_room` is given the most
        bytes that the body can take. It may wait, and the timeout does not run meanwhile.
        """
        shared = self._connector, self._idle, self._tokens
        return Attempt(request, may_send, make_room, *shared).run()

    def close(self) -> None:
        """Close idle connections. Calls in flight finish, and then close their own."""
        self._idle.close()
        self._connector.close()

    def _send_token_request(self, request: Request) -> Response | NoResponse:
        # It serves many steps and has no effect, so no one step's lease is checked.
        shared = self._connector, self._idle, self._tokens
        attempt = Attempt(request, lambda: True, refuse_large_response, *shared, names_host=False)
        return attempt.run()
