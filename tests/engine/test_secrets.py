"""What an instance with secrets logs and shows, and what it still computes and sends."""

import pytest

from stepwell_engine.machine import declared, slots
from stepwell_engine.machine.events import Fault
from stepwell_engine.machine.http import NoResponse
from stepwell_engine.machine.log import MAX_TEXT_BYTES
from stepwell_engine.operations import reading
from stepwell_engine.store.paging import PageRequest
from stepwell_engine.store.reading import InstanceFilter
from stepwell_schema.values import loads
from tests.support.engine import as_json
from tests.support.machine import Driver, child, response
from tests.support.schemas import table_rows

HEAD = """
config_schema: {type: object, properties: {key: {type: string, secret: true, default: otter-4471}}}
input_schema:
  type: object
  properties: {user: {type: string}, pin: {type: string, secret: true}}
  required: [user, pin]
"""
LOGIN = {"user": "ida", "pin": "heron 902"}
TOKEN = "{type: object, properties: {token: {type: string, secret: true}}, required: [token]}"


def fetching(fields="", *, url="http://bank/", rest="switch: end", **options):
    task = f"{{id: a, action: {{type: fetch, url: '{url}', {fields}}}, {rest}}}"
    return Driver(f"{HEAD}tasks: [{task}]", LOGIN, **options)


def entry(driver, event):
    return next(entry for entry in driver.log if entry.event == event)


def test_a_definition_without_secrets_is_never_checked(monkeypatch):
    monkeypatch.delattr(declared, "infer")
    assert Driver("tasks: [{id: a, switch: end}]\noutput: secret").step().output == "secret"


@pytest.mark.parametrize("row", table_rows("config.md", "Template", "Shows", "Because"))
def test_marks_travel_as_the_manual_says(row):
    template, shown, _ = row
    driver = Driver(f"{HEAD}tasks: [{{id: a, switch: end}}]\noutput: {template}", LOGIN)
    driver.step()
    assert loads(entry(driver, "inst_completed").data) == loads(shown)


def test_a_request_is_real_and_its_entry_is_masked():
    driver = fetching(
        "query: {p: '$: input.pin'}, body: {who: '$: input.user', blank: '$: input.pin == \"\"'}",
        url="http://bank/${ config.key }/open",
    )
    call = driver.decide()
    assert call.request.url == "http://bank/otter-4471/open?p=heron%20902"
    assert loads(call.request.body) == {"who": "ida", "blank": False}
    assert loads(call.entry.meta)["url"] == "http://bank/***/open?p=***"
    assert loads(call.entry.data) == {"who": "ida", "blank": "***"}
    assert loads(driver.created.data) == {"user": "ida", "pin": "***"}


def test_what_a_request_computes_from_a_secret_is_hidden_when_it_comes_back():
    driver = fetching('headers: {A: \'Key ${ input.pin == "" ? "none" : "some" }\'}')
    driver.step(response(401, body=b"bad Key some"))
    assert driver.instance.error == 'task "a": http.401: bad Key ***'


def test_a_host_that_is_part_of_a_secret_url_is_hidden():
    driver = fetching(url="$: config.key", environ={"GENROC_P_KEY": "http://u:p@Inner.example/x"})
    assert loads(driver.decide().entry.meta)["url"] == "***"
    driver.step(NoResponse("pre.error", "inner.example: connection refused"))
    assert driver.instance.error == 'task "a": pre.error: ***: connection refused'


def test_a_result_is_masked_by_its_schema_and_then_scrubbed():
    schema = "{type: object, properties: {token: {type: string, secret: true}, note: {}}}"
    driver = fetching(f"result_schema: {schema}")
    driver.step(response(json={"token": "t-88", "note": "t-88 for heron 902"}))
    assert loads(entry(driver, "action_succeeded").data) == {"token": "***", "note": "*** for ***"}
    assert driver.value("outputs.a")["token"] == "t-88"


@pytest.mark.parametrize("body", [b'{"tokn": "t-88"}', b'{"token": "t-88"'])
def test_a_body_that_does_not_fit_a_schema_with_secrets_is_not_logged(body):
    driver = fetching(f"result_schema: {TOKEN}").step(response(body=body))
    assert entry(driver, "action_failed").data == "***"
    assert "t-88" not in repr(driver.log)


@pytest.mark.parametrize("limit", [512, MAX_TEXT_BYTES])
def test_a_cut_leaves_no_part_of_a_secret_on_show(limit):
    driver = fetching().step(response(500, body=b"." * (limit - 6) + b"otter-4471 and more"))
    assert "ott" not in repr([driver.log, driver.instance.error])
    assert ("truncated" in entry(driver, "action_failed").meta) == (limit == MAX_TEXT_BYTES)
    assert len(driver.value(slots.FINAL_ERROR)["message"]) == 512


def test_an_undeclared_member_of_a_secret_object_is_hidden_in_the_message_of_an_error():
    schema = "{type: object, secret: true, properties: {token: {type: string}}}"
    driver = fetching(f"responses: {{4xx: {schema}}}")
    driver.step(response(409, {"token": "t-88", "spare": "t-99"}))
    assert driver.instance.error == 'task "a": http.409: {"token":"***","spare":"***"}'


