"""What each field needs, and which names it can read."""

import pytest

from tests.support.checker import (
    INTEGER,
    STRING,
    branch,
    exporting,
    fetch,
    obj,
    output_type,
    problems,
    process,
    refusal,
    task,
)

A, B = obj(a=INTEGER), obj(b=STRING)
EXTERNAL = {"type": "external"}


def retrying(option):
    return lambda v: {"action": fetch(), "on_error": [{"retry": {"attempts": 1} | {option: v}}]}


TIME = (
    ["$: input.n", "$: input.s", "$: input.mix", "${ input.i }h"],
    ["$: input.oi", "$: input.b", "$: input.u", "${ input.oi }h"],
)
ZONE = ["$: input.s", "Europe/${ input.s }"], ["$: input.os", "$: input.i"]
NUMERIC = ["$: input.i", "$: input.n"], ["$: input.oi", "$: input.s", "$: input.u"]
SCALAR = ["$: input.s", "$: input.n", "$: input.b"], ["$: input.os", "$: input.o", "$: input.u"]
TEXT = ["$: input.s", "n ${ input.i }"], ["$: input.i", "$: input.os", "$: input.u"]
ANYTHING = ["$: input.u", "$: input.oi", {"a": ["$: input"]}], ["$: input.totl", "$: self.result"]
SLOTS = {
    "switch[0].case": (
        lambda v: {"switch": branch((v, "end"), "end")},
        ["input.b", "input.ob ?? false"],
        ["input.ob", "input.i", "input.u", "null"],
    ),
    "action.url": (lambda v: {"action": fetch(url=v)}, *SCALAR),
    "action.method": (lambda v: {"action": fetch(method=v)}, *SCALAR),
    "action.headers": (
        lambda v: {"action": fetch(headers=v)},
        [{"a": "$: input.s"}, "$: {a: 'b'}", "$: {}"],
        [{"a": "$: input.i"}, {"a": "$: input.os"}, "$: input.d", "$: input.s", "$: input.half"],
    ),
    "action.query": (
        lambda v: {"action": fetch(query=v)},
        [{"a": "$: input.oi", "b": "$: input.oxs", "c": [None, "$: input.b"]}, "$: input.d"],
        [{"a": "$: input.o"}, {"a": "$: input.xss"}, {"a": "$: input.u"}, "$: input.oo"],
    ),
    "action.accepted_status": (
        lambda v: {"action": fetch(accepted_status=v)},
        ["$: input.ss", ["$: input.s"], "$: []"],
        ["$: input.xs", "$: input.s", ["$: input.os"]],
    ),
    "action.over": (
        lambda v: {"action": {"type": "child_list", "name": "kid", "over": v}},
        ["$: input.us", "$: input.oxs ?? []"],
        ["$: input.oxs", "$: input.d", "$: input.u"],
    ),
    "action.for": (lambda v: {"action": {"type": "delay", "for": v}}, *TIME),
    "action.until": (lambda v: {"action": {"type": "delay", "until": v}}, *TIME),
    "action.tz": (lambda v: {"action": {"type": "delay", "for": "1d", "tz": v}}, *ZONE),
    "timeout.tz": (lambda v: {"action": fetch(), "timeout": {"for": "1d", "tz": v}}, *ZONE),
    "timeout": (lambda v: {"action": fetch(), "timeout": v}, *TIME),
    "timeout.until": (lambda v: {"action": EXTERNAL, "timeout": {"until": v}}, *TIME),
    **{
        f"on_error[0].retry.{option}": (retrying(option), *NUMERIC)
        for option in ("attempts", "delay", "factor", "max_delay")
    },
    "switch[0].raise.message": (
        lambda v: {"switch": [{"raise": {"code": "no", "message": v}}]},
        *TEXT,
    ),
    "on_error[0].panic.message": (
        lambda v: {"action": fetch(), "on_error": [{"panic": {"code": "no", "message": v}}]},
        *TEXT,
    ),
    "action.body": (lambda v: {"action": fetch(body=v)}, *ANYTHING),
    "action.input": (lambda v: {"action": EXTERNAL | {"input": v}}, *ANYTHING),
    "action.children.k.input": (
        lambda v: {"action": {"type": "child_map", "children": {"k": {"name": "kid", "input": v}}}},
        *ANYTHING,
    ),
}


