"""What registration makes of `undo`, `commit`, and a definition's `timeout` and `on_failure`."""

import json

import pytest
from jsonschema import Draft202012Validator

from stepwell_engine.machine import declared
from stepwell_schema.checker import infer
from stepwell_schema.definition import (
    ChildRef,
    check_children,
    child_refs,
    load_definition,
    order_batch,
    read_definition,
    types_can_be_checked,
)
from stepwell_schema.definition.json_schema import process_schema
from stepwell_schema.time import Duration
from stepwell_schema.values import loads
from tests.support.checker import (
    INTEGER,
    STRING,
    accepted,
    branch,
    fetch,
    obj,
    problems,
    process,
    read,
    refusal,
    spelling,
    task,
)

CHILD = {"type": "child", "name": "refund"}
REFUND = {"name": "refund", "input_schema": obj(cents=INTEGER), "tasks": [task("pay")]}
CODES = [
    *("pre.error", "pre.auth", "http.408", "http.429", "http.503", "http.timeout"),
    *("http.disconnected", "http.404", "output.invalid", "only_once.interrupted"),
]


def undoing(**undo):
    return process(task("a", undo={"action": fetch()} | undo))


def reader_refusal(document):
    [problem] = read_definition(document)[1]
    return str(problem)


def test_an_undo_is_a_task_of_its_own_outside_the_flow():
    document = process(
        task("a", "next"),
        task("b", pool="bank", only_once=True, commit=True, undo={"action": fetch()}),
    )
    definition = read(document)
    owner, undo = definition.tasks["b"], definition.all_tasks["b.undo"]

    assert (list(definition.tasks), list(definition.all_tasks)) == (
        ["a", "b"],
        ["a", "b", "b.undo"],
    )
    assert owner.undo is undo
    assert (owner.path, owner.side, owner.commit) == (("tasks", 1), None, True)
    assert (undo.path, undo.side, undo.owner_id) == (("tasks", 1, "undo"), "undo", "b")
    assert (undo.pool, undo.only_once, undo.commit) == ("bank", False, False)
    assert (undo.output, undo.switch) == (None, ())
    Draft202012Validator(process_schema()).validate(document)


@pytest.mark.parametrize(
    ("keys", "attempts", "codes"),
    [
        ({}, 10, CODES[:7]),
        ({"retry": 2}, 2, CODES[:7]),
        ({"retry": {"attempts": 3, "delay": "5s"}}, 3, CODES[:7]),
        ({"retry": 0}, None, CODES[:7]),
        ({"only_once": True}, 10, CODES[:2]),
        ({"only_once": True, "retry": 4}, 4, CODES[:2]),
    ],
)
def test_retry_changes_the_policy_and_only_once_the_codes(keys, attempts, codes):
    [rule] = read(undoing(**keys)).all_tasks["a.undo"].on_error

    assert (rule.retry and rule.retry.attempts, rule.route) == (attempts, None)
    assert list(filter(rule.matches, CODES)) == codes


def test_reads_cover_every_template_of_the_action_and_none_of_the_owner():
    undo = {
        "action": fetch(body="$: self.result", auth={"bearer": "$: input.s"}),
        "timeout": "$: input.i",
        "rate_limit": {"key": "$: input.os", "calls": 1},
        "retry": {"attempts": "$: input.n"},
    }
    owner = read(process(task("a", action=fetch(body="$: input.b"), undo=undo))).tasks["a"]

    assert owner.reads == {("input", "b")}
    assert owner.undo.reads == {("self", "result"), *(("input", k) for k in ("s", "i", "os", "n"))}


@pytest.mark.parametrize(
    ("undo", "text"),
    [
        ({"action": None}, "undo.action: is required"),
        ({"action": {"type": "delay", "for": 1}}, "undo.action.type: must be fetch, child or ext"),
        ({"action": {"type": "child_list"}, "timeout": "1s"}, "put the child_list in a process"),
        ({"action": CHILD, "retry": 1}, "undo.retry: only a fetch is retried here; retry inside"),
        ({"action": {"type": "external"}, "retry": 1}, "only a fetch is retried here; remove it"),
        ({"action": CHILD, "timeout": "1s"}, "only a fetch or an external task takes a timeout"),
        ({"action": CHILD, "rate_limit": {}}, "only a fetch takes a rate limit"),
        ({"retry": -1}, "undo.retry: must be at least 0"),
        ({"pool": "Bank"}, "is not a pool's name"),
        ({"commit": True}, 'unknown key "commit" in an undo'),
    ],
)
def test_a_bad_undo_is_refused_and_hides_no_type_error(undo, text):
    definition, found = read_definition(undoing(**undo))

    assert text in reader_refusal(undoing(**undo))
    assert found[0].task == "a"
    assert types_can_be_checked(definition, found)


def test_no_task_can_take_the_name_of_an_undo():
    other = task("a.undo", "next")

    assert reader_refusal(process(other, task("a", undo={"action": fetch()}))) == (
        'task "a.undo", id: "a.undo" is the name of the `undo` of task "a"; choose another id'
    )
    assert read(process(other, task("a"))).all_tasks["a.undo"].owner_id == "a.undo"


def test_the_name_of_an_undo_keeps_to_the_limit_on_names():
    def named(length):
        return process(task("a" * length, undo={"action": fetch()}))

    assert len(read(named(250)).all_tasks) == 2
    assert 'with ".undo" added, as the name of its undo, it is' in reader_refusal(named(251))


