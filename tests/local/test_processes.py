import signal
import sys

import pytest

from stepwell.local.processes import Process, Supervisor
from stepwell_engine.errors import SetupError


@pytest.fixture
def supervisor():
    with Supervisor() as supervisor:
        yield supervisor


def python(supervisor, program):
    return Process(supervisor, "child", [sys.executable, "-uc", program], ready_text="ready")


def test_a_process_that_dies_as_it_starts_is_reported_with_its_last_words(supervisor):
    child = python(supervisor, "raise SystemExit('no disk')")

    with pytest.raises(SetupError, match=r"child ended with status 1 .*\nno disk"):
        child.wait_until_ready()


def test_a_process_that_never_gets_ready_is_given_up_on(supervisor):
    child = python(supervisor, "import time; time.sleep(60)")

    with pytest.raises(SetupError, match="was not ready after"):
        child.wait_until_ready(timeout_seconds=0.05)


def test_a_process_that_will_not_stop_is_killed(supervisor):
    child = python(
        supervisor,
        "import signal as s, time; s.signal(s.SIGTERM, s.SIG_IGN); print('ready'); time.sleep(60)",
    )
    child.wait_until_ready()

    child.stop(grace_seconds=0.05)

    assert child.poll() == -signal.SIGKILL