@pytest.mark.parametrize("field", SLOTS)
def test_a_field_takes_only_what_it_can_use(field):
    keys, good, bad = SLOTS[field]
    for value in good:
        assert problems(process(task("a", **keys(value)))) == []
    for value in bad:
        assert refusal(process(task("a", **keys(value)))).startswith(f'task "a", {field}')


def test_input_and_config_need_their_schemas():
    assert "input_schema" in refusal(exporting("$: input", input_schema=None))
    assert "config_schema" in refusal(exporting("$: config.a"))
    config = obj({"b": STRING, "c": INTEGER | {"default": 1}}, a=STRING)
    document = exporting({key: f"$: config.{key}" for key in "abc"}, config_schema=config)
    assert output_type(document, "a") == "{a: string, b: null|string, c: integer}"


@pytest.mark.parametrize(
    ("action", "read", "expected"),
    [
        (None, "result", "null"),
        (None, "previous", "null"),
        ({"type": "delay", "for": "1s"}, "result", "null"),
        (fetch(), "status", "integer"),
        (fetch(), "headers", "{*: string}"),
        (fetch(result_schema=A), "result", "{a: integer}"),
        (fetch(result_schema={}), "result", "unknown"),
        (
            fetch(responses={"200": A, "201": B, "404": STRING}),
            "result",
            "{a: integer}|{b: string}",
        ),
        (fetch(responses={"200": A, "204": None}), "result", "null|{a: integer}"),
        (fetch(responses={"2xx": A, "404": B}, accepted_status=["404"]), "result", "{b: string}"),
        (fetch(responses={"2xx": A, "201": B}, accepted_status=["201"]), "result", "{b: string}"),
        (fetch(responses={"2xx": A}, accepted_status=["201"]), "result", "{a: integer}"),
        (fetch(responses={"200": A}, accepted_status=["2xx"]), "result", "null|{a: integer}"),
        (fetch(responses={"200": A}, accepted_status=[]), "result", "{a: integer}"),
        (
            fetch(responses={"200": A, "404": B}, accepted_status="$: input.ss"),
            "result",
            "null|{a: integer}|{b: string}",
        ),
        (EXTERNAL, "result", "unknown"),
        (EXTERNAL | {"result_schema": A}, "result", "{a: integer}"),
        ({"type": "child", "name": "kid", "result_schema": A}, "result", "{a: integer}"),
        (
            {"type": "child_list", "name": "kid", "over": "$: input.xs", "result_schema": A},
            "result",
            "[{a: integer}]",
        ),
        (
            {
                "type": "child_map",
                "children": {"x": {"name": "kid", "result_schema": A}, "y": {"name": "kid"}},
            },
            "result",
            "{x: {a: integer}}",
        ),
    ],
)
def test_self_follows_from_the_action(action, read, expected):
    document = process(task("a", action=action, output=f"$: self.{read}"))
    assert output_type(document, "a") == expected


@pytest.mark.parametrize(
    "keys",
    [
        {"output": "$: self.status"},
        {"output": "$: self.headers", "action": EXTERNAL},
        {"output": "$: self.output"},
        {"output": "$: error"},
        {"output": "$: self.result.a", "action": EXTERNAL},
        {"switch": branch(("self.output == null", "end"), "end")},
        {"action": fetch(body="$: self.previous")},
        {"action": fetch(), "on_error": [{"raise": {"code": "x", "message": "${ self.status }"}}]},
        {"action": fetch(), "on_error": [{"retry": {"attempts": "$: len(error.code)"}}]},
    ],
)
def test_a_name_that_is_not_in_scope_is_refused(keys):
    assert refusal(process(task("a", **keys))).startswith('task "a", ')


def test_a_switch_and_its_messages_read_self():
    stop = {"code": "no", "message": "${ self.status } ${ self.output.a } ${ self.result.a }"}
    switch = [{"case": "self.output.a > self.result.a", "raise": stop}, {"goto": "end"}]
    assert problems(process(task("a", switch, action=fetch(result_schema=A)))) == []


UNDECLARED = [
    fetch(),
    {"type": "child", "name": "kid"},
    {"type": "child_list", "name": "kid", "over": "$: input.xs"},
    {"type": "child_map", "children": {"x": {"name": "kid"}}},
]


