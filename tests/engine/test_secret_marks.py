"""Marks that travel with values: through children, rules and retries, and into storage."""

import pytest

from stepwell.rules import Ruleset
from stepwell.testing import Processes
from stepwell_engine.machine import declared, slots
from stepwell_engine.machine.marks import mask
from stepwell_engine.machine.outcomes import Succeeded
from stepwell_engine.machine.rule_runs import perform
from stepwell_engine.operations import external, inbox, reading, repairs
from stepwell_engine.store.paging import PageRequest
from stepwell_engine.store.reading import InstanceFilter
from stepwell_engine.store.waits import TaskFilter
from stepwell_schema.values import dumps, loads
from tests.support.engine import as_json
from tests.support.machine import Driver, response

HEAD = """
config_schema: {type: object, properties: {key: {type: string, secret: true, default: otter-4471}}}
input_schema:
  type: object
  properties: {user: {type: string}, pin: {type: string, secret: true}}
  required: [user, pin]
"""
PLAIN = "{properties: {user: {type: string}, pin: {type: string}}, required: [user, pin]}"
TOKEN = "{properties: {token: {type: string, secret: true}}, required: [token]}"
LOGIN = {"user": "ida", "pin": "heron-902"}
SHOWN = {"user": "ida", "pin": "***"}


def instances(rig):
    page = as_json(reading.list_instances(rig.engine, InstanceFilter(), PageRequest()))
    ids = {item["process"]: reading.instance_uuid(item["id"]) for item in page["items"]}
    return {process: as_json(reading.get_instance(rig.engine, id)) for process, id in ids.items()}


def all_that_is_shown(rig):
    logs = rig.sql("SELECT message, data, meta::text FROM stepwell.logs")
    return dumps([instances(rig), logs, rig.sql("SELECT error FROM stepwell.instances")]).lower()


def shown(driver, slot):
    return mask(driver.value(slots.MARKS).get("slots", {}).get(slot, False), driver.value(slot))


# Children


@pytest.mark.parametrize(
    ("action", "wrap"),
    [
        ("type: child, name: middle, input: '$: input'", lambda one: one),
        (
            "type: child_map, children: {k: {name: middle, input: '$: input'}}",
            lambda one: {"k": one},
        ),
        (
            "type: child_list, name: middle,"
            " over: '$: map([input], x => {user: x.user, pin: x.pin})'",
            lambda one: [one],
        ),
    ],
)
def test_a_mark_goes_down_to_any_depth_and_comes_back(rig, action, wrap):
    rig.define(f"""
        name: leaf
        input_schema: {PLAIN}
        tasks:
          - {{id: a, switch: end}}
        output: {{user: "$: input.user", tail: "$: split(input.pin, '-')[0]"}}
    """)
    task = "{id: a, action: {%s, result_schema: {}}, switch: end}"
    down = task % "type: child, name: leaf, input: '$: input'"
    rig.define(f"{{name: middle, input_schema: {PLAIN}, tasks: [{down}], output: '$: outputs.a'}}")
    rig.define(f"{HEAD}tasks: [{task % action}]")
    rig.start(input=LOGIN)
    rig.settle()

    found, output = instances(rig), {"user": "ida", "tail": "***"}
    assert found["leaf"]["context"]["input"] == found["middle"]["context"]["input"] == SHOWN
    assert found["leaf"]["context"]["output"] == output
    assert found["p"]["context"]["outputs"] == {"a": wrap(output)}
    assert "heron" not in all_that_is_shown(rig)
    real = rig.sql("SELECT DISTINCT value FROM stepwell.payloads WHERE slot = 'output'")
    assert real == [('{"user":"ida","tail":"heron"}',)]


def test_a_parent_with_no_secret_of_its_own_hides_that_of_its_child(rig):
    rig.define(f"""{HEAD}name: kid
tasks: [{{id: a, switch: end}}]
output: {{user: '$: input.user', pin: 'Key ${{ config.key }}'}}
    """)
    rig.define(f"""
        tasks:
          - id: a
            action: {{type: child, name: kid, input: {{user: ida, pin: x}}, result_schema: {PLAIN}}}
            switch: next
          - id: b
            action: {{type: fetch, url: "http://bank/", headers: {{A: "$: outputs.a.pin"}}}}
            switch: end
    """)
    (message,) = rig.start()
    (fetch,) = rig.work(*rig.work(*rig.work(message)))
    rig.work(fetch, answer=response(401, body=b"no such key: otter-4471"))
    assert rig.get(message)["context"]["outputs"] == {"a": SHOWN}
    assert rig.get(message)["error"] == 'task "b": http.401: no such key: ***'


