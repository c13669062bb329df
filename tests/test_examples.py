"""The examples, the demo, and the code in the manual."""

import os
import re
import shlex
import signal
import subprocess
import sys
import textwrap
from datetime import time
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import psutil
import pytest
import requests
from click.testing import CliRunner

from stepwell import Client
from stepwell.cli import main
from stepwell.documents import read_file
from tests.support.examples import DEFINITION_FILES, EXAMPLES, definitions_calling, open_shop
from tests.support.stack import clean_environ
from tests.support.waiting import wait_until

ROOT = Path(__file__).parent.parent


def blocks(page, language):
    fence = rf"^( *)```{language}\n(.*?)^\1```"
    found = re.findall(fence, page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)
    return [re.sub(rf"(?m)^{indent}", "", text) for indent, text in found]


def definitions_on(page):
    return [
        block
        for block in blocks(page, "yaml")
        if re.search(r"(?m)^name:", block) and re.search(r"(?m)^tasks:", block)
    ]


PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_every_example_is_valid_and_has_its_children():
    result = CliRunner().invoke(main, ["validate", *map(str, DEFINITION_FILES)])
    expected = r"\d+ definitions, 1 webhook checked, no problems.\n"
    assert re.fullmatch(expected, result.output), result.output


@pytest.mark.parametrize("page", [*filter(definitions_on, PAGES)], ids=lambda page: page.name)
def test_the_definitions_of_a_page_are_valid_together(page):
    # The tutorial shows one process twice, and its own test runs both.
    by_name = {re.search(r"(?m)^name:.*", block)[0]: block for block in definitions_on(page)}
    result = CliRunner().invoke(main, ["validate", "-"], input="---\n".join(by_name.values()))
    assert result.exit_code == 0, result.output


@pytest.mark.parametrize("name", ["guides.md", "undo.md"])
def test_the_yaml_of_the_guides_is_taken_from_the_examples(name):
    files = [file.read_text(encoding="utf-8") for file in EXAMPLES.glob("*.yaml")]
    page = ROOT / "docs" / name
    excerpts = set(blocks(page, "yaml")) - set(definitions_on(page))
    assert excerpts
    for excerpt in excerpts:
        indented = [textwrap.indent(excerpt, " " * width) for width in range(0, 10, 2)]
        assert any(text in file for text in indented for file in files), excerpt


def test_the_cli_page_covers_every_command_and_option_of_the_client_side():
    page = (ROOT / "docs/cli.md").read_text(encoding="utf-8")
    for name, command in main.commands.items():
        assert f"stepwell {name}" in page
        if command.callback.__module__.split(".")[-1] not in ("servers", "flower", "tokens"):
            leaves = getattr(command, "commands", {name: command}).values()
            params = [param for leaf in leaves for param in leaf.params]
            options = [text for param in params for text in param.opts if "--" in text]
            assert [option for option in options if option not in page] == []


