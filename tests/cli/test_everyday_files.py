"""Every command that reads a user's file, on that file as editors and shells save it."""

import io
import json
from dataclasses import dataclass
from pathlib import Path

import pytest
from click.testing import CliRunner
from ruamel.yaml import YAML

import stepwell
from stepwell.cli import main
from stepwell_engine.errors import SetupError
from stepwell_engine.settings import read_seed_tokens
from stepwell_schema.values import dumps, loads
from tests.support.rulesets import mapping, rule
from tests.support.waiting import wait_until

TOWN = "Plzeň, 東京"
VALUE = {"town": TOWN, "count": 9007199254740993}
ASK = {
    "name": "ask",
    "tasks": [
        {
            "id": "ask",
            "action": {"type": "external", "result_schema": {}, "raises": {"declined": {}}},
            "on_error": [{"code": ["declined"], "goto": "end"}],
            "switch": "end",
        }
    ],
    "output": "$: error.data ?? outputs.ask",
}
GREET = {"name": "greet", "tasks": [{"id": "end_it", "switch": "end"}], "output": VALUE}
RULES = {"name": "towns", "rules": [rule(mapping("data.town", TOWN))]}
PARSE = {"name": "parse_json", "input": {"source": "payload", "target": "payload"}}


def a_test(**files):
    return {**files, "tests": [{"name": TOWN, "process": "greet", "expect": {"output": VALUE}}]}


@dataclass
class Form:
    name: str
    """The file's. With - it is given on standard input."""
    text: str = "{yaml}"
    encoding: str = "utf-8"
    newline: str = "\n"
    refusal: str | None = None

    def bytes_of(self, value):
        yaml, stream = YAML(typ="safe", pure=True), io.StringIO()
        yaml.default_flow_style = False
        yaml.dump(value, stream)
        as_json = json.dumps(value, indent="\t", ensure_ascii=False)
        text = self.text.format(yaml=stream.getvalue(), json=as_json, open_json=as_json[:-2])
        return text.replace("\n", self.newline).encode(self.encoding, errors="replace")


FORMS = {
    "clean": Form("a.yaml"),
    "Notepad": Form("a.yaml", encoding="utf-8-sig", newline="\r\n"),
    "Notepad JSON": Form("a.json", "{json}", encoding="utf-8-sig", newline="\r\n"),
    "UTF-16": Form("a.yaml", encoding="utf-16", refusal="save the file as UTF-8"),
    "comment first": Form("a.yaml", "# Účty\n\n{yaml}"),
    "empty documents": Form("a.yaml", "---\n# none\n---\n{yaml}---\n"),
    "joined files": Form("a.yaml", "\ufeff# Header\n---\n\ufeff{yaml}"),
    "yml": Form("a.yml"),
    "JSON as yml": Form("a.yml", "{json}"),
    "upper case": Form("A.YAML"),
    "upper case JSON": Form("A.JSON", "{json}"),
    "spaces": Form("Mé soubory/a (2).yaml"),
    "piped": Form("-"),
    "piped JSON": Form("-", "{json}"),
    "piped JSON documents": Form("-", "{json}\n---\n"),
    "piped UTF-16": Form("-", "{json}", encoding="utf-16", refusal="save the file as UTF-8"),
    "code page": Form("a.yaml", "# Účty\n{yaml}", "cp1250", refusal="save the file as UTF-8"),
    "tabs in YAML": Form("a.yaml", "x-a:\n\tb: 1\n{yaml}", refusal="use spaces, not tabs"),
    "comment in JSON": Form("A.JSON", "// Note\n{json}", refusal="JSON has no comments"),
    "piped comment": Form("-", "/* Note */ {json}", refusal="JSON has no comments"),
    "trailing comma": Form("a.json", "{open_json},}}", refusal="trailing comma"),
    "piped NaN": Form("-", '{open_json}, "x-a": NaN}}', refusal="JSON is malformed"),
    "decimal comma": Form("a.yaml", "x-a: {{sum: 12,50}}\n{yaml}", refusal="has a comma, quote it"),
}