@pytest.mark.parametrize("ending", ["raise", "panic"])
def test_a_child_hides_an_inherited_secret_in_how_it_ends(rig, ending):
    stop = f"{{{ending}: {{code: bad, message: '${{ input.user }} ${{ len(input.pin) * 111 }}'}}}}"
    rig.define(f"{{name: kid, input_schema: {PLAIN}, tasks: [{{id: a, switch: [{stop}]}}]}}")
    action = "{type: child, name: kid, input: '$: input'}"
    rig.define(f"{HEAD}tasks: [{{id: a, action: {action}, switch: end}}]")
    rig.start(input=LOGIN)
    rig.settle()
    assert [one["error"][-7:] for one in instances(rig).values()] == ["ida ***"] * 2


def test_a_child_knows_the_key_inside_the_text_that_it_was_given(rig):
    rig.define("""
        name: kid
        input_schema: {type: string}
        tasks:
          - {id: a, action: {type: fetch, url: "http://b", headers: {A: "$: input"}}, switch: end}
    """)
    action = "{type: child, name: kid, input: 'Key ${ config.key }'}"
    rig.define(f"{HEAD}tasks: [{{id: a, action: {action}, switch: end}}]")
    rig.work(*rig.work(*rig.start(input=LOGIN)), answer=response(401, body=b"no otter-4471"))
    assert instances(rig)["kid"]["error"] == 'task "a": http.401: no ***'


def test_a_secret_that_an_error_quotes_stays_hidden_in_a_child_that_is_given_the_error(rig):
    rig.define("{name: kid, input_schema: {}, tasks: [{id: a, switch: end}], output: '$: input'}")
    rig.define(f"""{HEAD}tasks:
      - {{id: a, action: {{type: fetch, url: "http://b"}}, on_error: [{{goto: $b}}], switch: end}}
      - {{id: b, action: {{type: child, name: kid, input: "$: error"}}, switch: end}}
    """)
    rig.work(*rig.start(input=LOGIN), answer=response(401, body=b"no otter-4471"))
    rig.settle()
    error = {"code": "http.401", "message": "***", "task": "a"}
    assert instances(rig)["kid"]["context"]["output"] == error
    assert "otter" not in all_that_is_shown(rig)


def test_a_failing_ancestor_hides_a_secret_that_it_was_only_given(rig):
    rig.define("""
        name: leaf
        tasks: [{id: a, switch: [{panic: {code: x, message: "no heron-902"}}]}]
    """)
    rig.define("{name: slow, tasks: [{id: a, action: {type: delay, for: 1h}, switch: end}]}")
    task = "{id: a, action: {type: child_map, children: {a: {name: leaf}, b: {name: slow}}}"
    rig.define(f"{{name: mid, input_schema: {{}}, tasks: [{task}, switch: end}}]}}")
    action = "{type: child, name: mid, input: '$: input'}"
    rig.define(f"{HEAD}tasks: [{{id: a, action: {action}, switch: end}}]")
    rig.start(input=LOGIN)
    rig.settle()
    page = as_json(
        reading.list_instances(rig.engine, InstanceFilter(status="failing"), PageRequest())
    )
    assert [item["error"] for item in page["items"]] == ["no ***"] * 2


def test_marks_go_down_and_come_back_offline_too(tmp_path):
    kid = "{name: kid, input_schema: {type: string}, tasks: [{id: a, switch: end}], output: $OUT}"
    (tmp_path / "kid.yaml").write_text(kid.replace("$OUT", "'$: len(input) * 111'"))
    (tmp_path / "p.yaml").write_text(f"""{HEAD}name: p
tasks:
  - id: a
    action: {{type: child, name: kid, input: "$: input.pin", result_schema: {{type: integer}}}}
    switch: [{{raise: {{code: got, message: "got ${{ self.result }}"}}}}]
""")
    assert Processes(tmp_path).run("p", LOGIN).error == "got ***"


def test_instances_that_meet_no_secret_store_no_marks(rig):
    rig.define("{name: kid, input_schema: {}, tasks: [{id: a, switch: end}], output: '$: input'}")
    action = "{type: child, name: kid, input: '$: input.user'}"
    rig.define(f"{HEAD}tasks: [{{id: a, action: {action}, switch: end}}]")
    (message,) = rig.start(input=LOGIN)
    rig.settle()
    marked = rig.sql("SELECT instance_id::text FROM stepwell.payloads WHERE slot = 'marks'")
    assert marked == [(message.instance_id,)]
    assert instances(rig)["kid"]["context"]["output"] == "ida"


