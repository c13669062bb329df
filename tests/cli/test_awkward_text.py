"""Whatever a name, a value or a file name holds, every command prints it as text."""

import re
from pathlib import Path

import click
import pytest

from stepwell import Client
from stepwell.cli import main
from stepwell_engine.operations import registration
from stepwell_schema.values import dumps
from tests.support.rulesets import mapping, rule
from tests.support.waiting import wait_until

MARKUP = "[bold]<script>'\""
NAME = f"{MARKUP}\u202e"
"""The worst that the server takes as a name."""
TEXT = f"{MARKUP}\x1b[2J\x1b]0;title\x07\x9b2J\u202e\r\nError: forged"
FILE = f"{TEXT}.json"

OWN_STYLES = re.compile(r"\x1b\[(0|1|3[1-6])m")
ACTED_ON = re.compile(r"(?m)[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]|^Error: forged")

# Each command's exit status and arguments. ID is an instance that waits, and TOKEN its task.
CASES = {
    "init": [(0, TEXT), (1, TEXT), (2, FILE)],
    "validate": [(1, f"bad {FILE}"), (2, f"no {FILE}")],
    "graph": [(0, FILE), (1, f"bad {FILE}"), (1, FILE, "--process", TEXT)],
    "test": [(1, f"test {FILE}"), (1, f"bad {FILE}")],
    "explore": [(0, f"test {FILE}"), (1, f"doubt {FILE}", "--save", TEXT), (1, f"bad {FILE}")],
    "apply": [(0, FILE), (1, f"bad {FILE}"), (1, FILE, "--channel", TEXT)],
    "definitions list": [(0,)],
    "definitions get": [(0, NAME), (1, TEXT)],
    "completion": [(2, TEXT)],
    "channels list": [(0, NAME), (0, f"no {NAME}")],
    "channels set": [(0, NAME, f"set {NAME}", "1"), (1, NAME, TEXT, "1")],
    "channels delete": [(0, NAME, f"old {NAME}")],
    "channels promote": [(0, NAME, "next"), (0, f"no {NAME}", "next")],
    "channels status": [(0, NAME), (0, f"no {NAME}")],
    "run": [
        (1, NAME, "--input", dumps({"fail": TEXT}), "--wait"),
        (1, NAME, "--label", f"k:{TEXT}"),
        (1, NAME, "--input", f"@no {FILE}"),
        (2, NAME, "--set", f"count={TEXT}"),
        (2, NAME, "--set", f"{TEXT}=1"),
        (1, NAME, "--set", f"kind={MARKUP}"),
    ],
    "get": [(0, "ID"), (0, "SHORT"), (1, TEXT)],
    "logs": [(0, "ID"), (1, TEXT)],
    "export": [(1, TEXT), (1, "no-such-id", "--dir", TEXT)],
    "why": [(0, "ID"), (1, TEXT)],
    "instances": [(0,), (2, "--status", TEXT)],
    "pause": [(1, TEXT)],
    "resume": [(1, TEXT)],
    "cancel": [(1, TEXT)],
    "retry": [(1, TEXT)],
    "abandon": [(1, TEXT)],
    "supply": [(1, "ID", TEXT, "--reason", TEXT), (1, TEXT, "ask", "--reason", "why")],
    "upgrade": [(1, TEXT, "--to", "1"), (1, "ID", "--channel", f"no {NAME}")],
    "diff": [(0, FILE), (1, f"bad {FILE}")],
    "events send": [(0, NAME, NAME), (1, TEXT, TEXT)],
    "events list": [(0,)],
    "limits": [(0,), (1, "--reset", TEXT)],
    "webhooks list": [(0,)],
    "webhooks get": [(0, "kept"), (1, TEXT)],
    "webhooks deliveries": [(0, "kept"), (1, TEXT)],
    "webhooks delete": [(1, TEXT)],
    "schedules pause": [(0, "kept"), (1, TEXT)],
    "schedules resume": [(0, "kept"), (1, TEXT)],
    "schedules run": [(1, TEXT)],
    "tasks": [(0,)],
    "resolve": [
        (1, "TOKEN", "--error", TEXT, "--message", TEXT),
        (2, "TOKEN", "--set", f"{TEXT}=1"),
    ],
    "signal": [(1, "ID", TEXT), (2, "ID", "ask", "--set", f"count={TEXT}")],
    "rules run": [(0, f"rules {FILE}"), (2, f"rules {FILE}", "--payload", f"@{TEXT}.xml")],
    "rules apply": [(1, f"rules {FILE}"), (1, f"bad {FILE}", "--name", "bad")],
    "rules list": [(1, "--name", TEXT)],
    "schedules list": [(0,)],
    "schedules get": [(0, "kept"), (1, TEXT)],
    "schedules put": [(0, "put", NAME, "--every", "99h"), (1, "s", NAME, "--cron", TEXT)],
    "schedules delete": [(0, "old"), (1, TEXT)],
    "token create": [(1, "--perms", TEXT)],
    "token list": [(0,)],
    "token revoke": [(1, TEXT)],
}
# These answer with words of their own alone.
QUIET = {"events send", "rules list", "token create", "token revoke"}

