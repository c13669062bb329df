"""An instance's page in a browser, at the widths of a desktop and a phone."""

import json
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import psycopg
import pytest
from playwright.sync_api import expect

from stepwell_api.console.times import duration, split_at_times
from stepwell_engine.machine.log import EXCERPT_BYTES
from tests.console.test_instances import ASK, LIST, fan_out, fetch, page_with, settled, start
from tests.support.console import NASTY
from tests.support.remote import Reply

ZONE = "Asia/Kolkata"
WIDTHS = pytest.mark.parametrize("width", [1280, 390])
END = {"id": "only", "switch": "end"}


@pytest.fixture
def reader(open_page, width):
    return open_page(viewport={"width": width, "height": 800}, timezone_id=ZONE)


@pytest.fixture
def without_scripts(open_page, width):
    return open_page(viewport={"width": width, "height": 800}, java_script_enabled=False)


def assert_fits(page):
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]


def written(time, zone):
    return f"{time.astimezone(ZoneInfo(zone)):%-d %b %Y, %H:%M:%S}"


def press_without_scripts(page, name):
    """By keyboard, since such a button ignores the mouse at first."""
    with page.expect_navigation():
        page.get_by_role("button", name=name).press("Enter")


@pytest.mark.parametrize(
    ("seconds", "words"),
    [
        (-1, "0 ms"),
        (0.025, "25 ms"),
        (0.9996, "1 s"),
        (1.54, "1.5 s"),
        (59.96, "1 min"),
        (125, "2 min 5 s"),
        (3599.7, "1 h"),
        (5400, "1 h 30 min"),
        (86_399, "1 d"),
        (36 * 3600, "1 d 12 h"),
        (1000 * 86_400, "1,000 d"),
    ],
)
def test_a_duration_keeps_its_two_largest_units(seconds, words):
    assert duration(timedelta(seconds=seconds)) == words


def test_only_real_times_in_the_engines_phrases_are_written_out():
    time = "2027-01-04T09:00:00Z"
    assert split_at_times(f"It times out at {time}.") == ["It times out at ", time, "."]
    for message in (f"the card expired at {time}", "It times out at 2027-02-30T09:00:00Z."):
        assert split_at_times(message) == [message]


@WIDTHS
def test_a_long_wait_shows_when_it_ends(client, visit, reader, without_scripts):
    nap = {"id": "nap", "action": {"type": "delay", "for": "36h"}, "switch": "end"}
    instance = start(client, "napping", nap)
    page_with(visit, instance, "Waits for a delay")
    ends = datetime.fromisoformat(client.why(instance).raw["waits"][0]["until"])
    in_zone = f"{written(ends, ZONE)} GMT+5:30 (in 1 d 12 h)"

    reader.goto(f"{client.url}{LIST}/{instance}")
    expect(reader.locator("#why")).to_contain_text(f"Ends {in_zone}")
    expect(reader.locator("#timeline")).to_contain_text("Began to wait for 1 d 12 h")
    reader.get_by_role("button", name="Pause").press("Enter")
    expect(reader.locator("#why")).to_contain_text(f"Its wait ends {in_zone}")
    assert_fits(reader)

    without_scripts.goto(reader.url)
    expect(without_scripts.locator(".until")).to_have_text(
        f"Its wait ends {written(ends, 'UTC')} UTC"
    )
    without_scripts.get_by_role("link", name="Cancel").click()
    expect(without_scripts.get_by_role("heading", level=1)).to_contain_text("Cancel napping")
    assert client.get_instance(instance).status == "paused"
    assert_fits(without_scripts)
    press_without_scripts(without_scripts, "Cancel the instance")
    assert client.get_instance(instance).status == "cancelled"


@WIDTHS
def test_a_timeline_has_dates_by_the_readers_days(client, running_stack, reader, without_scripts):
    instance = settled(client, start(client, "slow", END))
    # In the reader's zone, the second is already on the day of the third.
    times = ["2027-01-04T09:00:00.025Z", "2027-01-06T20:00:00Z", "2027-01-07T01:00:00Z"]
    with psycopg.connect(running_stack.database_url) as connection:
        connection.execute("DELETE FROM stepwell.logs WHERE instance_id = %s", [instance])
        connection.execute(
            """INSERT INTO stepwell.logs (instance_id, time, level, event, task)
            SELECT %s, unnest(%s::timestamptz[]), 'info', 'work_started', 'only'""",
            [instance, times],
        )
        connection.execute(
            """UPDATE stepwell.instances SET created_at = '2027-01-04T09:00:00.990Z',
                updated_at = '2027-01-04T09:00:01.015Z' WHERE id = %s""",
            [instance],
        )
    for page, zone, shown in [
        (
            reader,
            "GMT+5:30",
            ["4 Jan 2027, 14:30:00.025", "7 Jan 2027, 01:30:00.000", "06:30:00.000"],
        ),
        (
            without_scripts,
            "UTC",
            ["4 Jan 2027, 09:00:00.025", "6 Jan 2027, 20:00:00.000", "7 Jan 2027, 01:00:00.000"],
        ),
    ]:
        page.goto(f"{client.url}{LIST}/{instance}")
        expect(page.locator("#timeline time")).to_have_text([f"{one} {zone}" for one in shown])
        expect(page.locator("#facts")).to_contain_text("Took25 ms")
        assert_fits(page)


