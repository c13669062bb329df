"""Real API and worker processes, started as a test asks for them."""

import os
from contextlib import contextmanager

from stepwell.local import services
from stepwell.local.ports import HOST, reserve_port
from stepwell.local.processes import Supervisor, stop_together
from stepwell_engine.preflight import read_installation
from stepwell_engine.store.database import connect
from stepwell_workers.shared.broker import Broker


def clean_environ():
    """This process's environment, without the developer's own Stepwell settings."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("STEPWELL_", "GENROC_"))
    }


class Stack:
    """`start_*` return a `stepwell.local.processes.Process` that is ready."""

    def __init__(self, supervisor, *, database_url, redis_url):
        self.database_url = database_url
        self.redis_url = redis_url
        self.port = reserve_port()
        self.url = f"http://{HOST}:{self.port}"
        self.environ = clean_environ() | {
            "STEPWELL_DATABASE_URL": database_url,
            "STEPWELL_REDIS_URL": redis_url,
        }
        self.api = None
        self.workers = []
        self._supervisor = supervisor

    def start_api(self, env=None, *, wait=True):
        environ = self.environ | (env or {})
        self.api = services.start_api(self._supervisor, port=self.port, environ=environ)
        if wait:
            self.api.wait_until_ready()
        return self.api

    def start_worker(self, env=None, args=(), *, wait=True):
        worker = services.start_worker(
            self._supervisor,
            name=f"worker {len(self.workers) + 1}",
            environ=self.environ | (env or {}),
            arguments=args,
        )
        self.workers.append(worker)
        if wait:
            worker.wait_until_ready()
        return worker

    def broker(self):
        """Redis as the servers see it at the moment."""
        return Broker(self.redis_url, read_installation(self.database_url))

    def queue(self, pool="default"):
        return self.broker().queue_name(pool)

    def output(self):
        return "\n".join(
            f"--- {process.name} (pid {process.pid})\n{process.output(last_lines=200)}"
            for process in self._supervisor.processes
        )


@contextmanager
def audited_stack(*, database_url, redis_url):
    """On the way out, stop everything and check that every instance still has a reason to move."""
    with Supervisor() as supervisor:
        yield Stack(supervisor, database_url=database_url, redis_url=redis_url)
        # The engine must survive this at any moment, and it is quicker than a graceful stop.
        stop_together(supervisor.processes, grace_seconds=0)

    from stepwell_engine.store.audit import stranded_instances

    with connect(database_url) as connection:
        stranded = stranded_instances(connection)
    assert stranded == [], f"instances with no reason to move: {stranded}"


@contextmanager
def started_stack(databases, env=None):
    """The API and one worker, both ready, on empty databases."""
    with (
        databases.postgres() as database_url,
        databases.redis() as redis_url,
        audited_stack(database_url=database_url, redis_url=redis_url) as stack,
    ):
        stack.environ |= env or {}
        stack.start_worker(wait=False)
        stack.start_api()
        stack.workers[0].wait_until_ready()
        yield stack
