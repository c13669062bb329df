"""Each rule of the checker of events, endings and reminders, on records that break it."""

import pytest

from tests.chaos.checker import Row
from tests.chaos.shop import Ending, Shop
from tests.chaos.shop_checker import (
    Event,
    Order,
    Receipt,
    Wait,
    check_endings,
    check_events,
    check_reminders,
)

KEPT = Receipt(None)
TO_A = Receipt("a")
PAID = Ending("completed", None, "e1")
FAILED = Ending("failed", "http.400")


def assert_finds(text, findings):
    texts = [finding.text for finding in findings]
    assert [text in one for one in texts] == ([True] if text else []), texts


def completed(id, event, process="checkout"):
    return Wait(process, instance_id=id), Row(id, process, "completed", output=f'"{event}"')


def cancelled(id, process):
    return Wait(process, cancel_after_s=0, instance_id=id), Row(id, process, "cancelled")


def timed_out(id, patience_ms=1000):
    return Wait("till", patience_ms, instance_id=id), Row(id, "till", "raised")


A, B = completed("a", "e1"), completed("b", "e1")
UNDONE, SILENT = cancelled("a", "checkout"), cancelled("a", "till")


@pytest.mark.parametrize(
    ("waits", "receipts", "used", "unread", "text"),
    [
        ([A], [[TO_A, Receipt("a", replayed=True)]], {"a": ["e1", "e1"]}, [], None),
        ([A], [[KEPT], [KEPT]], {"a": ["e1"]}, ["e2"], None),
        ([UNDONE], [[TO_A]], {"a": ["e1"]}, [], None),
        ([SILENT], [[TO_A]], {}, [], None),
        ([SILENT], [[KEPT]], {}, [], None),
        ([timed_out("a")], [[Receipt(None, at=2)]], {}, ["e1"], None),
        ([], [[]], {}, [], None),
        ([], [[KEPT]], {}, [], "not used or unread"),
        ([UNDONE], [[TO_A]], {}, [], "not used or unread"),
        ([timed_out("a")], [[TO_A]], {}, [], "not used or unread"),
        ([SILENT], [[KEPT], [KEPT]], {}, [], "not used or unread"),
        ([SILENT], [[KEPT], [TO_A]], {}, [], "e1 was acknowledged, but"),
        ([A, B], [[KEPT]], {"a": ["e1"], "b": ["e1"]}, [], "went to a and b"),
        ([A], [[KEPT]], {"a": ["e1"]}, ["e1"], "went to a and the unread"),
        ([], [[KEPT]], {}, ["e1", "e1"], "and the unread"),
        ([SILENT, B], [[TO_A]], {"b": ["e1"]}, [], "delivered to a, but went to b"),
        ([SILENT], [[TO_A]], {}, ["e1"], "delivered to a, but went to the unread"),
        ([A], [[TO_A, TO_A]], {"a": ["e1"]}, [], "taken as new more than once"),
        ([A], [[TO_A, Receipt(None, replayed=True)]], {"a": ["e1"]}, [], "disagree"),
        ([A], [[KEPT], [KEPT]], {"a": ["e1", "e2"]}, [], "waited once"),
        ([A], [], {"a": ["e1"]}, [], "nobody sent"),
        ([A], [], {}, [], "but told the shop"),
        ([timed_out("a")], [[Receipt(None, at=0.5)]], {}, ["e1"], "timed out while e1 lay unread"),
        ([timed_out("a")], [[TO_A]], {"a": ["e1"]}, [], "raised for no reason"),
        ([(A[0], UNDONE[1])], [], {}, [], "cancelled for no reason"),
        ([(A[0], B[1])], [], {}, [], "is not stored"),
    ],
)
def test_each_event_must_be_used_once_or_be_unread(waits, receipts, used, unread, text):
    shop = Shop(seed=0)
    shop.used.update(used)
    events = [Event("paid", f"e{number}", each) for number, each in enumerate(receipts, 1)]
    order = Order("o", [wait for wait, _ in waits], events)
    assert_finds(text, check_events([order], {row.id: row for _, row in waits}, shop, unread))


@pytest.mark.parametrize(
    ("process", "is_retried", "told", "interrupted", "text"),
    [
        ("checkout", False, [PAID, PAID], 0, None),
        ("till", False, [], 1, None),
        ("till", True, [PAID, FAILED], 0, None),
        ("checkout", False, [], 1, "never told"),
        ("till", False, [], 0, "never told"),
        ("till", True, [FAILED], 0, "never told"),
        ("till", True, [], 1, "never told"),
        ("till", False, [PAID, PAID], 1, "arrived twice"),
        ("checkout", False, [PAID, FAILED], 0, "in place of"),
        ("checkout", False, [PAID._replace(output="e2")], 0, "in place of"),
    ],
)
def test_each_ending_must_be_told_as_it_was(process, is_retried, told, interrupted, text):
    shop, (wait, row) = Shop(seed=0), completed("a", "e1", process)
    shop.endings["a"], wait.is_retried = told, is_retried
    assert_finds(text, check_endings([Order("o", [wait])], {"a": row}, shop, {"a": interrupted}))


@pytest.mark.parametrize(
    ("reminders", "text"),
    [
        ([(1, 8), (2, 9), (3, 11), (2, 15), (3, 16)], None),
        ([(1, 9), (2, 11), (3, 12)], "[2, 3] of a followed its wait"),
        ([(1, 9), (1, 50)], "40 s after its wait"),
    ],
)
def test_reminders_must_stop_with_their_wait(reminders, text):
    shop = Shop(seed=0)
    shop.reminders["a"], shop.wait_over_at["a"] = reminders, 10
    assert_finds(text, check_reminders(shop))