def test_what_a_child_makes_of_a_secret_is_hidden_in_its_request():
    url = "http://bank/${ input.pin }/${ upper(split(input.pin, '-')[0] ?? '') }"
    body = {"text": "is ${ input.pin }", "blank": "$: input.pin == ''", "who": "$: input.user"}
    task = {"id": "a", "action": {"type": "fetch", "url": url, "body": body}, "switch": "end"}
    driver = Driver(f"input_schema: {PLAIN}\ntasks: [{dumps(task)}]", LOGIN)
    driver.values[slots.MARKS] = dumps({"slots": {"input": {"pin": True}}})
    call = driver.decide()
    assert call.request.url == "http://bank/heron-902/HERON"
    assert loads(call.entry.meta)["url"] == "http://bank/***/***"
    assert loads(call.entry.data) == {"text": "***", "blank": "***", "who": "ida"}


# Results


def test_what_holds_a_secret_in_the_result_of_a_ruleset_is_secret():
    mappings = [
        {"path": "data.note", "logic": {"cat": ["pin ", {"var": "data.payload.pin"}]}},
        {"path": "data.copy", "logic": {"var": "data.payload.pin"}},
        {"path": "data.who", "logic": {"var": "data.payload.user"}},
    ]
    function = {"name": "map", "input": {"mappings": mappings}}
    parse = {"name": "parse_json", "input": {"source": "payload", "target": "payload"}}
    tasks = [{"id": n, "name": n, "function": f} for n, f in [("p", parse), ("m", function)]]
    action = "{type: rules, name: r, input: {payload: '$: input', data: {short: '$: SHORT'}}}"
    task = f"{{id: a, action: {action}, output: '$: self.result', switch: end}}"
    text = f"{HEAD}tasks: [{task}]".replace("SHORT", "len(input.pin) < 4")
    driver = Driver(text, {"user": "ida", "pin": "x7"})
    driver.step(perform(Ruleset({"id": "r", "name": "r", "tasks": tasks}), driver.request()))
    hidden = dict.fromkeys(["short", "note", "copy"], "***")
    assert shown(driver, "outputs.a") == {"payload": SHOWN, "who": "ida", **hidden}
    assert driver.value("outputs.a")["note"] == "pin x7"


def test_a_secret_that_a_remote_sends_back_in_an_unmarked_field_is_secret():
    action = "{type: fetch, url: 'http://b', body: {a: 'Key ${ config.key }', b: '$: input.pin'}}"
    text = f"{HEAD}tasks: [{{id: a, action: {action}, output: '$: self.result', switch: end}}]"
    driver = Driver(text, {"user": "ida", "pin": "9125"})
    reply = {"seen": "key otter-4471", "by": {"otter-4471": 1}, "pin": 9125, "order": 391250}
    driver.step(response(json=reply))
    assert shown(driver, "outputs.a") == {"seen": "***", "by": "***", "pin": "***", "order": 391250}


def test_a_secret_that_comes_back_escaped_as_xml_is_found():
    text = f"{HEAD}tasks: [{{id: a, action: {{type: fetch, url: 'http://b'}}, switch: end}}]"
    driver = Driver(text, {"user": "ida", "pin": "a<b&'c"})
    driver.step(response(400, body=b"<e>a&lt;b&amp;&#x27;c</e>"))
    assert driver.instance.error == 'task "a": http.400: <e>***</e>'


def test_an_action_that_knows_nothing_of_secrets_is_masked(monkeypatch):
    def act(run, action):
        result = {"token": "t-88", "vip": True}
        run.log("action_succeeded", message="got t-88", data=dumps(result), meta={"t": "t-88"})
        return Succeeded(result)

    monkeypatch.setattr("stepwell_engine.machine.actions.external.act", act)
    schema = "{properties: {token: {type: string, secret: true}, vip: {secret: true}}}"
    action = f"{{type: external, result_schema: {schema}}}"
    driver = Driver(f"tasks: [{{id: a, action: {action}, switch: end}}]").step()
    entry, hidden = driver.log[0], {"token": "***", "vip": "***"}
    assert (entry.message, loads(entry.data), entry.meta) == ("got ***", hidden, '{"t":"***"}')
    assert shown(driver, "outputs.a") == hidden