@pytest.mark.parametrize("action", UNDECLARED)
@pytest.mark.parametrize("output", ["$: self.result", "$: self.result.a ?? 0", "$: self"])
def test_an_output_cannot_read_an_undeclared_result(action, output):
    assert "result_schema" in refusal(process(task("a", action=action, output=output)))


@pytest.mark.parametrize("action", [*UNDECLARED, EXTERNAL])
def test_a_switch_can_do_anything_with_an_undeclared_result(action):
    cases = [
        "self.result.a",
        "!self.result[0].b && self.result.n + 1 > self.result[input.s] % 2",
        "self.result.s + 'x' == 'ax'",
        "len(self.result.s + self.result.t) > 2",
        "any(self.result.rows, r => r.ok) || sum(map(self.result, r => r.n)) > 0",
        "(self.result.n ?? 0) > input.xs[self.result.i] ?? 0",
        "self.result.a != null && self.result.a.b > 1",
    ]
    switch = branch(*((case, "end") for case in cases), "end")
    assert problems(process(task("a", switch, action=action))) == []


@pytest.mark.parametrize("case", ["self.result.n > input.oi", "self.result.n == input.totl"])
def test_an_undeclared_result_excuses_nothing_beside_it(case):
    assert problems(process(task("a", branch((case, "end"), "end"), action=fetch())))


def handled(read, codes=None, *, action=None, switch="end"):
    first = task("a", switch, action=action or fetch(), on_error=[{"code": codes, "goto": "$h"}])
    return process(first, task("h", output=f"$: {read}"))


def test_a_handler_reads_the_error():
    reads = "[error.code + error.message + error.task]"
    assert output_type(handled(reads), "h") == "[string]"
    assert output_type(handled("error.child_key"), "h") == "null|string"
    assert output_type(handled("error.child_index"), "h") == "integer|null"


def test_the_error_is_nullable_in_a_handler_that_is_also_entered_normally():
    assert output_type(handled("error.code", switch="next"), "h") == "null|string"


def test_the_error_does_not_reach_the_task_after_the_handler():
    first = task("a", action=fetch(), on_error=[{"goto": "$h"}])
    document = process(first, task("h", "next"), task("after", output="$: error.code"))
    assert refusal(document).startswith('task "after", output')


DECLARING = fetch(responses={"200": INTEGER, "404": A, "410": None, "5xx": B})
RAISING = EXTERNAL | {"raises": {"late": A, "lost": B, "plain": None}}


@pytest.mark.parametrize(
    ("action", "codes", "expected"),
    [
        (DECLARING, ["http.404"], "{a: integer}"),
        (DECLARING, ["http.503"], "{b: string}"),
        (DECLARING, ["http.404", "http.5%"], "{a: integer}|{b: string}"),
        (DECLARING, ["http.404", "http.410"], "null|{a: integer}"),
        (DECLARING, ["http.40%"], "null|{a: integer}"),
        (DECLARING, ["http.404", "pre.%"], "null|{a: integer}"),
        (DECLARING, ["http.404", "output.invalid"], "null|{a: integer}"),
        (DECLARING, None, "null|{a: integer}|{b: string}"),
        (RAISING, ["late"], "{a: integer}"),
        (RAISING, ["la%", "lo%"], "{a: integer}|{b: string}"),
        (RAISING, ["late", "plain"], "null|{a: integer}"),
        (RAISING, ["late", "%t"], "null|{a: integer}|{b: string}"),
    ],
)
def test_error_data_is_the_payloads_that_the_rule_can_catch(action, codes, expected):
    assert output_type(handled("error.data", codes, action=action), "h") == expected


@pytest.mark.parametrize(
    ("action", "codes"),
    [
        (fetch(), None),
        (DECLARING, ["pre.%"]),
        (DECLARING, ["http.201"]),
        (DECLARING, ["http.400"]),
        (RAISING, ["plain"]),
    ],
)
def test_error_data_does_not_exist_without_a_declared_payload(action, codes):
    assert "data" in refusal(handled("error.data", codes, action=action))


def test_a_rule_catches_only_what_the_rules_before_it_leave():
    stop = {"code": "no", "message": "${ error.data.a }"}
    rules = [{"code": ["http.404"], "raise": stop}, {"goto": "$h"}]
    document = process(
        task("a", action=DECLARING, on_error=rules), task("h", output="$: error.data")
    )
    assert output_type(document, "h") == "null|{b: string}"
