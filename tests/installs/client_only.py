"""A pytest plugin that stands in for tests/conftest.py where only the client is installed."""

from contextlib import closing

import pytest

from tests.support.remote import Remote


@pytest.fixture
def remote():
    with closing(Remote()) as remote:
        yield remote