SHAPE = {"properties": {"count": {"type": "integer"}, "kind": {"enum": [TEXT]}, NAME: {}}}
FIELDS = {"properties": SHAPE["properties"] | {"fail": {"type": "string", "default": ""}}}
PANIC = {"case": 'input.fail != ""', "panic": {"code": "bad", "message": "${ input.fail }"}}
ASK = {"type": "external", "input": "$: input", "result_schema": SHAPE}
DEFINITION = {
    "name": NAME,
    "input_schema": FIELDS,
    "tasks": [
        {"id": "check", "switch": [PANIC, {"goto": "next"}]},
        {"id": "ask", "action": ASK, "switch": "end"},
    ],
}
FAILING_TEST = {"process": NAME, "input": {"fail": TEXT}, "expect": {"status": "completed"}}
UNRULED = {"only_once": True, "action": {"type": "external"}}
FILES = {
    FILE: DEFINITION,
    f"bad {FILE}": {"name": TEXT, TEXT: 1, "tasks": [{"id": TEXT, "switch": TEXT}]},
    f"test {FILE}": {"definitions": [FILE], "tests": [{"name": TEXT, **FAILING_TEST}]},
    f"doubt {FILE}": {"name": NAME, "tasks": [{"id": "a", **UNRULED, "switch": "end"}]},
    f"rules {FILE}": [rule(mapping("data.said", TEXT), id=TEXT)],
}


def commands(group=main, path=()):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))
        else:
            yield " ".join((*path, name)), command


COMMANDS = dict(commands())


@pytest.fixture(scope="module")
def ids(running_stack):
    with Client(running_stack.url, token="") as client:
        for channel in (None, NAME, f"old {NAME}"):
            client.apply_definitions([DEFINITION], channel=channel)
        given = {"input": {NAME: TEXT}, "labels": {"note": NAME}}
        for name in ("kept", "old"):
            client.put_schedule(name, NAME, every="99h", **given)
        client.send_event(NAME, NAME)
        waiting = [{"id": "t", "action": {"type": "delay", "for": "99h"}, "switch": "end"}]
        client.apply_definitions([{"name": "locked", "lock": {"key": NAME}, "tasks": waiting}])
        client.start("locked")
        verify = {"scheme": "token", "header": "X-Key", "secret": "a-long-enough-secret"}
        client.put_webhook({"name": "kept", "verify": verify, "start": {"process": NAME}})
        client.create_token(["read"], label=NAME)
        started = client.start(NAME, **given, idempotency_key=NAME)
        wait_until(lambda: list(client.list_tasks()))
        (claimed,) = client.claim(NAME, lease_ms=600_000)
        return {"ID": started.id, "SHORT": started.id[-8:], "TOKEN": claimed.token}


def assert_is_text(result):
    shown = OWN_STYLES.sub("", result.output_bytes.decode())
    assert not ACTED_ON.search(shown), shown
    return shown


@pytest.mark.parametrize("name", CASES)
def test_what_a_command_prints_is_text(cli, name, ids, running_stack, monkeypatch):
    monkeypatch.setenv("STEPWELL_URL", running_stack.url)
    monkeypatch.delenv("STEPWELL_DATABASE_URL", raising=False)
    for file, content in FILES.items():
        Path(file).write_text(dumps(content))
    has_json = any("--json" in option.opts for option in COMMANDS[name].params)
    shown = ""
    for status, *given in CASES[name]:
        arguments = [*name.split(), *(ids.get(one, one) for one in given)]
        shown += assert_is_text(cli(*arguments, status=status, color=True))
        if has_json:
            assert_is_text(cli(*arguments, "--json", status=status, color=True))
    assert ("[bold]<script>" in shown) == (name not in QUIET), shown


@pytest.mark.parametrize("name", ["", "rules", *COMMANDS])
def test_a_usage_error_is_text(cli, name):
    assert "[bold]<script>" in assert_is_text(cli(*name.split(), f"--{TEXT}", status=2, color=True))


@pytest.mark.parametrize("name", ["", "rules", "schema", "definitions"])
def test_an_unexpected_argument_is_text(cli, name):
    assert "[bold]<script>" in assert_is_text(cli(*name.split(), TEXT, status=2, color=True))


def test_no_command_is_missing_from_the_table():
    print_no_users_text = {"schema", "dev", "migrate", "api", "worker", "flower"}
    assert set(COMMANDS) - print_no_users_text == {*CASES, "restored"}


def test_what_a_hold_lists_is_text(cli, rig, database_url, monkeypatch):
    monkeypatch.setenv("STEPWELL_DATABASE_URL", database_url)
    registration.put_definition(rig.engine, DEFINITION)
    rig.start(NAME, {})
    assert "[bold]<script>" in assert_is_text(cli("restored", "--hold", color=True))