def test_a_secret_variable_that_is_not_utf8_is_reported():
    driver = fetching(environ={"GENROC_P_KEY": "ott\udcffer"}).step()
    assert driver.events == ["config_missing"]


def test_a_child_is_logged_by_its_own_marks_and_those_it_is_given():
    parent = f"""{HEAD}tasks:
      - id: a
        action:
          {{type: child, name: kid, input: {{token: plain, pin: "$: input.pin"}},
            result_schema: {TOKEN}}}
        output: {{}}
        switch: [{{raise: {{code: got, message: "got ${{ self.result.token }}"}}}}]
    """
    kid = """
        name: kid
        input_schema: {type: object, properties: {token: {type: string, secret: true}, pin: {}}}
        tasks: [{id: a, switch: end}]
    """
    driver = Driver(parent, LOGIN, children=[kid]).step()
    (spawned,) = driver.transition.spawn
    assert loads(spawned.input) == {"token": "plain", "pin": "heron 902"}
    assert loads(spawned.entry.data) == {"token": "***", "pin": "***"}
    assert driver.collect(child(output={"token": "t-88"})).instance.error == "got ***"


def test_failures_are_reported_although_the_secrets_cannot_be_resolved():
    text = """
        config_schema: {type: object, properties: {pin: {type: integer, secret: true}}}
        tasks: [{id: a, switch: end}]
    """
    driver = Driver(text, environ={"GENROC_P_PIN": "otter"}).step()
    (entry,) = driver.log
    assert "GENROC_P_PIN" in entry.message
    assert "otter" not in entry.message
    assert Driver(text).step(Fault("broken")).ending == ("failed", "engine.panic")


# What a reply shows


def handled(rig, answer, *, responses="{}", output="{}"):
    """An instance that has taken the answer to an error handler, which now waits."""
    rig.define(f"""{HEAD}tasks:
      - id: a
        action: {{type: fetch, url: "http://bank/", responses: {responses}}}
        on_error: [{{goto: $b}}]
        switch: end
      - {{id: b, action: {{type: delay, for: 1s}}, output: {output}, switch: end}}
    """)
    (message,) = rig.start(input=LOGIN)
    rig.work(message, answer=answer)
    return message


def test_an_echoed_secret_stays_hidden_after_it_is_rotated(rig):
    rig.engine.environ["GENROC_P_KEY"] = "old-key"
    output = "{said: '$: error.message', real: '$: error.message == \"no old-key\"'}"
    message = handled(rig, response(401, body=b"no old-key"), output=output)
    rig.engine.environ["GENROC_P_KEY"] = "new-key"
    assert rig.get(message)["context"]["error"]["message"] == "no ***"
    rig.advance_clock(seconds=2)
    rig.settle()
    assert rig.get(message)["context"]["outputs"] == {"b": {"said": "no ***", "real": True}}


def test_an_echo_stays_hidden_when_its_handler_is_left_in_the_same_step(rig):
    rig.define(f"""{HEAD}tasks:
      - {{id: a, action: {{type: fetch, url: "http://b"}}, on_error: [{{goto: $b}}], switch: end}}
      - {{id: b, output: "$: error.message", switch: next}}
      - {{id: c, output: "$: outputs.b", switch: end}}
    """)
    (message,) = rig.start(input=LOGIN)
    rig.work(message, answer=response(401, body=b"no otter-4471"))
    rig.settle()
    assert rig.get(message)["context"]["outputs"] == {"b": "no ***", "c": "no ***"}


def test_the_data_of_an_error_is_masked_by_its_schema(rig):
    message = handled(rig, response(409, {"token": "t-88"}), responses=f"{{4xx: {TOKEN}}}")
    assert rig.get(message)["context"]["error"] == {
        "code": "http.409",
        "message": '{"token":"***"}',
        "task": "a",
        "data": {"token": "***"},
    }


def test_outputs_are_masked_by_their_marks_alone(rig):
    rig.define(HEAD + "tasks: [{id: a, output: '$: input', switch: end}]\noutput: '$: outputs.a'")
    (message,) = rig.start(input={"user": "same", "pin": "same"})
    rig.drain(message)
    shown = {"user": "same", "pin": "***"}
    context = {"input": shown, "outputs": {"a": shown}, "output": shown, "error": {}}
    assert rig.get(message)["context"] == context


def test_an_ancestor_hides_its_own_secrets_in_the_error_of_a_descendant(rig):
    rig.define("""
        name: kid
        input_schema: {type: string}
        tasks:
          - id: a
            switch: [{case: input == "wait", goto: $b}, {panic: {code: x, message: "${ input }"}}]
          - {id: b, action: {type: delay, for: 1s}, switch: end}
    """)
    action = "{type: child_list, name: kid, over: '$: [input.pin, \"wait\"]'}"
    rig.define(f"{HEAD}tasks: [{{id: a, action: {action}, switch: end}}]")
    (message,) = rig.start(input=LOGIN)
    for status in ("failing", "failed"):
        rig.settle()
        page = as_json(
            reading.list_instances(rig.engine, InstanceFilter(process="p"), PageRequest())
        )
        for shown in (rig.get(message), *page["items"]):
            assert (shown["status"], shown["error"]) == (status, "***")
        rig.advance_clock(seconds=2)
