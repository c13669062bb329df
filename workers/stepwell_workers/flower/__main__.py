"""Starts Flower."""

import argparse
import asyncio
import ipaddress
import logging
import signal
import socket
import sys

from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets

from stepwell_engine.errors import SetupError
from stepwell_engine.settings import read_flower_login, read_flower_settings
from stepwell_workers.flower.dashboard import ASK_EVERY_S, Dashboard
from stepwell_workers.shared.logs import configure_logging
from stepwell_workers.shared.redis_check import check_redis

logger = logging.getLogger("stepwell.flower")


def main() -> int:
    parser = argparse.ArgumentParser(prog="stepwell flower")
    parser.add_argument("--host", required=True)
    parser.add_argument("--port", type=int, required=True)
    options = parser.parse_args()
    try:
        settings, login = read_flower_settings(), read_flower_login()
        sockets = _listen(options.host, options.port, has_login=login is not None)
        check_redis(settings.redis_url)
    except SetupError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    configure_logging(settings)
    # Its address is logged whatever the level.
    logger.setLevel(logging.INFO)
    logging.getLogger("tornado.access").setLevel(logging.ERROR)
    # It warns whenever no worker is running.
    logging.getLogger("flower.inspector").setLevel(logging.ERROR)
    # It would warn every second of an outage, which it also logs as an error.
    logging.getLogger("flower.events").setLevel(logging.ERROR)
    asyncio.run(_serve(sockets, host=options.host, redis_url=settings.redis_url, login=login))
    return 0


def _listen(host: str, port: int, *, has_login: bool) -> list[socket.socket]:
    try:
        found = socket.getaddrinfo(host or None, port, flags=socket.AI_PASSIVE)
        if not (has_login or all(ipaddress.ip_address(one[4][0]).is_loopback for one in found)):
            raise SetupError(
                f"Other machines could reach Flower on {host!r}, so it needs a login. "
                "Set STEPWELL_FLOWER_LOGIN to user:password, or leave out --host."
            )
        return bind_sockets(port, host)
    except (OSError, UnicodeError) as error:
        raise SetupError(
            f"Cannot listen on {host!r}, port {port} ({error}). Choose another --host or --port."
        ) from None


async def _serve(
    sockets: list[socket.socket], *, host: str, redis_url: str, login: str | None
) -> None:
    stopping = asyncio.Event()
    loop = asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, stopping.set)
    dashboard = Dashboard(redis_url, host=host, login=login)
    HTTPServer(dashboard, max_body_size=64 * 1024).add_sockets(sockets)
    dashboard.watch()

    address = f"[{host}]" if ":" in host else host
    url = f"http://{address}:{sockets[0].getsockname()[1]}"
    # By then the workers have been asked for events.
    loop.call_later(1.25 * ASK_EVERY_S, logger.info, "flower ready at %s", url)
    await stopping.wait()


if __name__ == "__main__":
    sys.exit(main())