@pytest.mark.parametrize(
    ("page", "language", "interpreter"),
    [
        ("cli.md", "sh", ["sh", "-e"]),
        ("client.md", "python", [sys.executable]),
        ("external-tasks.md", "sh", ["sh", "-e"]),
        ("rules.md", "sh", ["sh", "-e"]),
    ],
)
def test_the_code_of_a_page_runs(running_stack, tmp_path, page, language, interpreter):
    page = ROOT / "docs" / page
    (tmp_path / "examples").symlink_to(EXAMPLES)
    (tmp_path / "label.yaml").write_text("---\n".join(definitions_on(page)))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    # These serve until they are stopped, so the tests of the worker run them.
    code = [block for block in blocks(page, language) if "stepwell.Worker(" not in block]
    done = subprocess.run(
        [*interpreter, "-c", "\n".join(code)],
        env=clean_environ() | {"STEPWELL_URL": running_stack.url, "PATH": path},
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    assert "completed" in done.stdout


def test_the_python_of_the_rules_page_passes_its_own_assertions(running_stack, monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("STEPWELL_URL", running_stack.url)
    names = {}
    exec("\n".join(blocks(ROOT / "docs/rules.md", "python")), names)
    assert names["stored"].name == "card-risk"


@pytest.fixture(scope="module")
def shop_url(running_stack):
    with open_shop(running_stack.url) as url:
        yield url


@pytest.fixture(scope="module")
def client(running_stack, shop_url):
    """With the examples applied, and calling a shop of their own."""
    with Client(running_stack.url) as client:
        (card_risk,) = read_file(EXAMPLES / "rules/card-risk.json")
        client.put_ruleset("card-risk", card_risk.value)
        client.apply_definitions(definitions_calling(shop_url, *DEFINITION_FILES))
        yield client


def run(client, process, **fields):
    return client.wait(client.start(process, fields).id, timeout_s=60)


def test_an_order_whose_charge_gets_no_answer_finds_it_and_goes_on(client):
    items = [{"sku": "tea", "quantity": 3}]
    order = run(client, "order", order_id="A", card="silent", items=items)
    assert list(order.outputs) == ["reserve", "find_charge", "ship"]
    assert (order.output["total"], order.output["charge_id"]) == (Decimal("12.30"), "C-1")


@pytest.mark.parametrize(
    ("card", "sku", "code"),
    [("declined", "tea", "card_declined"), ("visa", "cake", "out_of_stock")],
)
def test_an_order_that_cannot_go_ahead_raises(client, card, sku, code):
    order = run(client, "order", order_id=code, card=card, items=[{"sku": sku}])
    assert (order.status, order.error_code) == ("raised", code)


def test_polling_ends_on_delivery_or_gives_up(client):
    assert run(client, "track-parcel", parcel="near").output == {"polls": 3}
    assert run(client, "track-parcel", parcel="far", max_polls=2).error_code == "not_delivered"


def test_a_subscription_whose_charge_gets_no_answer_finds_it_in_the_shop(client):
    done = run(client, "subscription", card="silent", price=Decimal("11.9"), zone="UTC", months=1)
    assert done.output == {"total": "EUR 11.90"}
    assert "find_charge" in {entry.task for entry in client.list_logs(done.id)}


def test_the_shop_gives_its_customers_only_for_a_token_of_the_right_client(shop_url):
    assert requests.get(f"{shop_url}/customers").status_code == 401
    grant = {"grant_type": "client_credentials"}
    assert requests.post(f"{shop_url}/token", grant, auth=("stepwell", "no")).status_code == 401


def test_an_expense_that_nobody_answers_goes_to_a_manager(client):
    expense = {"amount": Decimal("75.50"), "submitter": "u-17"}
    started = client.start("expense-approval", expense | {"escalate_after": "50ms"})
    (task,) = wait_until(lambda: list(client.list_tasks(task="manager_approval")))
    assert task.input == expense
    client.resolve(task.token, {"approved": False})
    assert client.wait(started.id, timeout_s=60).output == {"approved": False, "escalated": True}


def test_each_approver_of_a_purchase_is_mailed_and_then_the_requester(client, shop_url):
    def mailed():
        return {one["to"]: one["text"] for one in requests.get(f"{shop_url}/mails").json()["mails"]}

    request = {"item": "lamp", "amount": 80, "requester": "ana", "manager": "ben"}
    started = client.start("purchase-approval", request)
    for task, reader in [("manager", "ben"), ("finance", "finance")]:
        wait_until(lambda reader=reader: reader in mailed())
        client.signal(started.id, task, {"approved": True})
    wait_until(lambda: "ana" in mailed())
    notice = "Notice 1: lamp is in your inbox"
    assert mailed() == {"ben": notice, "finance": notice, "ana": "lamp: approved"}


def test_with_the_tokens_of_the_guide_nobody_approves_twice(stack, shop_url):
    stack.start_worker(wait=False)
    stack.start_api({"STEPWELL_AUTH": "true"})
    admin = CliRunner().invoke(main, ["token", "create", "--perms", "admin"], env=stack.environ)
    token = admin.stdout.strip()
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with Client(stack.url, token=token) as client:
        client.apply_definitions(definitions_calling(shop_url, EXAMPLES / "purchase.yaml"))
        subprocess.run(
            ["sh", "-ec", "\n".join(blocks(ROOT / "docs/guides.md", "sh"))],
            env=clean_environ()
            | {"STEPWELL_URL": stack.url, "STEPWELL_TOKEN": token, "PATH": path},
            check=True,
            timeout=120,
        )
        (purchase,) = client.list_instances()
        assert client.get_instance(purchase.id).output == {"approved_by": ["ben", "cy"]}


def test_the_approval_worker_approves_refuses_or_raises(client):
    command = [sys.executable, EXAMPLES / "approval_worker.py"]
    with subprocess.Popen(command, env=clean_environ() | {"STEPWELL_URL": client.url}) as worker:
        try:
            small, large, huge = (
                run(client, "expense-approval", amount=amount, submitter="u-17")
                for amount in (420, 5_000, 50_000)
            )
        finally:
            worker.terminate()
    assert small.output == {"approved": True, "escalated": False}
    assert large.output == {"approved": False, "escalated": False}
    assert (huge.status, huge.error_code) == ("raised", "over_budget")
    assert worker.returncode == 0


def test_a_payment_of_low_risk_is_cleared_by_the_rules(client):
    payment = {"amount_cents": 90_000, "card": {"country": "PT"}, "ship_to": "PT"}
    assert run(client, "screen-payment", **payment).output == {"approved": True, "score": 40}


def test_a_payment_that_the_rules_reject_goes_to_an_analyst(client):
    payment = {"amount_cents": 90_000, "card": {"country": "PT"}, "ship_to": "NZ"}
    started = client.start("screen-payment", payment)
    (task,) = wait_until(lambda: list(client.list_tasks(process="screen-payment")))
    assert task.input["reason"] == "VALIDATION_ERROR: the risk score is 75"
    client.resolve(task.token, {"approved": False})
    assert client.wait(started.id, timeout_s=60).output == {"approved": False, "score": None}


def test_a_schedule_starts_the_nightly_batch_which_keeps_to_its_rate(client):
    header = (EXAMPLES / "nightly.yaml").read_text(encoding="utf-8")
    command = shlex.split(re.search(r"(?m)^# +stepwell (schedules .*)", header)[1])
    result = CliRunner().invoke(main, command, env={"STEPWELL_URL": client.url})
    assert result.exit_code == 0, result.output
    next_at = client.get_schedule("reminders").next_at
    assert next_at.astimezone(ZoneInfo("Europe/Lisbon")).time() == time(2)

    # The same schedule, without the wait for the night.
    client.put_schedule("reminders", "remind-overdue", every="1s")
    try:
        started = wait_until(lambda: client.get_schedule("reminders").last_instance)
    finally:
        client.delete_schedule("reminders")
    batch = client.wait(started, timeout_s=60)
    assert batch.labels == {"schedule": "reminders"}
    assert batch.output == {"sent": 11, "unreachable": ["I-7"]}

    trail = [entry for entry in client.list_logs(started, recursive=True) if entry.depth == 1]
    # The shop refuses its tenth call whatever the pace.
    assert {entry.code for entry in trail if entry.event == "retry_scheduled"} == {"http.429"}
    # Twelve texts at five a second.
    times = [entry.time for entry in trail]
    assert (max(times) - min(times)).total_seconds() >= 2


@pytest.fixture
def demo():
    with subprocess.Popen(
        [sys.executable, EXAMPLES / "demo.py"],
        env=clean_environ(),
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell starts background jobs with Ctrl-C ignored, and children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as demo:
        yield demo
        demo.terminate()


def stack_of(demo):
    """The demo's processes and its data folder, once it has begun to run commands."""
    assert any(line.startswith("$ stepwell apply") for line in demo.stdout)
    started = psutil.Process(demo.pid).children(recursive=True)
    dev = next(process for process in started if "--data-dir" in process.cmdline())
    return started, Path(dev.cmdline()[-1])


def assert_gone(started, data_dir):
    _, alive = psutil.wait_procs(started, timeout=10)
    assert [process for process in alive if process.status() != psutil.STATUS_ZOMBIE] == []
    assert not data_dir.exists()


def test_the_demo_completes_an_order_and_stops_everything(demo):
    stack = stack_of(demo)
    output = demo.stdout.read()
    assert demo.wait() == 0, output
    for expected in ("retry_scheduled", "delay_armed", "child_collected", '"total": 76.90'):
        assert expected in output
    assert "6 tries to reserve, 2 charges, 3 parcels, 1 refund and 1 release" in output
    assert_gone(*stack)


def test_ctrl_c_stops_the_demo_and_everything_in_it(demo):
    stack = stack_of(demo)
    os.killpg(demo.pid, signal.SIGINT)
    assert demo.wait(timeout=60) != 0
    assert_gone(*stack)
