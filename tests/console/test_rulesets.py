"""The list of rulesets, one ruleset, and trying a message on it."""

import html
import json
import re
from decimal import Decimal
from pathlib import Path

import pytest
from playwright.sync_api import expect

from stepwell import Client
from stepwell_api.console.rule_outline import MAX_LINES, logic_text, outline
from stepwell_api.console.rule_words import Names, error_text
from stepwell_engine.operations import tokens
from tests.support.console import ESCAPES, NASTY, Visit
from tests.support.rulesets import mapping, rule

CARD_RISK = json.loads((Path(__file__).parents[2] / "examples/rules/card-risk.json").read_text())
LIST = "/console/rulesets"
READ_XML = {"name": "parse_xml", "input": {"source": "payload", "target": "order"}}


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())


def rows(page):
    bodies = "".join(re.findall(r"(?s)<tbody>(.*?)</tbody>", page))
    return [words(row) for row in re.findall(r"(?s)<tr.*?</tr>", bodies)]


def typed(page):
    """What the form would send again."""
    areas = re.findall(r'(?s)<textarea[^>]* name="(\w+)"[^>]*>\n(.*?)</textarea>', page)
    inputs = re.findall(r'<input value="([^"]*)"[^>]* name="(\w+)"', page)
    chosen = re.findall(r'name="(payload_is)" value="(\w+)" checked', page)
    pairs = [*areas, *(pair[::-1] for pair in inputs), *chosen]
    return {name: html.unescape(text) for name, text in pairs if text}


def attempt(visit, name, **fields):
    return visit.submit(f"{LIST}/{name}", fields, form=f"{LIST}/{name}")


def test_the_list_has_one_row_for_each_name_and_pages(visit, client):
    for name, priority in [("0b", 0), ("0a", 0), ("0a", 1), ("0a", 2), ("0c", 0)]:
        client.put_ruleset(name, [rule(mapping("data.a", 1), priority=priority)])
    first = visit.page(LIST, limit=2)
    assert [row.split()[:2] for row in rows(first)] == [["0a", "3"], ["0b", "1"]]
    following = html.unescape(re.search(r'rel="next" href="([^"]*)"', first)[1])
    assert rows(visit.page(LIST + following))[0].startswith("0c 1")


def test_the_rules_are_outlined_in_the_order_that_they_run(visit, client):
    client.put_ruleset("reversed", CARD_RISK[::-1])
    page = visit.page(f"{LIST}/reversed")
    lines = [words(line) for line in re.findall(r'(?s)<li class="depth.*?</li>', page)]
    assert lines[0] == "Read the payment intake priority 0"
    assert lines[2] == "Insist on an amount check halts on failure validation"
    assert lines[4].endswith("priority 1 if metadata.progress.status_code == 200")
    assert json.loads(words(re.search(r"(?s)<pre.*</pre>", page)[0])) == {
        "name": "reversed",
        "rules": CARD_RISK[::-1],
    }


def test_the_version_that_is_shown_is_the_one_that_runs(visit, client):
    for amount in (Decimal("0.10"), 9007199254740993):
        client.put_ruleset("fee", [rule(mapping("data.fee", amount))])
    old = visit.page(f"{LIST}/fee", version=1)
    assert '"logic": 0.10' in words(old)
    assert re.findall(r"<option ([^>]*)>", old) == ['value="2"', 'value="1" selected']
    client.put_ruleset("fee", [rule(mapping("data.fee", 3))])
    second = visit.page(f"{LIST}/fee", version=2)
    action = re.search(r'method="post" action="([^"]*)"', second)[1]
    ran = visit.submit(action, form=f"{LIST}/fee")
    assert rows(ran.text)[0].endswith("data.fee = 9007199254740993")


def test_a_try_shows_its_trace_errors_and_data_and_keeps_what_was_typed(visit, client):
    client.put_ruleset("card-risk", CARD_RISK)
    fields = {
        "payload": '\n{"amount_cents": 90000}',
        "payload_is": "json",
        "data": '{"score": 5}',
        "metadata": '{"shop": "north"}',
        "channel": "default",
        "bucket": "0",
    }
    page = attempt(visit, "card-risk", **fields).text
    assert typed(page) == fields
    assert "Outcome: ok" in page
    assert '"shop": "north", "processed_at"' in words(page)
    assert [row.partition(" › ")[2] for row in rows(page)] == [
        'Copy the payload to data.payment Done data.payment = {"amount_cents":90000}',
        "Insist on an amount Done",
        "Start the score Done data.score = 0 (was 5)",
        "500.00 or more Done data.score = 40 (was 0)",
        "Shipped outside the card's country Skipped Its condition, or that of its group, does "
        "not hold.",
        "Reject from 70 points Done",
    ]

    page = attempt(visit, "card-risk", payload='{"amount_cents": 0}').text
    assert "Outcome: rejected" in page
    assert "amount_cents must be above 0 Read the payment › Insist on an amount" in words(page)
    assert rows(page)[1:] == [
        "Read the payment › Insist on an amount Rejected It rejected the message, so the rest of "
        "its rule did not run.",
        "Score a payment that passed intake › The whole rule Skipped The rule does not apply to "
        "this message.",
    ]


