"""The thread that renews leases."""

import threading

from stepwell_workers.stepping.leases import Leases


def test_no_renewal_is_under_way_once_the_worker_has_stopped(monkeypatch):
    leases, began, events = Leases("unused", lease_ms=1000), threading.Event(), []

    def slow_renewal():
        events.append("began")
        began.set()
        threading.Event().wait(0.05)
        events.append("ended")

    monkeypatch.setattr(leases, "run_once", slow_renewal)
    with leases.renewing():
        assert began.wait(30)
    assert events[-1] == "ended"
