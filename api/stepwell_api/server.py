"""The API as a process: gunicorn, with one gevent worker."""

import argparse
import gc
import logging
import os
import socket
import sys
from contextlib import ExitStack
from functools import partial

from flask import Flask
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger

from stepwell_api.app import create_app
from stepwell_api.authentication import needs_tokens
from stepwell_api.cross_site import is_loopback
from stepwell_api.errors import without_tokens
from stepwell_api.gunicorn_worker import ApiWorker
from stepwell_api.services import EXTENSION
from stepwell_api.waiters import Waiters
from stepwell_engine.catalog import Catalog
from stepwell_engine.engine import Database, Engine
from stepwell_engine.errors import SetupError
from stepwell_engine.operations.tokens import store_seed_tokens
from stepwell_engine.operations.waiting import topics_to_rouse
from stepwell_engine.preflight import check_database, read_installation
from stepwell_engine.rules import installed_functions
from stepwell_engine.settings import Settings, read_seed_tokens, read_settings
from stepwell_workers.shared.background import Background, Duty, saving_counts
from stepwell_workers.shared.broker import Broker
from stepwell_workers.shared.hold_watcher import HoldWatcher
from stepwell_workers.shared.limits import allow_open_files
from stepwell_workers.shared.logs import configure_logging
from stepwell_workers.shared.publisher import Publisher
from stepwell_workers.shared.redis_check import RedisUnreachable, check_redis
from stepwell_workers.shared.rule_functions import hosted_functions
from stepwell_workers.shared.threads import in_native_thread

logger = logging.getLogger("stepwell.api")

MAX_CONNECTIONS = 10_000
_FILES_KEPT_BACK = 64


def main() -> None:
    parser = argparse.ArgumentParser(prog="stepwell api", description="Serve the HTTP API.")
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=8448)
    options = parser.parse_args()
    try:
        settings = read_settings()
        seeds = read_seed_tokens()
        installed_functions()
        check_database(settings.database_url)
        installation = read_installation(settings.database_url)
        redis_outage = _redis_outage(settings.redis_url)
        listener = _listen(options.host, options.port)
        has_tokens = store_seed_tokens(settings.database_url, seeds)
    except SetupError as error:
        sys.exit(f"Error: {error}")
    configure_logging(settings)
    if redis_outage:
        logger.warning("starting without Redis, so work will be late. %s", redis_outage)
    _Server(
        settings, options.host, listener, installation=installation, has_tokens=has_tokens
    ).run()


def _redis_outage(url: str) -> RedisUnreachable | None:
    """Return the error if Redis is down. The API starts all the same, since it can do without."""
    try:
        check_redis(url)
    except RedisUnreachable as outage:
        return outage
    return None


def _listen(host: str, port: int) -> socket.socket:
    """Open the port. Gunicorn would retry a busy one for five seconds, and log each try."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError, TypeError) as error:
        reason = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise SetupError(
            f"Cannot listen on {host} port {port}: {reason}. Choose another with --host or --port."
        ) from None


def _room_for_connections(settings: Settings) -> int:
    """Return how many connections the limit on open files leaves room for."""
    kept_back = _FILES_KEPT_BACK + settings.database_connections
    return max(allow_open_files(MAX_CONNECTIONS + kept_back) - kept_back, 2)


class _GunicornLog(Logger):  # type: ignore[misc]
    def setup(self, cfg: object) -> None:
        """Send Gunicorn's log lines to the server's own handler."""
        super().setup(cfg)
        self.error_log.handlers.clear()
        self.error_log.propagate = True
        self.error_log.addFilter(_mask_tokens)


def _mask_tokens(record: logging.LogRecord) -> bool:
    """Gunicorn names the address of a request that failed, which may be a task's link."""
    record.msg, record.args = without_tokens(record.getMessage()), None
    return True


class _Server(BaseApplication):  # type: ignore[misc]
    def __init__(
        self,
        settings: Settings,
        host: str,
        listener: socket.socket,
        *,
        installation: str,
        has_tokens: bool,
    ) -> None:
        self._settings = settings
        self._installation = installation
        self._connections = _room_for_connections(settings)
        address, port = listener.getsockname()[:2]
        self._url = f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
        self._loopback_names = {"localhost", host.lower()} if is_loopback(address) else None
        self._auth = needs_tokens(settings.auth, on_loopback=is_loopback(address))
        self._has_tokens = has_tokens
        self._descriptor = listener.detach()
        self._cleanups = ExitStack()
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": f"fd://{self._descriptor}",
            "workers": 1,
            "worker_class": ApiWorker,
            "worker_connections": self._connections,
            # Longer than the idle limit of common load balancers, so that they hang up first.
            "keepalive": 75,
            "graceful_timeout": 10,
            # Room for a name and a channel of 255 characters each, percent-encoded.
            "limit_request_line": 8190,
            "forwarder_headers": "",
            "control_socket_disable": True,
            "loglevel": "warning",
            "logger_class": _GunicornLog,
            "worker_exit": lambda arbiter, worker: self._cleanups.close(),
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        """Gunicorn calls this in the worker, after the fork."""
        settings = self._settings
        database = Database(settings.database_url, max_connections=settings.database_connections)
        broker = Broker(settings.redis_url, self._installation)
        publisher = Publisher(broker)
        self._cleanups.callback(database.close)
        self._cleanups.callback(publisher.close)
        catalog = Catalog(
            database,
            offload=in_native_thread,
            rule_limits=settings.rule_limits,
            rule_functions=hosted_functions(),
        )
        engine = Engine(
            database,
            catalog,
            publisher,
            os.environ,
            offload=in_native_thread,
            log_body_bytes=settings.log_body_bytes,
        )
        hold = HoldWatcher(engine, broker)
        self._cleanups.callback(Background(hold.duty, saving_counts(engine)).close)
        waiters = Waiters(
            broker,
            poll=partial(topics_to_rouse, engine),
            capacity=self._connections // 2,
        )
        logger.info("the API is listening on %s", self._url)
        if self._auth and not self._has_tokens:
            logger.warning(
                "authentication is on and there is no usable token: run `stepwell token create "
                "--perms admin` with this server's STEPWELL_DATABASE_URL, or restart it with "
                "STEPWELL_SEED_TOKENS_FILE"
            )
        if not self._auth and self._loopback_names is None:
            logger.warning("authentication is off: whoever can reach this port can do anything")
        # What is loaded by now stays, so no collection need look at it again.
        gc.freeze()
        app = create_app(
            engine,
            waiters,
            broker=broker,
            auth=self._auth,
            loopback_names=self._loopback_names,
            allow_proxies=settings.auth is False,
            public_url=settings.public_url,
        )
        save = app.extensions[EXTENSION].hooks.save_unverified
        counting = Duty("saving the webhooks' refusals", save, period_s=1, run_at_stop=True)
        self._cleanups.callback(Background(counting, app.extensions[EXTENSION].watcher.duty).close)
        return app
