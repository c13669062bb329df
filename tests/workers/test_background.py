import gevent
import pytest
from gevent.event import Event

from stepwell_engine.errors import Unavailable
from stepwell_workers.shared import background
from stepwell_workers.shared.background import Background, Duty


def failing(error):
    def run():
        raise error

    return run


def test_a_stuck_or_failing_duty_holds_up_no_other(monkeypatch):
    monkeypatch.setattr(background, "_STOP_WAIT_S", 0)
    runs, enough, last = [], Event(), []

    def count():
        runs.append(None)
        if len(runs) == 5:
            enough.set()

    duties = Background(
        Duty("hanging", lambda: gevent.sleep(3600), 0.001),
        Duty("failing", failing(KeyError()), 0.001),
        Duty("counting", count, 0.001),
        Duty("saving", lambda: last.append(enough.is_set()), 3600, run_at_stop=True),
    )
    assert enough.wait(30)
    duties.close()
    assert last == [False, True]


@pytest.mark.parametrize(
    ("run", "pause_s", "logged"),
    [
        (lambda: False, 5, False),
        (lambda: True, 0.01, False),
        (failing(Unavailable("down")), 7, False),
        (failing(KeyError()), 7, True),
    ],
)
def test_the_pause_depends_on_how_the_run_went(run, pause_s, logged, caplog):
    assert Duty("working", run, period_s=5, failure_pause_s=7).run_once() == pause_s
    assert ("working failed" in caplog.text) == logged
