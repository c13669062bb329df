"""Starts a worker. gevent must patch the standard library before anything imports `ssl`."""

from stepwell_workers.shared.patching import patch_standard_library

patch_standard_library()

import argparse  # noqa: E402
import sys  # noqa: E402

from stepwell_client.proxies import check_proxies  # noqa: E402
from stepwell_engine.errors import SetupError  # noqa: E402
from stepwell_engine.preflight import check_database, read_installation  # noqa: E402
from stepwell_engine.rules import installed_functions  # noqa: E402
from stepwell_engine.settings import read_settings  # noqa: E402
from stepwell_schema.definition import DEFAULT_POOL, pool_name_fault  # noqa: E402
from stepwell_workers.duties.health_server import listen  # noqa: E402
from stepwell_workers.shared.limits import allow_open_files  # noqa: E402
from stepwell_workers.shared.logs import configure_logging  # noqa: E402
from stepwell_workers.shared.redis_check import check_redis  # noqa: E402
from stepwell_workers.shared.tracing import span_exporter  # noqa: E402
from stepwell_workers.worker import run_worker  # noqa: E402


def main() -> int:
    parser = argparse.ArgumentParser(prog="stepwell worker")
    parser.add_argument("--concurrency", type=int, default=1000)
    parser.add_argument("--pool", action="append", default=[])
    parser.add_argument("--all-pools", action="store_true")
    parser.add_argument("--health-host", default="127.0.0.1")
    parser.add_argument("--health-port", type=int)
    options = parser.parse_args()
    try:
        pools = _pools(options.pool)
        settings = read_settings()
        check_proxies()
        installed_functions()
        check_database(settings.database_url)
        installation = read_installation(settings.database_url)
        check_redis(settings.redis_url)
        listener = listen(options.health_host, options.health_port) if options.health_port else None
    except SetupError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    configure_logging(settings)
    # A socket for each call, and room for idle connections and the servers.
    allow_open_files(options.concurrency + 2048)
    with span_exporter("stepwell-worker") as exporter:
        return run_worker(
            settings,
            installation=installation,
            concurrency=options.concurrency,
            pools=pools,
            all_pools=options.all_pools,
            health_listener=listener,
            exporter=exporter,
        )


def _pools(names: list[str]) -> list[str]:
    for name in names:
        if fault := pool_name_fault(name):
            raise SetupError(f"{fault}. Give --pool once for each pool.")
    return sorted(set(names)) or [DEFAULT_POOL]


if __name__ == "__main__":
    sys.exit(main())
