"""`stepwell dev --examples`: the examples, their shop, and some instances to look at."""

import os
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from stepwell.documents import read_file
from stepwell.documents.kinds import has_test_name, is_trigger
from stepwell.documents.rulesets import read_ruleset
from stepwell.local.ports import HOST, reserve_port
from stepwell.local.processes import Process, Supervisor
from stepwell_client.client import Client
from stepwell_client.errors import StepwellError

_PACKAGE = Path(__file__).parents[1]
# A wheel has them inside the package, and a checkout beside it.
FOLDER = _PACKAGE / "examples" if (_PACKAGE / "examples").is_dir() else _PACKAGE.parent / "examples"

_SCHEDULE = "reminders"
_BASKET = [{"sku": "tea", "quantity": 3}, {"sku": "mug", "quantity": 2}, {"sku": "kettle"}]
_PAYOUTS = [
    {"seller": "S-1", "account": "open", "cents": 12000},
    {"seller": "S-2", "account": "closed", "cents": 4550},
    {"seller": "S-3", "account": "silent", "cents": 800},
]
_LAPTOP = {"item": "laptop", "amount": 1400, "requester": "ana", "manager": "ben"}

Fields = dict[str, Any]
Start = tuple[str, str, Mapping[str, Any]]
"""A process, what the instance shows, and its input."""

# It finds the shop closed and fails, so a retry takes it to its end.
_BEFORE_THE_SHOP_OPENS: Sequence[Start] = [("track-parcel", "retry-me", {"parcel": "P-3"})]
_ONCE_IT_IS_OPEN: Sequence[Start] = [
    ("hello", "greeting", {"name": "Ada"}),
    ("order", "shipped", {"order_id": "A-1001", "card": "visa", "items": _BASKET}),
    ("order", "lost-reply", {"order_id": "A-1002", "card": "silent", "items": _BASKET[:1]}),
    ("order", "declined", {"order_id": "A-1003", "card": "declined", "items": _BASKET[1:]}),
    ("order", "cancel-me", {"order_id": "A-1", "card": "visa", "items": _BASKET, "cool_off": "2d"}),
    ("checkout", "webhook", {"order_id": "B-1001", "sku": "tea", "card": "visa"}),
    ("checkout", "early-webhook", {"order_id": "B-1002", "sku": "mug", "card": "instant"}),
    ("checkout", "no-webhook", {"order_id": "B-1003", "sku": "kettle", "card": "silent"}),
    ("pay-sellers", "batch", {"payouts": _PAYOUTS}),
    ("track-parcel", "loop", {"parcel": "P-1"}),
    ("track-parcel", "delay", {"parcel": "P-2", "pause": "1d"}),
    ("expense-approval", "approve-me", {"amount": 420, "submitter": "alice"}),
    ("expense-approval", "escalated", {"amount": 1800, "submitter": "bo", "escalate_after": "1ms"}),
    ("purchase-approval", "two-approvers", _LAPTOP),
    ("screen-payment", "safe", {"amount_cents": 2500, "card": {"country": "PT"}, "ship_to": "PT"}),
    ("screen-payment", "risk", {"amount_cents": 90000, "card": {"country": "PT"}, "ship_to": "BR"}),
    ("remind-overdue", "fan-out", {}),
    ("subscription", "billing", {"card": "visa", "price": 12, "zone": "Europe/Berlin"}),
    ("subscription", "dunning", {"card": "declined", "price": 12, "zone": "America/Lima"}),
    ("list-customers", "paging", {}),
]


class Examples:
    """Give the stack `environ`, and call `load` once it is ready."""

    def __init__(self, supervisor: Supervisor, on_line: Callable[[str, str], None]) -> None:
        self._supervisor = supervisor
        self._on_line = on_line
        self._shop_port = reserve_port()
        self.environ = {"STEPWELL_CONFIG_GLOBAL_SHOP_URL": f"http://{HOST}:{self._shop_port}"}

    def load(self, url: str) -> None:
        """Add what the server lacks. What it has stays as it is, since it may be the user's."""
        with Client(url) as client:
            try:
                try:
                    _add_rulesets(client)
                    added = self._add_definitions(client)
                    for instance_id in _start(client, _BEFORE_THE_SHOP_OPENS, only=added):
                        client.wait(instance_id, timeout_s=60)
                finally:
                    # Whatever went wrong, the instances of an earlier start need it.
                    self._open_shop(url)
                _start(client, _ONCE_IT_IS_OPEN, only=added)
                if "remind-overdue" in added:
                    _add_schedule(client)
            except StepwellError as error:
                # Not fatal: a token can only be made while the private database runs.
                self._on_line("examples", f"could not be loaded: {error}\n")

    def _add_definitions(self, client: Client) -> set[str]:
        taken = {definition.name for definition in client.list_definitions()}
        added: set[str] = set()
        for file in sorted(FOLDER.glob("*.yaml")):
            if has_test_name(file.name):
                continue
            documents = read_file(file)
            definitions = [cast(Fields, one.value) for one in documents if not is_trigger(one)]
            webhooks = [cast(Fields, one.value) for one in documents if is_trigger(one)]
            if clash := taken & {definition["name"] for definition in definitions}:
                self._on_line("examples", f'skipped {file.name}: "{min(clash)}" is there already\n')
            else:
                added.update(applied.name for applied in client.apply_definitions(definitions))
                _add_webhooks(client, webhooks)
        return added

    def _open_shop(self, stepwell_url: str) -> None:
        command = [sys.executable, "-P", str(FOLDER / "shop.py"), str(self._shop_port)]
        environ = {**os.environ, "STEPWELL_URL": stepwell_url}
        shop = Process(
            self._supervisor, "shop", command, ready_text="open", env=environ, on_line=self._on_line
        )
        shop.wait_until_ready()


def _add_rulesets(client: Client) -> None:
    for file in sorted(FOLDER.glob("rules/*.json")):
        ruleset = read_ruleset(read_file(file), source=str(file))
        if not any(client.list_rulesets(name=ruleset.name)):
            client.put_ruleset(ruleset.name, ruleset.rules, **ruleset.options)


def _add_webhooks(client: Client, webhooks: Sequence[Fields]) -> None:
    for webhook in webhooks:
        if all(stored.name != webhook["name"] for stored in client.list_webhooks()):
            client.put_webhook(webhook)


def _add_schedule(client: Client) -> None:
    if all(schedule.name != _SCHEDULE for schedule in client.list_schedules()):
        client.put_schedule(_SCHEDULE, "remind-overdue", cron="0 2 * * *", tz="Europe/Lisbon")


def _start(client: Client, starts: Sequence[Start], *, only: Collection[str]) -> list[str]:
    return [
        client.start(process, input, labels={"example": shows}).id
        for process, shows, input in starts
        if process in only
    ]
