"""Servers of its own, the API and two workers, none of them restarted except by a fault."""

import sys
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

import psycopg

from stepwell.local.migrate import migrate
from stepwell.local.processes import Process, Supervisor, stop_together
from stepwell.local.servers import Servers, private_servers
from tests.chaos.bank import SECRET
from tests.chaos.wire import Wire
from tests.support.redis_servers import WatchedRedis
from tests.support.stack import Stack

WORKERS = 2


@dataclass
class Cluster:
    servers: Servers
    stack: Stack
    wire: Wire
    lease_s: float
    watched: WatchedRedis | None
    """If there is one, it is used in place of the servers' own Redis."""
    steps_forward: list = field(default_factory=list)
    """The monotonic clock before and after each step forward of the database's."""

    def stepped_forward_between(self, start, end):
        """If so, a timer of that time may have fired early by the monotonic clock."""
        return any(start <= after and before <= end for before, after in self.steps_forward)

    @property
    def redis(self):
        """The process of the Redis that is in use."""
        return self.watched.master if self.watched else self.servers.redis

    @property
    def redis_url(self):
        return self.watched.master.url if self.watched else self.servers.redis_url()

    def connect(self):
        """Past the wire, so that what the checker reads is never cut."""
        return psycopg.connect(self.servers.database_url(), autocommit=True)

    def sql(self, statement, params=None):
        with self.connect() as connection:
            cursor = connection.execute(statement, params)
            return cursor.fetchall() if cursor.description else []

    def ended(self):
        """The processes that are not running, which between faults must be none."""
        everything = [self.servers.postgres, self.servers.redis, self.stack.api]
        everything += [*self.watched.servers, self.watched.sentinel] if self.watched else []
        return [each for each in everything + self.stack.workers if each.poll() is not None]


@contextmanager
def running_cluster(folder, *, seed, lease_ms, without=None, sentinel=True):
    """`without` names a safeguard that the workers are to lack: see `sabotage.py`."""
    with ExitStack() as cleanup:
        servers = cleanup.enter_context(private_servers(folder))
        migrate(servers.database_url())
        supervisor = cleanup.enter_context(Supervisor())
        cleanup.callback(stop_together, supervisor.processes, grace_seconds=0)
        relay = supervisor.private_directory()
        wire = cleanup.enter_context(closing(Wire(relay, servers.sockets / "postgres", seed=seed)))
        watched = WatchedRedis(supervisor, down_after_ms=1000) if sentinel else None
        stack = Stack(
            supervisor,
            database_url=f"postgresql://stepwell@{quote(str(relay), safe='')}:5432/postgres",
            redis_url=watched.url if watched else servers.redis_url(),
        )
        stack.environ["STEPWELL_LEASE_MS"] = str(lease_ms)
        stack.environ["STEPWELL_CONFIG_GLOBAL_BANK_KEY"] = f"{SECRET} key"
        stack.start_api(wait=False)
        for _ in range(WORKERS):
            if without:
                stack.workers.append(_damaged_worker(supervisor, stack.environ, without))
            else:
                stack.start_worker(wait=False)
        for process in supervisor.processes:
            process.wait_until_ready()
        yield Cluster(servers, stack, wire, lease_ms / 1000, watched)


def _damaged_worker(supervisor, environ, without):
    command = [sys.executable, "-P", Path(__file__).with_name("sabotage.py"), without]
    return Process(supervisor, "worker", command, ready_text="worker ready", env=environ)