@WIDTHS
def test_a_retry_that_fails_again_says_so_and_a_cut_body_has_its_size(client, remote, reader):
    body = NASTY + "x" * 70_000
    url = remote.script("/pay", *[Reply(status=500, body=body)] * 3, Reply())
    note = "n" * 9000
    call = start(client, "stubborn", fetch(url), value=note, input_schema={"type": "string"})
    address = f"{client.url}{LIST}/{settled(client, call)}"
    reader.goto(address)
    notice, retry = reader.locator("#failed-again"), reader.get_by_role("button", name="Retry")
    expect(notice).to_have_count(0)
    for words in ("It was retried, and failed again.", "failed again: 2 times in a row."):
        retry.press("Enter")
        expect(notice).to_contain_text(words)

    reader.get_by_text(f"Response: {len(body):,} bytes, and only its start was kept").first.click()
    expect(reader.locator("main")).not_to_contain_text("The API gives all")
    assert_fits(reader)
    for link, whole in [
        ("Open what was kept", body[:EXCERPT_BYTES]),
        ("Open all of it", json.dumps(note)),
    ]:
        href = reader.get_by_role("link", name=link).first.get_attribute("href")
        reply = reader.request.get(client.url + href)
        assert (reply.headers["content-type"], reply.text()) == ("text/plain; charset=utf-8", whole)

    retry.press("Enter")
    expect(reader.locator("main .badge").first).to_have_text("completed")
    expect(notice).to_have_count(0)


@WIDTHS
def test_children_have_the_keys_of_the_version_that_started_them(client, visit, reader, width):
    def tasks(*keys):
        by_key = {"type": "child_map", "children": {key: {"name": "part"} for key in keys}}
        listed = {"type": "child_list", "name": "part", "over": [{}]}
        return [
            {"id": "book", "action": by_key, "switch": "next"},
            {"id": "each", "action": listed, "switch": "next"},
            {"id": "one", "action": {"type": "child", "name": "part"}, "switch": "next"},
            ASK,
        ]

    client.put_definition({"name": "part", "tasks": [END]})
    root = start(client, f"trip-{width}", *tasks("hotel", "flight", NASTY))
    page_with(visit, root, "Waits for an answer")
    client.put_definition({"name": f"trip-{width}", "tasks": tasks("a", "b", "c")})
    client.upgrade(root, version=2)

    reader.goto(f"{client.url}{LIST}/{root}")
    places = [f"{NASTY} of book", "flight of book", "hotel of book", "0 of each", "one"]
    expect(reader.locator("#children td.place")).to_have_text(places)
    assert_fits(reader)
    reader.get_by_role("row").filter(has_text="hotel").get_by_role("link").click()
    expect(reader.locator("#facts")).to_contain_text("From task book, key hotel")


@WIDTHS
def test_a_cancel_ends_the_advice_for_failed_children(client, visit, reader):
    root = fan_out(client, "called-off", ["fail", "wait"])
    page_with(visit, root, "Waits for an answer")
    page_with(visit, root, "Failing at fan")
    (child,) = client.list_instances(parent_id=root, status="failed")
    reader.goto(f"{client.url}{LIST}/{child.id}")
    expect(reader.locator("#at-top")).to_have_text("You can retry at its root.")
    client.cancel(root)
    expect(reader.locator("#error")).to_contain_text(
        "Its tree was cancelled, so it needs no repair"
    )
    expect(reader.locator("#at-top, #supply")).to_have_count(0)
    assert_fits(reader)
    reader.goto(client.url)
    expect(reader.locator("#process-item")).not_to_contain_text("attention")
    assert_fits(reader)


@WIDTHS
def test_what_cannot_be_taken_back_is_asked_first_without_scripts(client, remote, without_scripts):
    page, url = without_scripts, remote.script("/charge", Reply(status=500), Reply())
    instance = settled(client, start(client, "charged", fetch(url, only_once=True)))
    page.goto(f"{client.url}{LIST}/{instance}/retry?force=true")
    expect(page.get_by_role("alert")).to_contain_text("is only_once")
    assert len(remote.calls("/charge")) == 1
    assert_fits(page)
    press_without_scripts(page, "Retry with force")
    assert client.wait(instance, timeout_s=60).status == "completed"
    page.goto(f"{client.url}{LIST}/{instance}/retry")
    expect(page).to_have_url(f"{client.url}{LIST}/{instance}")

    client.put_definition({"name": "yearly", "tasks": [END]})
    before = client.put_schedule("leap", "yearly", cron="0 0 29 2 *").last_instance
    page.goto(f"{client.url}/console/schedules")
    assert_fits(page)
    page.get_by_role("link", name="Run now").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Run leap now?")
    assert client.get_schedule("leap").last_instance == before
    assert_fits(page)
    press_without_scripts(page, "Run now")
    expect(page).to_have_url(f"{client.url}{LIST}/{client.get_schedule('leap').last_instance}")
