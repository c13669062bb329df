"""`pytest --pure` runs only the tests that need no server and no other process.

A test that asks for the servers or a browser is deselected. Any other is skipped at the moment
that it starts a process or a server of its own. So there is no list to keep up.
"""

import sys

import pytest

_FIXTURES = {"servers", "shared_stack", "launch", "remote"}
_AUDIT_EVENTS = {"subprocess.Popen", "os.fork", "os.posix_spawn", "socket.bind"}


class OnlyPure:
    def __init__(self):
        self._in_test = False
        sys.addaudithook(self._skip_if_impure)

    def pytest_collection_modifyitems(self, config, items):
        others = {item for item in items if _FIXTURES.intersection(item.fixturenames)}
        config.hook.pytest_deselected(items=list(others))
        items[:] = [item for item in items if item not in others]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self):
        return (yield from self._watch())

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self):
        return (yield from self._watch())

    def _watch(self):
        self._in_test = True
        try:
            return (yield)
        finally:
            self._in_test = False

    def _skip_if_impure(self, event, arguments):
        if self._in_test and event in _AUDIT_EVENTS:
            pytest.skip("it starts a process or a server")
