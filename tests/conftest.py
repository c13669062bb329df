"""Fixtures for every test. Servers and processes start only when a test asks for them."""

import gc
from contextlib import closing

import pytest

from stepwell.local.servers import private_servers
from stepwell_engine.store.database import Database
from tests.support.databases import Databases
from tests.support.engine import Rig
from tests.support.pure import OnlyPure
from tests.support.remote import Remote
from tests.support.shared_stack import SharedStack, StopWhenUnused
from tests.support.stack import Stack, audited_stack


def pytest_addoption(parser):
    parser.addoption("--pure", action="store_true", help="only tests that need no other process")


def pytest_configure(config):
    # As in the API and the workers. The default has the collector run after every 700 objects.
    gc.set_threshold(20_000)
    if config.getoption("pure"):
        config.pluginmanager.register(OnlyPure())


def pytest_collection_finish():
    """The modules and the collected tests stay to the end, so no collection need look at them."""
    gc.freeze()


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    """One private Postgres and Redis for this pytest process."""
    with private_servers(tmp_path_factory.mktemp("servers")) as servers:
        yield servers


@pytest.fixture(scope="session")
def databases(servers):
    """For a test that needs an unmigrated database, or a fixture of a wider scope."""
    return Databases(servers)


@pytest.fixture
def database_url(databases):
    """An empty, migrated database."""
    with databases.postgres() as url:
        yield url


@pytest.fixture
def redis_url(databases):
    """An empty Redis database."""
    with databases.redis() as url:
        yield url


@pytest.fixture
def database(database_url):
    with closing(Database(database_url)) as database:
        yield database


@pytest.fixture(autouse=True)
def steps_never_yield():
    """How far a step in this process routes must not depend on how busy the machine is."""
    # With the `monkeypatch` fixture, every test's patches would outlast its other fixtures.
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("stepwell_engine.operations.steps.ROUTING_SHARE_S", 3600)
        yield


@pytest.fixture
def rig(database):
    """The engine without workers. Afterwards every instance must have a reason to move."""
    rig = Rig(database)
    yield rig
    assert rig.stranded() == []


@pytest.fixture
def remote():
    """An HTTP service for processes to call."""
    with closing(Remote()) as remote:
        yield remote


@pytest.fixture
def stack(database_url, redis_url):
    """Starts the API and workers on request."""
    with audited_stack(database_url=database_url, redis_url=redis_url) as stack:
        yield stack


@pytest.fixture(scope="session")
def shared_stack(request, tmp_path_factory):
    """It has servers of its own, since some tests count all that reaches their Redis."""
    with (
        private_servers(tmp_path_factory.mktemp("shared")) as servers,
        closing(SharedStack(Databases(servers))) as shared,
    ):
        request.config.pluginmanager.register(StopWhenUnused(shared, request.session.items))
        yield shared


@pytest.fixture(scope="module")
def running_stack(shared_stack):
    """The API and one worker, on a database that is empty when the module begins."""
    with shared_stack.lend() as stack:
        yield stack


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """Show what the API and workers wrote when a test fails."""
    report = yield
    if report.failed:
        for name, value in (getattr(item, "funcargs", None) or {}).items():
            if isinstance(value, Stack):
                report.sections.append((f"Output of {name}", value.output()))
    return report
