"""Lists and numbers in Chromium, in the forms that are made from a schema."""

from decimal import Decimal

import pytest
from playwright.sync_api import expect

from tests.support.waiting import wait_until

LINE = {
    "properties": {
        "sku": {"type": "string"},
        "weight": {"type": "number", "exclusiveMinimum": 0},
        "tags": {"items": {"type": "string"}, "maxItems": 2},
        "pin": {"type": "string", "secret": True},
    },
    "required": ["sku"],
}
ORDER = {
    "properties": {"items": {"items": LINE, "minItems": 1}, "credit": {"type": "integer"}},
    "required": ["items"],
}
COUNTS = {"properties": {"counts": {"items": {"type": "integer"}}}, "required": ["counts"]}

DESKTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True}
PLAIN_PHONE = PHONE | {"java_script_enabled": False}


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def row(page, number):
    return page.get_by_role("group", name=f"Items, Row {number}", exact=True)


@pytest.fixture
def name(request):
    return request.node.name[-60:]


def open_order(client, name, page):
    tasks = [{"id": "done", "switch": "end"}]
    client.put_definition({"name": name, "input_schema": ORDER, "tasks": tasks})
    page.goto(f"{client.url}/console/start?name={name}")


@pytest.mark.parametrize("device", [DESKTOP, PLAIN_PHONE], ids=["desktop", "plain phone"])
def test_an_order_with_two_items_is_started(client, name, open_page, device):
    page = open_page(**device)
    open_order(client, name, page)
    row(page, 1).get_by_label("Sku").fill("kettle")
    for number, sku in [(2, "tea"), (3, "")]:
        button(page, "Add a row to Items").click()
        expect(row(page, number).get_by_label("Sku")).to_be_focused()
        row(page, number).get_by_label("Sku").fill(sku)
    row(page, 2).get_by_label("Tags, Row 1").fill("green")
    button(row(page, 2), "Add a row to Tags").click()
    row(page, 2).get_by_label("Tags, Row 2").fill("loose")
    expect(button(row(page, 2), "Add a row to Tags")).to_be_disabled()
    button(page, "Remove row 1 of Items").press("Enter")
    expect(row(page, 1).get_by_label("Sku")).to_have_value("tea")
    expect(button(page, "Add a row to Items")).to_be_focused()

    row(page, 1).get_by_label("Weight").fill("1,5")
    row(page, 2).get_by_label("Weight").fill("0")
    page.get_by_label("Credit").fill("2.5")
    page.get_by_label("Credit").press("Enter")
    for field, fault in [
        (row(page, 2).get_by_label("Sku"), "Needs an answer."),
        (row(page, 2).get_by_label("Weight"), "Must be above 0."),
        (page.get_by_label("Credit"), "Must be a whole number."),
    ]:
        expect(field).to_have_accessible_description(fault)
    expect(row(page, 1)).to_contain_text("A comma could mark decimals or thousands")
    assert page.evaluate("document.documentElement.scrollWidth") == device["viewport"]["width"]
    assert list(client.list_instances(process=name)) == []

    row(page, 1).get_by_label("Weight").fill(".5")
    row(page, 2).get_by_label("Weight").fill("+5")
    row(page, 2).get_by_label("Sku").fill("mug")
    page.get_by_label("Credit").fill("-2")
    button(page, "Start").click()
    page.wait_for_url("**/console/instances/*")
    (instance,) = client.list_instances(process=name)
    tea = {"sku": "tea", "weight": Decimal("0.5"), "tags": ["green", "loose"]}
    expected = {"items": [tea, {"sku": "mug", "weight": 5}], "credit": -2}
    assert client.get_instance(instance.id).input == expected


