import uuid

import pytest

from stepwell.local.processes import Supervisor
from tests.support.api import Api
from tests.support.stack import Stack


@pytest.fixture(scope="session")
def api(databases):
    """The API with no worker, so that instances stay as a test leaves them."""
    with (
        databases.postgres() as database_url,
        databases.redis() as redis_url,
        Supervisor() as supervisor,
    ):
        stack = Stack(supervisor, database_url=database_url, redis_url=redis_url)
        stack.start_api()
        yield Api(stack)


@pytest.fixture
def name():
    """A process name that no other test uses."""
    return f"process-{uuid.uuid4().hex[:12]}"
