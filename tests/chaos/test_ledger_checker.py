"""Each rule of the ledger's checker, on records that break it."""

from collections import defaultdict

import pytest

from tests.chaos.checker import Row
from tests.chaos.ledger import Effect, Ledger
from tests.chaos.ledger_checker import LedgerChecker


def findings(story, root, leg="completed", *, join="all", apart=False, left_held=()):
    """In a story, `root.pay` is an effect and `-root.pay` its undo."""
    ledger = Ledger(seed=0)
    for word in story.split():
        ticket, now = word.removeprefix("-"), ledger.now()
        instance, task = ticket.split(".")
        if word == ticket:
            place = {"order": "o", "instance": instance, "task": task}
            ledger.effects[ticket] = Effect(ticket=ticket, made_at=now, **place)
            ledger.arrivals[ticket].append(task)
        else:
            effect = ledger.effects[ticket]
            effect.undo_asked_at = effect.undone_at = effect.undone_at or now
            effect.undo_versions.append(1)
    rows = [
        Row("root", "saga", root),
        Row("leg", "leg", leg, parent_id="root", position=0, apart=apart),
    ]
    checker = LedgerChecker(ledger, rows, joins=defaultdict(lambda: join), left_held=left_held)
    return [finding.text for finding in checker.findings()]


@pytest.mark.parametrize(
    ("story", "root", "more"),
    [
        ("root.open leg.pay root.pay", "completed", {}),
        ("root.open leg.pay root.pay -root.pay -leg.pay -root.open -root.open", "failed", {}),
        ("root.open leg.pay root.seal root.pay -root.pay", "cancelled", {}),
        ("root.open leg.open leg.seal leg.pay -leg.pay -root.open", "raised", {}),
        ("root.open leg.pay", "failed", {"left_held": ["root"]}),
        ("root.open leg.pay -root.open", "failed", {"apart": True}),
    ],
)
def test_good_books_pass(story, root, more):
    assert findings(story, root, **more) == []


@pytest.mark.parametrize(
    ("story", "root", "more", "text"),
    [
        ("root.open leg.pay -leg.pay", "failed", {}, "never undone"),
        ("root.seal root.pay", "failed", {}, "never undone"),
        ("leg.pay root.pay", "completed", {"join": "first"}, "never undone"),
        ("leg.pay root.seal", "completed", {"leg": "failed"}, "never undone"),
        ("leg.pay -leg.pay", "completed", {}, "is completed, but"),
        ("leg.pay root.seal -leg.pay", "failed", {}, "is committed, but"),
        ("root.open -root.open", "failed", {"left_held": ["root"]}, "is held, but"),
        ("root.open root.pay -root.open -root.pay", "failed", {}, "before that of the newer"),
        ("root.open leg.pay -root.open -leg.pay", "failed", {}, "before that of the newer"),
        ("leg.pay root.pay -leg.pay -root.pay", "failed", {}, "before that of the newer"),
        ("root.pay -root.pay -root.pay", "failed", {}, "only_once undo of"),
        ("root.pay root.pay", "completed", {}, "only_once pay"),
    ],
)
def test_bad_books_are_found(story, root, more, text):
    (finding,) = findings(story, root, **more)
    assert text in finding