def test_a_result_that_a_retry_takes_up_is_masked_like_a_fresh_one(rig):
    rig.engine.environ.update(GENROC_P_N="0", GENROC_P_KEY="otter-4471")
    rig.define("""
        config_schema:
          type: object
          properties: {n: {type: integer}, key: {type: string, secret: true}}
          required: [n, key]
        tasks:
          - id: a
            only_once: true
            action:
              type: fetch
              url: "http://b/${ config.key }"
              result_schema: {properties: {token: {secret: true}, seen: {}}}
            output: {all: "$: self.result", n: "$: 1 / config.n"}
            switch: end
    """)
    (message,) = rig.start()
    rig.work(message, answer=response(json={"token": "t-88", "seen": "otter-4471"}))
    assert rig.get(message)["error_code"] == "engine.expression"
    rig.engine.environ.update(GENROC_P_N="1", GENROC_P_KEY="rotated")
    repairs.retry(rig.engine, reading.instance_uuid(message.instance_id), force=False)
    rig.settle()
    output = {"all": {"token": "***", "seen": "***"}, "n": 1}
    assert rig.get(message)["context"]["outputs"] == {"a": output}
    assert "t-88" not in all_that_is_shown(rig)
    assert "otter" not in all_that_is_shown(rig)


def test_a_loop_does_not_grow_the_marks():
    output = "'$: input.user == \"\" ? {a: self.previous} : input'"
    task = f"{{id: a, action: {{type: delay, for: 1s}}, output: {output}, switch: $a}}"
    driver = Driver(f"{HEAD}tasks: [{task}]", LOGIN)
    sizes = [len(driver.step().values[slots.MARKS]) for _ in range(6)]
    assert len(set(sizes[2:])) == 1


# Storage


WAITING = f"""{HEAD}tasks:
  - {{id: copy, output: '$: input', switch: next}}
  - id: call
    action: {{type: fetch, url: 'http://b', responses: {{4xx: {TOKEN}}}}}
    on_error: [{{goto: $ask}}]
    switch: end
  - id: ask
    action: {{type: external, input: {{who: '$: outputs.copy', why: '$: error.message'}}}}
    output: '$: outputs.copy'
    switch: end
"""


@pytest.fixture
def waiting(rig):
    rig.define(WAITING)
    (message,) = rig.start(input=LOGIN)
    rig.work(*rig.work(message), answer=response(409, {"token": "t-88"}))
    return message


def assert_masked_while_waiting(rig, message):
    context = rig.get(message)["context"]
    assert (context["input"], context["outputs"]) == (SHOWN, {"copy": SHOWN})
    assert context["error"]["data"] == {"token": "***"}
    asked = {"who": SHOWN, "why": '{"token":"***"}'}
    assert inbox.get_waiting(rig.engine, message.instance_id).input == asked
    listed = as_json(external.list_tasks(rig.engine, TaskFilter(), PageRequest(), masked=True))
    assert [(item["input"], item["external_input"]) for item in listed["items"]] == [(asked, asked)]


def test_stored_marks_hold_when_an_instance_is_moved_to_a_version_without_any(rig, waiting):
    rig.define(WAITING.replace(", secret: true", ""))
    rig.sql("UPDATE stepwell.instances SET version = 2")
    assert_masked_while_waiting(rig, waiting)
    (claimed,) = as_json(
        external.claim(rig.engine, TaskFilter(), worker_id="w", limit=1, lease_ms=60_000)
    )
    assert claimed["external_input"]["who"] == LOGIN


def test_an_instance_with_no_stored_marks_is_masked_by_its_version(rig, waiting, monkeypatch):
    rig.sql("DELETE FROM stepwell.payloads WHERE slot = 'marks'")
    assert_masked_while_waiting(rig, waiting)

    external.resolve(rig.engine, f"{waiting.instance_id}.1", result=None, error=None)
    rig.settle()
    monkeypatch.delattr(declared, "infer")
    context = rig.get(waiting)["context"]
    assert (context["input"], context["outputs"]) == (SHOWN, {"copy": SHOWN, "ask": SHOWN})


def test_format_password_is_secret(rig):
    rig.define(
        HEAD.replace("secret: true", "format: password")
        + "tasks: [{id: a, switch: end}]\noutput: ['$: config.key']"
    )
    (message,) = rig.start(input=LOGIN)
    rig.settle()
    context = rig.get(message)["context"]
    assert (context["input"], context["output"]) == (SHOWN, ["***"])