def test_the_pools_of_undos_count_towards_the_limit():
    tasks = [task(f"t{n}", "next", undo={"action": fetch(), "pool": f"p{n}"}) for n in range(100)]

    assert "100 different pools" in reader_refusal(process(*tasks, task("last")))


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("self.result.id", "string"),
        ("self.status", "integer"),
        ("self.output", "{ref: string}"),
        ("outputs.book", "{ref: string}"),
        ("error.code", "string"),
        ("[task.key, instance.id]", "[string]"),
        # What every route here has proved holds, and what one arm of the switch proves does not.
        ("input.oi", "integer"),
        ("input.os", "null|string"),
        # The guard on it ended with the `set`.
        ("vars.n", "integer|null"),
    ],
)
def test_an_undo_sees_what_the_switch_does(expression, expected):
    document = process(
        task("check", branch(("input.oi == null || vars.n == null", "end"), "next")),
        task("try", action=fetch(), on_error=[{"goto": "$book"}]),
        task(
            "book",
            branch(("input.os == null", "end"), "end"),
            action=fetch(result_schema=obj(id=STRING)),
            output={"ref": "$: self.result.id"},
            set={"n": None},
            undo={"action": fetch(body=f"$: {expression}")},
        ),
        vars_schema=obj({"n": INTEGER}),
    )
    inference = infer(definition := read(document))

    assert inference.problems == []
    assert spelling(inference.type_of(definition.tasks["book"].undo.action.body)) == expected


@pytest.mark.parametrize(
    ("undo", "text"),
    [
        (
            {"action": fetch(body="$: outputs.b")},
            'undo.action.body: task "b" sets its output on no',
        ),
        ({"action": fetch(url="$: input.os")}, "undo.action.url: must be"),
        ({"action": fetch(body="$: error.code")}, "`error` can be read only"),
        ({"action": fetch(), "timeout": "$: input.b"}, "undo.timeout: must be"),
        ({"action": fetch(), "retry": {"attempts": "$: input.s"}}, "undo.retry.attempts: must be"),
        (
            {"action": CHILD | {"input": {"cents": "$: input.s"}}},
            "undo.action.input.cents: does no",
        ),
        ({"action": CHILD}, "undo.action: the default input, `{}`, does not fit"),
    ],
)
def test_the_templates_of_an_undo_are_checked(undo, text):
    message = refusal(process(task("a", "next", undo=undo), task("b", output=1)), REFUND)

    assert message.startswith('task "a", undo.')
    assert text in message


def test_nothing_can_read_the_result_of_an_undo():
    document = undoing(action=fetch(result_schema=STRING))

    assert accepted(document).outputs == {}
    assert problems(document | {"output": '$: outputs["a.undo"]'})


def test_the_child_of_an_undo_must_exist_and_is_registered_first():
    parent, child = read(undoing(action=CHILD, only_once=True)), read(REFUND)

    assert [(one.id, ref) for one, ref in child_refs(parent)] == [("a.undo", ChildRef("refund", 0))]
    assert order_batch([parent, child]) == [child, parent]
    assert check_children(parent, lambda ref: child) == []
    assert [str(problem) for problem in check_children(parent, lambda ref: None)] == [
        'task "a", undo.action.name: no process "refund"'
    ]


@pytest.mark.parametrize("token", ["self.result.token", "self.output.token", "outputs.a.token"])
def test_a_credential_of_an_undo_is_secret_from_when_its_owner_gets_it(token):
    undo = {"action": fetch(auth={"bearer": f"$: {token}"})}
    login = fetch(result_schema=obj(token=STRING, user=STRING))
    definition = read(process(task("a", action=login, undo=undo)))
    own = {"result": {"token": "t0k3n", "user": "ann"}}

    assert declared.has_secrets(definition)
    assert declared.result_marks(definition, definition.tasks["a"], own) == {
        "result": {"token": True}
    }


@pytest.mark.parametrize(
    ("written", "timeout"),
    [(None, None), (1500, Duration(milliseconds=1500)), ("2d 1s", Duration(0, 2, 1000))],
)
def test_a_definition_has_a_timeout(written, timeout):
    assert read(process(task("a"), timeout=written)).timeout == timeout


@pytest.mark.parametrize(("written", "holds"), [(None, False), ("undo", False), ("hold", True)])
def test_a_definition_can_hold_its_failures(written, holds):
    assert read(process(task("a"), on_failure=written)).holds_failures is holds


@pytest.mark.parametrize(
    ("keys", "text"),
    [
        *(({"timeout": one}, "timeout: must be at least 1 ms") for one in (0, -5, 0.5, "0s")),
        ({"timeout": "$: input.i"}, "timeout: cannot be computed"),
        ({"timeout": "${ input.i }s"}, "timeout: cannot be computed"),
        ({"timeout": "soon"}, '"soon"'),
        ({"timeout": 10**30}, "over the limit of 100 years"),
        ({"timeout": {"for": "1s"}}, "timeout: must be a string or a number"),
        ({"on_failure": "rollback"}, 'one of undo, hold, not "rollback"; did you mean "undo"?'),
        ({"on_failure": True}, "on_failure: must be a string"),
    ],
)
def test_a_bad_timeout_or_on_failure_is_refused_but_would_load(keys, text):
    document = loads(json.dumps(process(task("a"), **keys)))
    loaded = load_definition(document)

    assert text in reader_refusal(document)
    assert (loaded.timeout, loaded.holds_failures) == (None, False)
