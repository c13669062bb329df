"""A process's findings, on its page."""

from html import unescape

from stepwell_engine.exploring.findings import Budget
from stepwell_engine.operations import findings
from stepwell_engine.principal import EVERYONE, Principal
from tests.support.console import NASTY
from tests.support.waiting import wait_until

PAY = {"type": "fetch", "url": "https://bank.invalid"}


def searched(visit, name):
    def page():
        text = visit.page("/console/process", name=name)
        return "are being searched" not in text and text

    return wait_until(page, 60)


def test_a_finding_is_marked_on_the_graph_and_told_as_text(client, visit):
    task = {"id": "pay", "action": PAY, "switch": "end"}
    client.apply_definitions([{"name": NASTY, "tasks": [task | {"only_once": True}]}])
    page = searched(visit, NASTY)
    assert 'class="mark finding"' in page
    assert "in_doubt" in page
    assert "`" not in page
    assert NASTY not in page
    assert NASTY in unescape(page)

    client.apply_definitions([{"name": NASTY, "tasks": [task]}])
    page = searched(visit, NASTY)
    assert "mark finding" not in page
    assert "Nothing was found" in page
    assert "not a proof" in page


def test_a_search_is_bounded_kept_and_within_the_callers_reach(rig, monkeypatch):
    rig.define("{name: c, tasks: [{id: t, action: {type: external}, switch: end}]}")
    rig.define("{name: p, tasks: [{id: t, action: {type: child, name: c}, switch: end}]}")
    monkeypatch.setattr(findings, "BUDGET", Budget(states=1))
    process = rig.engine.catalog.choose("p")

    def found(caller):
        return wait_until(lambda: findings.findings_of(rig.engine, process, caller))

    assert not found(EVERYONE).complete
    assert found(EVERYONE) is found(EVERYONE)
    assert found(Principal("a", processes=frozenset("p"))).stand_ins == ["c"]
