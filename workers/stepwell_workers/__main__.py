"""Starts a worker. gevent must patch the standard library before anything imports `ssl`."""

import os

# Tracking would cost more than a small step itself.
os.environ.setdefault("GEVENT_TRACK_GREENLET_TREE", "0")

from gevent import monkey

monkey.patch_all()

import argparse  # noqa: E402
import sys  # noqa: E402

from stepwell_engine.errors import SetupError  # noqa: E402
from stepwell_engine.preflight import check_database, check_redis  # noqa: E402
from stepwell_engine.rules import installed_functions  # noqa: E402
from stepwell_engine.settings import read_settings  # noqa: E402
from stepwell_workers.app import run_worker  # noqa: E402
from stepwell_workers.limits import allow_open_files  # noqa: E402
from stepwell_workers.logs import configure_logging  # noqa: E402


def main() -> int:
    parser = argparse.ArgumentParser(prog="stepwell worker")
    parser.add_argument("--concurrency", type=int, default=1000)
    options = parser.parse_args()
    try:
        settings = read_settings()
        installed_functions()
        check_database(settings.database_url)
        check_redis(settings.redis_url)
    except SetupError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    configure_logging(settings)
    # A socket for each call, and room for idle connections and the servers.
    allow_open_files(options.concurrency + 2048)
    return run_worker(settings, concurrency=options.concurrency)


if __name__ == "__main__":
    sys.exit(main())
