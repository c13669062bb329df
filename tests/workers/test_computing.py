"""Heavy steps share the event loop, with the others and among themselves."""

import gevent
import pytest

from stepwell_engine.machine.call_queues import HeldBack
from stepwell_engine.machine.events import Woken
from stepwell_schema import work
from stepwell_schema.values import decode
from stepwell_workers.stepping import computing
from stepwell_workers.stepping.computing import Computing
from stepwell_workers.stepping.shares import Place, Shares
from stepwell_workers.stepping.stepper import Stepper
from tests.support.machine import Driver


@pytest.fixture
def turns(monkeypatch):
    """Here every pause ends a slice."""
    monkeypatch.setattr(computing, "SLICE_S", 0)
    return Computing()


def slices(turns, log, name, *, kind, count=3, **options):
    def compute():
        for _ in range(count):
            log.append(name)
            work.pause()
        return name

    return gevent.spawn(turns.run, kind, compute, **options)


def test_kinds_take_turns_and_steps_of_one_kind_run_one_after_another(turns):
    log = []
    steps = [slices(turns, log, name, kind=name.lower(), is_large=True) for name in "aAb"]
    assert [step.get() for step in steps] == ["a", "A", "b"]
    assert "".join(log) == "abababAAA"


def test_a_light_step_waits_for_no_heavy_one(turns):
    log = []
    heavy = slices(turns, log, "heavy", kind="a", count=20)
    gevent.sleep(0)
    assert turns.run("b", lambda: len(log)) < 20
    assert turns.heavy == {"a"}
    heavy.get()


def test_a_kind_is_heavy_until_one_of_its_steps_is_light(turns):
    slices(turns, [], "heavy", kind="a").get()
    assert turns.heavy == {"a"}
    turns.run("a", list)
    assert turns.heavy == set()


def test_an_error_frees_the_turn(turns):
    with pytest.raises(ZeroDivisionError):
        turns.run("a", lambda: 1 / 0, is_large=True)
    assert gevent.with_timeout(5, turns.run, "a", lambda: 1, is_large=True) == 1
    assert work.on_pause.get() is None


def test_long_json_is_checked_in_slices(turns):
    text = b"[%s]" % b",".join([b"1.5"] * 3 * work.UNITS_BETWEEN_PAUSES)
    assert len(turns.run("a", lambda: decode(text))) == 3 * work.UNITS_BETWEEN_PAUSES
    assert turns.heavy == {"a"}


def test_a_meter_pauses_regularly_and_still_stops_at_its_limit():
    pauses, meter = [], work.PausingMeter(4 * work.UNITS_BETWEEN_PAUSES)
    token = work.on_pause.set(lambda: pauses.append(meter.left))
    for _ in range(4 * work.UNITS_BETWEEN_PAUSES):
        meter.spend(1)
    work.on_pause.reset(token)
    assert len(pauses) == 3
    with pytest.raises(work.OutOfWork):
        meter.spend(1)


def test_steps_that_compute_for_long_before_a_call_get_only_a_share_of_the_slots():
    task = "{id: t, action: {type: fetch, url: 'http://a.invalid'}, switch: end}"
    instance, shares = Driver(f"tasks: [{task}]").instance, Shares(20)
    stepper = Stepper(None, name="w", leases=None, publisher=None, caller=None, shares=shares)
    stepper._computing.heavy.add((instance.process, instance.task, Woken))
    events = [type(stepper._first_event(instance, Place(shares))) for _ in range(20)]
    assert events == [Woken] * 19 + [HeldBack]
    instance.call_queue = f"origin {instance.process}"
    assert stepper._first_event(instance, Place(shares)) == Woken(0)