def test_back_brings_every_row_so_that_nothing_starts_twice(client, name, page):
    open_order(client, name, page)
    page.get_by_label("Sku").fill("tea")
    page.get_by_label("Pin").fill("typed-pin")
    button(page, "Add a row to Items").click()
    row(page, 2).get_by_label("Sku").fill("mug")
    button(page, "Start").click()
    page.wait_for_url("**/console/instances/*")
    page.go_back()
    expect(row(page, 2).get_by_label("Sku")).to_have_value("mug")
    assert "typed-pin" not in str(page.evaluate("history.state"))
    button(page, "Start").click()
    expect(page.get_by_role("alert")).to_contain_text("Already started")


def test_a_row_that_is_being_removed_cannot_be_sent(client, name, page):
    open_order(client, name, page)
    page.get_by_label("Sku").fill("tea")
    button(page, "Add a row to Items").click()
    row(page, 2).get_by_label("Sku").fill("mug")

    held = []
    page.route("**/console/start?*", lambda route: held.append(route), times=1)
    with page.expect_request("**/console/start?*"):
        button(page, "Remove row 2 of Items").press("Enter")
    page.locator("button.primary").click(force=True, no_wait_after=True)
    assert page.evaluate("[...document.forms].some((form) => form.hasBeenSent)") is False
    wait_until(lambda: page.evaluate("true") and held)[0].continue_()
    expect(row(page, 2)).to_have_count(0)
    button(page, "Start").click()
    page.wait_for_url("**/console/instances/*")
    (instance,) = client.list_instances(process=name)
    assert client.get_instance(instance.id).input == {"items": [{"sku": "tea"}]}

    # After a reload the form is a new one, and Back must not bring the older rows.
    page.go_back()
    expect(page.get_by_label("Sku")).to_have_value("tea")
    page.reload()
    assert page.evaluate("history.state") is None


def test_a_phone_gets_a_keypad_and_a_minus_and_a_new_row_loses_no_secret(client, name, open_page):
    page = open_page(**PHONE)
    open_order(client, name, page)
    credit = page.get_by_label("Credit")
    expect(page.get_by_label("Weight")).to_have_attribute("inputmode", "decimal")
    expect(credit).to_have_attribute("inputmode", "numeric")
    credit.fill("7")
    for expected in ("-7", "7"):
        button(page, "Change the sign").tap()
        expect(credit).to_have_value(expected)

    page.get_by_label("Pin").fill("4711")
    button(page, "Add a row to Items").tap()
    expect(row(page, 2)).to_be_visible()
    expect(row(page, 1).get_by_label("Pin")).to_have_value("4711")
    expect(page.locator(".fault")).to_have_count(0)

    # A form that is out of date comes back as a whole page.
    page.context.clear_cookies()
    button(page, "Add a row to Items").tap()
    expect(page.get_by_role("alert")).to_contain_text("has not been sent")
    expect(row(page, 3)).to_be_visible()

    plain = open_page(**PLAIN_PHONE)
    plain.goto(page.url)
    assert plain.get_by_label("Credit").get_attribute("inputmode") is None


@pytest.mark.parametrize(
    ("path", "device"),
    [("inbox/{}", DESKTOP), ("instances/{}/supply", PHONE)],
    ids=["inbox", "supply"],
)
def test_an_answer_has_rows_too(client, name, open_page, path, device):
    action = {"type": "external", "result_schema": COUNTS}
    task = {"id": "count", "action": action, "output": "$: self.result", "switch": "end"}
    client.put_definition({"name": name, "tasks": [task], "output": "$: outputs.count"})
    instance = client.start(name).id
    wait_until(lambda: list(client.list_tasks(process=name)))
    page = open_page(**device)
    page.goto(f"{client.url}/console/{path.format(instance)}")
    page.get_by_label("Counts, Row 1").fill("3")
    if "supply" in path:
        page.locator("#succeeded").get_by_label("Reason").fill("Counted again.")
    button(page, "Add a row to Counts").click()
    page.get_by_label("Counts, Row 2").fill("+4")
    page.keyboard.press("Enter")
    assert client.wait(instance, timeout_s=60).output == {"counts": [3, 4]}