class User:
    """Each method runs one command on a file, and checks what came of it."""

    def __init__(self, client):
        self.client = client
        self.piped = None

    def run(self, *arguments):
        environ = {"STEPWELL_URL": self.client.url, "STEPWELL_TOKEN": None}
        result = CliRunner().invoke(
            main, arguments, input=self.piped, env=environ, catch_exceptions=False
        )
        if result.exit_code:
            raise Refused(result.output)
        return result.stdout

    def validate(self, file):
        assert self.run("validate", file) == "1 definition checked, no problems.\n"

    def graph(self, file):
        assert '"end_it<br>switch"' in self.run("graph", file)

    def apply(self, file):
        [applied] = loads(self.run("apply", file, "--json"))
        assert self.client.get_definition("greet", version=applied["version"]).definition == GREET

    def apply_folder(self, file):
        self.apply("files")

    def run_input(self, file):
        instance_id = self.run("run", "ask", "--input", f"@{file}").strip()
        assert self.client.get_instance(instance_id).input == VALUE

    def schedule_input(self, file):
        self.run("schedules", "put", "s", "ask", "--every=1h", "--paused", "--input", f"@{file}")
        assert self.client.get_schedule("s").input == VALUE

    def resolve_result(self, file):
        self._answer(lambda id: ["resolve", self._token(id), "--result", f"@{file}"])

    def resolve_data(self, file):
        self._answer(lambda id: ["resolve", self._token(id), *DECLINED, f"@{file}"])

    def signal_result(self, file):
        self._answer(lambda id: ["signal", id, "ask", "--result", f"@{file}"])

    def signal_data(self, file):
        self._answer(lambda id: ["signal", id, "ask", *DECLINED, f"@{file}"])

    def rules_apply(self, file):
        version = loads(self.run("rules", "apply", file, "--json"))["version"]
        assert self.client.get_ruleset("towns", version=version).rules == RULES["rules"]

    def rules_run(self, file):
        assert loads(self.run("rules", "run", file, "--json"))["data"] == {"town": TOWN}

    def rules_payload(self, file):
        assert self._message("--payload", file)["data"]["payload"] == VALUE

    def rules_data(self, file):
        assert self._message("--data", file)["data"].items() >= VALUE.items()

    def rules_metadata(self, file):
        assert self._message("--metadata", file)["metadata"].items() >= VALUE.items()

    def test_file(self, file):
        assert f"ok    {TOWN}" in self.run("test", file)

    def test_definitions(self, file):
        Path("own.yaml").write_text(dumps(a_test(definitions=[file])), encoding="utf-8")
        self.test_file("own.yaml")

    def _answer(self, command):
        instance_id = self.client.start("ask").id
        self.run(*command(instance_id))
        assert self.client.wait(instance_id, timeout_s=60).output == VALUE

    def _token(self, instance_id):
        def tokens():
            return [t.token for t in self.client.list_tasks() if t.token.startswith(instance_id)]

        return wait_until(tokens)[0]

    def _message(self, option, file):
        Path("parse.json").write_text(dumps(rule(PARSE)))
        return loads(self.run("rules", "run", "parse.json", option, f"@{file}", "--json"))


class Refused(Exception):
    pass


DECLINED = ["--error", "declined", "--message", "No", "--data"]
COMMANDS = {
    **dict.fromkeys([User.validate, User.apply, User.apply_folder, User.test_definitions], GREET),
    **dict.fromkeys([User.run_input, User.schedule_input], VALUE),
    **dict.fromkeys([User.resolve_result, User.resolve_data], VALUE),
    **dict.fromkeys([User.signal_result, User.signal_data], VALUE),
    **dict.fromkeys([User.rules_apply, User.rules_run], RULES),
    **dict.fromkeys([User.rules_payload, User.rules_data, User.rules_metadata], VALUE),
    User.graph: GREET,
    User.test_file: a_test(definitions=["greet.json"]),
}
NEED_A_PATH = (User.apply_folder, User.test_definitions, User.test_file)


@pytest.fixture(scope="module")
def client(running_stack):
    with stepwell.Client(running_stack.url) as client:
        client.put_definition(ASK)
        yield client


@pytest.mark.parametrize(
    ("command", "form"),
    [
        pytest.param(command, form, id=f"{command.__name__}-{title}")
        for command in COMMANDS
        for title, form in FORMS.items()
        if not (form.name == "-" and command in NEED_A_PATH)
    ],
)
def test_a_file_gives_the_clean_result_or_the_cause(client, tmp_path, monkeypatch, command, form):
    monkeypatch.chdir(tmp_path)
    user, content = User(client), form.bytes_of(COMMANDS[command])
    if form.name == "-":
        path, user.piped = Path("-"), content
    else:
        path = Path("files", form.name)
        path.parent.mkdir(parents=True)
        path.write_bytes(content)
        if command is User.test_file:
            path.with_name("greet.json").write_text(dumps(GREET), encoding="utf-8")
    if form.refusal:
        with pytest.raises(Refused, match=rf"(?i)(\.yaml|\.json|<stdin>):\d+: .*{form.refusal}"):
            command(user, str(path))
    else:
        command(user, str(path))


def test_a_test_file_on_standard_input_is_refused_with_the_reason(cli):
    assert "cannot come from standard input" in cli("test", "-", status=2).stderr


@pytest.mark.parametrize("name", ["note.json", "NOTE.JSON"])
def test_a_json_file_may_hold_one_string_as_a_payload(cli, name):
    Path("parse.json").write_text(dumps(rule(PARSE)))
    Path(name).write_text('"hello"')
    result = cli("rules", "run", "parse.json", "--payload", f"@{name}", "--json")
    assert loads(result.stdout)["data"] == {"payload": "hello"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_an_xml_payload_with_a_declaration_is_read(cli, encoding):
    Path("parse.json").write_text(dumps(rule(PARSE | {"name": "parse_xml"})))
    text = f'<?xml version="1.0" encoding="UTF-8"?>\r\n<a><b>{TOWN}</b></a>\r\n'
    Path("A B.XML").write_bytes(text.encode(encoding))
    result = cli("rules", "run", "parse.json", "--text", "--payload", "@A B.XML", "--json")
    assert loads(result.stdout)["data"] == {"payload": {"b": {"$text": TOWN}}}


@pytest.mark.parametrize(
    ("encoding", "is_read"),
    [("utf-8", True), ("utf-8-sig", True), ("utf-16", False), ("cp1250", False)],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_seed_tokens_are_read_or_the_encoding_is_named(tmp_path, encoding, is_read, newline):
    path, token = tmp_path / "Seed tokens.TXT", "7" * 32
    path.write_bytes(f"# Účty{newline}Plzeň=read={token}{newline}".encode(encoding))
    environ = {"STEPWELL_SEED_TOKENS_FILE": str(path)}
    if is_read:
        assert [(seed.label, seed.token) for seed in read_seed_tokens(environ)] == [
            ("Plzeň", token)
        ]
    else:
        with pytest.raises(SetupError, match="Save it as UTF-8"):
            read_seed_tokens(environ)