def test_a_trial_in_which_no_rule_ran_is_a_warning(visit, client):
    client.put_ruleset("resting", [rule(mapping("data.a", 1), status="paused")])
    page = attempt(visit, "resting", channel="<b>wbe").text
    assert '<div class="notice warn"><h2 id="outcome">No rule ran' in page
    assert "No active rule is on the channel <code>&lt;b&gt;wbe</code>, so" in page
    assert "Outcome: ok" not in page
    assert "Every rule is paused or archived, so" in attempt(visit, "resting").text


def test_a_trial_shows_a_removal_a_failed_condition_and_a_missing_bucket(visit, client):
    remove = {"name": "map", "input": {"mappings": [{"path": "data.a", "unset": True}]}}
    unclear = rule(remove, id="u", condition=1, rollout={"bucket_start": 0, "bucket_end": 1})
    client.put_ruleset("unclear", [rule(remove), unclear])
    assert rows(attempt(visit, "unclear", data='{"a": 1}', bucket="0").text) == [
        "Rule › Task Done data.a removed (was 1)",
        "Rule › The whole rule Failed Its condition, or the counter of its loop, could not be "
        "worked out.",
    ]
    assert re.search('id="bucket-hint".*is required', attempt(visit, "unclear").text)


def test_errors_are_told_in_sentences(visit, client):
    logics = [{"throw": "NaN"}, {"throw": "no_stock"}, {"/": [1, {"var": "data.none"}]}]
    check = {"name": "validation", "input": {"rules": [{"logic": {"<": ["a", 1]}, "message": "m"}]}}
    functions = [check, *(mapping("data.a", logic) for logic in logics)]
    client.put_ruleset("throws", [rule(one, continue_on_error=True) for one in functions])
    said = map(words, re.findall(r"<li>\s*<p>(.*?)</p>", attempt(visit, "throws").text))
    assert [text for text in said if text != "The rule stopped at “Task”."] == [
        "In check 1: cannot compare a number with a text that is not one.",
        "In mapping 1: a value is not a number.",
        "In mapping 1: the logic raised the error “no_stock”.",
        "In mapping 1: division by zero.",
    ]


def test_an_authors_message_is_kept_and_a_doubtful_name_is_not_guessed():
    error = {"code": "VALIDATION_ERROR", "message": "rules[0]: NaN: Thrown"}
    assert error_text(error, Names([])) == error["message"]
    names = Names([rule(mapping("data.a", 1), name=name) for name in ("One", "Other")])
    assert (names.of("r"), names.of("r", "t0")) == ("r", "Task")


@pytest.mark.parametrize(("width", "scripts"), [(1280, True), (390, False)])
def test_in_a_browser_another_version_keeps_the_message(client, open_page, width, scripts):
    name = f"versions-{width}"
    for rules in (CARD_RISK, CARD_RISK[:1]):
        client.put_ruleset(name, rules)
    page = open_page(viewport={"width": width, "height": 800}, java_script_enabled=scripts)
    page.goto(f"{client.url}{LIST}/{name}")
    payload = page.get_by_label("Payload", exact=True)
    payload.fill('{"amount_cents": 0}')
    page.get_by_label("Version").select_option("1")
    page.get_by_role("button", name="Show").click()
    expect(page).to_have_url(f"{client.url}{LIST}/{name}?version=1")
    expect(payload).to_have_value('{"amount_cents": 0}')
    page.get_by_label("Bucket").press("Enter")
    expect(page.get_by_role("row", name="Insist on an amount")).to_contain_text("It rejected")
    expect(page.get_by_role("row", name="Score a payment")).to_contain_text("does not apply")
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_a_payload_may_be_text(visit, client):
    client.put_ruleset("xml", [rule(READ_XML)])
    page = attempt(visit, "xml", payload="<o><id>a\r\nb</id></o>", payload_is="text").text
    assert r'"a\nb"' in rows(page)[0]
    assert typed(page)["payload_is"] == "text"
    failed = attempt(visit, "xml", payload="<o>", payload_is="text").text
    assert "Outcome: error" in failed
    assert "Failed It ended in an error, so the rest" in rows(failed)[0]
    assert "The rule stopped at “Task”." in failed


