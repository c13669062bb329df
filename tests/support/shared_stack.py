"""One API and worker for a pytest process, lent to one module after another."""

from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from stepwell_engine.operations.hold import EXPLANATION
from stepwell_engine.store import hold
from stepwell_engine.store.audit import stranded_instances
from stepwell_engine.store.database import connect
from tests.support.databases import delete_rows
from tests.support.stack import started_stack
from tests.support.waiting import wait_until

_QUICK_HOLD = {"PYTHONPATH": str(Path(__file__).with_name("quick_hold"))}


class SharedStack:
    """Each module finds it empty, and may use any name and version for its definitions.

    The servers cache compiled definitions, and drop them when they notice a hold, as after a
    restore. So the database is on hold between two modules.
    """

    def __init__(self, databases):
        self._databases = databases
        self._cleanup = ExitStack()
        self._stack = None

    def close(self):
        """Stop the API and the worker. The next loan starts new ones."""
        self._stack = None
        self._cleanup.close()

    @contextmanager
    def lend(self):
        # It is kept only if it comes back running.
        stack, self._stack = self._stack, None
        if stack:
            _wait_until_noticed(stack, on_hold=True)
            with connect(stack.database_url) as connection:
                delete_rows(connection, keep=("workers", "pools"))
                hold.lift(connection)
        else:
            self.close()
            stack = self._cleanup.enter_context(started_stack(self._databases, _QUICK_HOLD))
        yield stack
        _wait_until_noticed(stack, on_hold=False)
        with connect(stack.database_url) as connection:
            stranded = stranded_instances(connection)
            hold.hold(connection)
        self._stack = stack
        assert stranded == [], f"instances with no reason to move: {stranded}"


class StopWhenUnused:
    """A pytest plugin that stops the stack in each folder of tests that has no use for it.

    An idle stack polls, which takes about 7% of a core. Starting one costs as much as 25 s of that.
    """

    def __init__(self, shared, items):
        self._shared = shared
        self._folders = {item.path.parent for item in items if "shared_stack" in item.fixturenames}

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item):
        if item.path.parent not in self._folders:
            self._shared.close()


def _wait_until_noticed(stack, *, on_hold):
    def has_noticed(process):
        assert process.poll() is None, process.failure("has ended")
        log = process.output()
        return on_hold == (log.rfind(EXPLANATION) > log.rfind("the hold is lifted"))

    wait_until(lambda: all(map(has_noticed, [stack.api, *stack.workers])))
