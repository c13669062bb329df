"""Redis servers of a test's own, on loopback: a single one, or a pair that Sentinels watch."""

import redis

from stepwell.local.ports import HOST, reserve_port
from stepwell.local.processes import Process
from stepwell.local.programs import find_redis
from tests.support.waiting import wait_until

MASTER_NAME = "steps"


class RedisServer(Process):
    """It has started, but may not be ready. It keeps its settings over a restart, and no data."""

    def __init__(self, supervisor, *settings, password=None, sentinel=False):
        self.port = reserve_port()
        self.url = f"redis://{HOST}:{self.port}/0"
        self.client = redis.Redis(HOST, self.port, password=password, retry=None, socket_timeout=5)
        folder = supervisor.private_directory()
        lines = [f"port {self.port}", f"bind {HOST}", *settings]
        lines += [f'requirepass "{password}"'] if password else []
        lines += [] if sentinel else ['save ""', "repl-diskless-sync-delay 0"]
        self.settings = folder / "redis.conf"
        self.settings.write_text("\n".join(lines) + "\n")
        command = [find_redis(), self.settings, *(["--sentinel"] if sentinel else [])]
        ready_text = "+monitor" if sentinel else "ready to accept"
        super().__init__(supervisor, "Redis", command, ready_text=ready_text, cwd=folder)


def ready_redis(supervisor, *settings, **options):
    server = RedisServer(supervisor, *settings, **options)
    server.wait_until_ready()
    return server


class WatchedRedis:
    """A master, its replica and a Sentinel, all ready. A Sentinel before it in `url` is down."""

    def __init__(self, supervisor, *, password=None, down_after_ms=500):
        login = [f'masterauth "{password}"'] if password else []
        first = ready_redis(supervisor, *login, password=password)
        second = ready_redis(
            supervisor, *login, f"replicaof {HOST} {first.port}", password=password
        )
        self.servers = [first, second]
        # The Sentinel asks the master for its replicas at once, and then only every ten seconds.
        wait_until(lambda: first.client.info("replication")["connected_slaves"])
        self.sentinel = ready_redis(
            supervisor,
            f"sentinel monitor {MASTER_NAME} {HOST} {first.port} 1",
            f"sentinel down-after-milliseconds {MASTER_NAME} {down_after_ms}",
            f"sentinel failover-timeout {MASTER_NAME} 2000",
            *([f'sentinel auth-pass {MASTER_NAME} "{password}"'] if password else []),
            password=password,
            sentinel=True,
        )
        hosts = f"{HOST}:{reserve_port()},{HOST}:{self.sentinel.port}"
        self.url = f"redis+sentinel://{hosts}/{MASTER_NAME}/0"
        self.wait_for_replica()

    @property
    def master(self):
        _, port = self.sentinel.client.sentinel_get_master_addr_by_name(MASTER_NAME)
        return next(server for server in self.servers if server.port == port)

    def wait_for_replica(self):
        """Wait until the Sentinel could fail over."""

        def is_fit():
            (replica,) = self.sentinel.client.sentinel_slaves(MASTER_NAME) or [{}]
            return replica.get("flags") == "slave" and replica.get("master-link-status") == "ok"

        wait_until(is_fit, timeout=60)