@pytest.mark.parametrize(
    ("field", "text", "said"),
    [
        ("payload", "<order/>", 'choose "Text"'),
        ("payload", '{"a": ', "is not JSON"),
        ("payload", "[" * 150 + "]" * 150, "128"),
        ("payload", "[" * 100_000, "nested deeper"),
        ("data", "[1]", "must be an object"),
        ("data", '{"a": 1e999}', "data.a: "),
        ("metadata", "NaN", "is not JSON"),
        *(("bucket", text, "0 to 99") for text in ("100", "-1", "1.5", "²", "9" * 5000)),
    ],
    ids=lambda text: text[:12],
)
def test_a_bad_field_is_explained_beside_it_and_nothing_is_lost(visit, client, field, text, said):
    client.put_ruleset("card-risk", CARD_RISK)
    fields = {"payload_is": "json", "channel": "web", field: text}
    reply = attempt(visit, "card-risk", **fields)
    assert reply.status_code == 400
    assert said in words(re.search(rf'id="{field}-hint" class="notice bad".*', reply.text)[0])
    assert typed(reply.text) == fields


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/nobody", 404),
        ("/%00", 404),
        ("/card-risk?version=9", 404),
        ("/card-risk?version=x", 400),
        ("/card-risk?version=99999999999", 400),
        ("?after=x", 400),
        ("?sort=created", 400),
    ],
)
def test_a_bad_address_gets_an_error_page(visit, client, path, status):
    client.put_ruleset("card-risk", CARD_RISK)
    assert visit.get(LIST + path).status_code == status


def test_users_text_stays_text(visit, client):
    text = f"</textarea>{NASTY}{ESCAPES}"
    refuse = {"name": "validation", "input": {"rules": [{"logic": False, "message": text}]}}
    odd = rule(mapping("data.said", text), refuse, id=text, name=text, channel=text)
    client.put_ruleset("odd", [odd | {"condition": {"!==": [text, "x"]}}])
    fields = {"payload": text, "payload_is": "text", "channel": text}
    page = attempt(visit, "odd", **fields).text
    assert typed(page) == fields
    assert not re.search("<script>|<img src=x", page)
    results = page.partition('id="result"')[2]
    assert "\x1b" not in results
    assert f"{NASTY}␛[31m␛]0;title␇ </textarea>" in words(results)


def test_a_huge_run_shows_its_start_and_its_end(visit, client):
    writes = [{"path": f"data.k{n}", "logic": "x" * 1000} for n in range(30)]
    refuse = {"name": "validation", "input": {"rules": [{"logic": False, "message": "m" * 999}]}}
    wide = rule({"name": "map", "input": {"mappings": writes}}, id="w" * 5000)
    last = rule(mapping("data.done", True), id="last")
    client.put_ruleset("huge", [wide, rule(refuse, loop={"max": 5000}), last])
    page = attempt(visit, "huge").text
    shown = rows(page)
    assert shown[0].endswith("and 20 more")
    assert shown[200].startswith("Steps left out here: 4,752.")
    assert shown[-2:] == [
        "Rule, loop count 4999 › Task Objected It found fault with the message.",
        "Rule › Task Done data.done = true",
    ]
    assert "the last 50 of 5,000 errors" in page
    assert len(page) < 300_000


def test_trying_needs_operate_and_reading_needs_read(stack, database):
    stack.start_api({"STEPWELL_AUTH": "true"})

    def token(permission):
        return tokens.create_token(database, [permission], label=None).token

    with Visit(stack.url) as reader, Visit(stack.url) as operator:
        reader.sign_in(token("read"))
        assert "stepwell rules apply" in reader.page(LIST)
        with Client(stack.url, token=token("deploy")) as client:
            client.put_ruleset("card-risk", CARD_RISK)
        assert "Reject from 70 points" in reader.page(f"{LIST}/card-risk")
        assert attempt(reader, "card-risk").status_code == 403

        operator.sign_in(token("operate"))
        ran = attempt(operator, "card-risk", payload='{"amount_cents": 1}')
        assert "Outcome: ok" in ran.text
        assert "Reject from 70 points" not in ran.text


@pytest.mark.parametrize(
    ("logic", "text"),
    [
        ({"or": [{"<": [{"var": "data.a"}, 1]}, False]}, "(data.a < 1) or false"),
        ({"==": [{"var": "data.a"}, "data.a"]}, 'data.a == "data.a"'),
        ({"<": [1, 2, 3]}, '{"<":[1,2,3]}'),
        ({"var": ["data.a", 0]}, '{"var":["data.a",0]}'),
        ({"var": "true"}, '{"var":"true"}'),
        ({"and": "ab"}, '{"and":"ab"}'),
        (None, "null"),
    ],
)
def test_a_condition_reads_as_text_only_where_that_is_exact(logic, text):
    assert logic_text(logic) == text


def test_an_outline_has_groups_and_notes_and_is_bounded():
    plain = rule(mapping("data.a", 1))
    group = {"id": "g", "terminal": True, "condition": False, "tasks": plain["tasks"]}
    rollout = {"bucket_start": 0, "bucket_end": 10}
    settings = {"status": "paused", "channel": "web", "rollout": rollout, "loop": {"max": 3}}
    lines, is_cut = outline([plain | settings | {"tasks": [group]}])
    assert [(line.depth, line.kind, line.condition, "; ".join(line.notes)) for line in lines] == [
        (
            0,
            "priority 0",
            None,
            "paused; channel web; buckets from 0, below 10; loops while below 3",
        ),
        (1, "group", "false", "terminal"),
        (2, "map", None, ""),
    ]
    assert not is_cut
    lines, is_cut = outline([plain] * 1000)
    assert (len(lines), is_cut) == (MAX_LINES, True)
