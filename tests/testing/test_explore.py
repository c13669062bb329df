"""What the search covers and claims, its seeds, and `always` and `accept` in a test file."""

import json

import pytest

from stepwell.documents import read_file
from stepwell.testing import Failure, InvalidTest, explore, load_tests
from stepwell_engine.exploring import search, watching, world
from stepwell_engine.exploring.findings import Budget
from stepwell_engine.exploring.samples import NoSample, sample_of
from stepwell_engine.offline.library import Library
from stepwell_schema.definition import load_definition
from stepwell_schema.problems import Problems
from stepwell_schema.schemas import compile_defs, compile_schema
from tests.support.examples import DEFINITION_FILES, EXAMPLES
from tests.support.exploring import named, write, write_planted

CHARGE_AND_SHIP = "tasks: [{id: charge, CHARGE, switch: next}, {id: ship, CALL, switch: end}]"
COUNTING = """
    vars_schema: {properties: {n: {type: integer, default: 0}}}
    tasks:
      - id: poll
        action: ACTION
        set: {n: "$: vars.n + 1"}
        switch: [{case: vars.n < 100000, goto: $poll}, {goto: next}]
      - {id: charge, ONCE, switch: end}
"""


@pytest.mark.parametrize("example", DEFINITION_FILES, ids=lambda file: file.stem)
def test_an_example_is_clean_but_for_what_it_accepts(example):
    # A small budget keeps this quick. bench/explore.py gives each example the whole of it.
    file = example.with_suffix(".test.yaml")
    result = explore(file, max_states=300)
    assert not result.findings, result
    accepted = read_file(file)[0].value.get("accept", [])
    assert {(one.kind, one.task) for one in result.accepted} == {
        (one["kind"], one["task"]) for one in accepted
    }


def test_the_order_is_explored_completely():
    result = explore(EXAMPLES / "order.yaml")
    assert (len(result.findings), result.limits, result.untaken) == (1, [], [])


def test_a_finding_has_its_place_its_shortest_trace_and_a_plain_test(tmp_path):
    [found] = explore(write(tmp_path, CHARGE_AND_SHIP)).findings
    assert (found.file, found.line) == (str(tmp_path / "p.yaml"), 2)
    assert found.trace == ["charge succeeds", "ship gets http.500", "p fails with http.500"]
    assert found.test["outcomes"] == {"charge": [{"status": 200}], "ship": [{"status": 500}]}
    assert found.test["expect"]["requests"] == {"charge": {"count": 1}}


def test_a_trace_counts_repeats_and_shows_the_values_that_decided(tmp_path):
    [found] = explore(write_planted(tmp_path, "retries that run out")).findings
    assert found.trace[0] == "work gets http.503 7 times"
    [found] = explore(write_planted(tmp_path, "a division by a difference")).findings
    assert found.trace[0] == 'count succeeds with {"n":17}'


def test_a_cut_search_says_so_and_names_what_it_did_not_reach(tmp_path):
    result = explore(write(tmp_path, COUNTING), max_states=200)
    assert (result.findings, result.states, result.complete) == ([], 200, False)
    assert "not complete" in str(result) and "the budget of 200 states ran out" in str(result)
    assert any('task "poll", switch[1]' in one for one in result.untaken)


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("tasks: [{id: a, action: {type: child, name: p}, switch: end}]", "30 instances"),
        (
            """
            vars_schema: {properties: {s: {type: string, default: ab}}}
            tasks: [{id: a, CALL, set: {s: "$: vars.s + vars.s"}, switch: [{case: vars.s == "", goto: end}, {goto: $a}]}]
            """,  # noqa: E501
            "256 KiB",
        ),
        (
            "tasks: [{id: a, switch: [{case: now < instance.started_at + 5, goto: $a}, {goto: end}]}]",  # noqa: E501
            "reads `now`",
        ),
        (
            """
            tasks: [{id: a, action: {type: fetch, url: URL, body: "$: range(60000)"}, switch: end}]
            """,
            "256 KiB",
        ),
        (
            """
            input_schema: {type: array, minItems: 900, items: {type: string, minLength: 900}}
            tasks: [{id: a, switch: end}]
            """,
            "the schemas are too large",
        ),
        (
            """
            tasks:
              - {id: t, action: {type: child_map, children: {a: {name: a}, b: {name: b}}}, switch: end}
            ---
            {name: a, lock: {key: x}, tasks: [{id: t, action: {type: child, name: y}, switch: end}]}
            ---
            {name: b, lock: {key: y}, tasks: [{id: t, action: {type: child, name: x}, switch: end}]}
            ---
            {name: x, lock: {key: x}, tasks: [{id: t, switch: end}]}
            ---
            {name: y, lock: {key: y}, tasks: [{id: t, switch: end}]}
            """,  # noqa: E501
            "each other's locks",
        ),
    ],
)
def test_a_run_that_cannot_be_followed_is_a_limit_and_no_finding(
    tmp_path, monkeypatch, text, limit
):
    monkeypatch.setattr(world, "MAX_INSTANCES", 30)
    result = explore(write(tmp_path, text))
    assert not result.findings and any(limit in one for one in result.limits), result


@pytest.mark.parametrize(
    ("in_process", "in_task"),
    [("lock: {key: bank}", ""), ("priority: low", "rate_limit: {key: bank, calls: 1, per: 1h},")],
    ids=["lock", "rate limit"],
)
def test_each_copy_of_a_run_has_its_own_queues(tmp_path, in_process, in_task):
    text = f"""
        tasks: [{{id: all, action: {{type: child_list, name: kid, over: [1, 2, 3]}}, switch: end}}]
        ---
        name: kid
        {in_process}
        tasks: [{{id: ask, CALL, {in_task} switch: end}}]
    """
    always = [
        'status != "completed" || effects.ask == 3',
        'status != "cancelled" || effects.ask != 2',
    ]
    result = explore(write(tmp_path, text, always=always))
    assert (named(result.findings), result.limits) == (["broken"], [])
    assert "effects.ask is 2" in result.findings[0].trace[-1]


def test_a_value_that_makes_no_key_for_a_childs_lock_is_tried(tmp_path):
    text = """
        input_schema: {required: [who], properties: {who: {type: string}}}
        tasks: [{id: pay, action: {type: child, name: kid, input: "$: input"}, switch: end}]
        ---
        name: kid
        input_schema: {required: [who], properties: {who: {type: string}}}
        lock: {key: "$: input.who"}
        tasks: [{id: ask, CALL, switch: end}]
    """
    assert named(explore(write(tmp_path, text)).findings) == ["crash pay"]


def test_a_test_lends_the_value_that_no_sample_would_hit(tmp_path):
    text = """
        input_schema: {required: [code], properties: {code: {type: string, pattern: '^\\p{Greek}+$'}}}
        tasks:
          - id: ask
            action: {type: external, result_schema: {required: [n], properties: {n: {type: integer}}}}
            switch: [{case: self.result.n * self.result.n == 1369, goto: next}, {goto: end}]
          - {id: charge, ONCE, switch: end}
    """  # noqa: E501
    assert "no input and config that fit" in explore(write(tmp_path, text)).limits[0]
    test = {"name": "t", "process": "p", "input": {"code": "λ"}}
    assert explore(write(tmp_path, text, tests=[test])).findings == []
    test["outcomes"] = {"ask": [{"result": {"n": 37}, "after": "2d"}]}
    assert named(explore(write(tmp_path, text, tests=[test])).findings) == ["in_doubt charge"]


@pytest.mark.parametrize(
    "text",
    [
        # A refund that is itself only_once, in a child that an undo runs.
        """
        tasks:
          - {id: hold, CALL, undo: {action: {type: child, name: kid}}, switch: next}
          - {id: ship, CALL, switch: end}
        ---
        name: kid
        tasks: [{id: refund, CHARGE, switch: end}]
        """,
        """
        tasks:
          - {id: mail, action: {type: external}, timeout: 3d, on_error: [{goto: end}], switch: end,
             notify: {every: 1h, CALL}}
        on_end: {only_once: true, CALL}
        """,
        """
        config_schema: {type: object, required: [wait], properties: {wait: {type: string}}}
        tasks: [{id: rest, action: {type: delay, for: "$: config.wait"}, switch: end}]
        """,
        """
        input_schema: {required: [id], properties: {id: {type: string}}}
        tasks:
          - {id: hear, action: {type: external, event: {name: paid, key: "$: input.id"}}, switch: next}
          - id: ask
            action: {type: external, assignee: "$: input.id", exclude: someone}
            switch: [{case: self.actor == "boss", goto: end}, {RAISE}]
        """,  # noqa: E501
    ],
    ids=["undo", "reminders", "config", "people"],
)
def test_a_sound_process_raises_no_alarm(tmp_path, text):
    result = explore(write(tmp_path, text))
    assert (result.findings, result.limits, result.untaken) == ([], [], [])


def test_the_undo_of_a_child_task_takes_over_the_effects_below_it(tmp_path):
    text = """
        tasks:
          - {id: pay, action: {type: child, name: kid}, UNDO, switch: next}
          - {id: ship, CALL, switch: end}
        ---
        name: kid
        tasks: [{id: charge, CHARGE, switch: end}]
    """
    uncovered = explore(write(tmp_path, text.replace("UNDO, ", ""))).findings
    assert "ship gets http.500" in uncovered[0].trace
    for found in explore(write(tmp_path, text)).findings:
        assert "ship gets http.500" not in found.trace


def test_a_missing_child_ends_in_every_way_that_its_parent_tells_apart(tmp_path):
    text = """
        tasks:
          - id: ask
            action: {type: child, name: gone, result_schema: {required: [n], properties: {n: {type: integer}}}}
            on_error: [{code: [no_stock], goto: end}, {code: ["card_%"], goto: end}]
            output: "$: 1 / self.result.n"
            switch: end
    """  # noqa: E501
    result = explore(write(tmp_path, text))
    assert (named(result.findings), result.stand_ins) == (["crash ask"], ["gone"])
    assert result.untaken == []
    result.save(tmp_path / "found")
    [case] = load_tests(tmp_path / "found")
    assert case.run().error_code == "engine.expression"


def test_stored_definitions_are_searched_with_no_files_and_within_a_time(tmp_path, monkeypatch):
    definition = load_definition(read_file(write(tmp_path, COUNTING))[0].value)
    library, clock = Library({"p": definition}, {}), iter(range(10**6))
    for module in (search, watching):
        monkeypatch.setattr(module, "monotonic", lambda: next(clock))
    result = search.explore(library, "p", budget=Budget(seconds=300))
    assert result.limits == ["the time for it ran out"] and 0 < result.states < 300
    assert library.taken == set()


def test_a_replay_stops_at_the_deadline_too(tmp_path, monkeypatch):
    text = "tasks: [{id: a, switch: [{case: 1 == 1, goto: $a}, {goto: end}]}]"
    definition = load_definition(read_file(write(tmp_path, text))[0].value)
    replay = search.replay

    def late_replay(subject, *arguments):
        subject.deadline = 0
        return replay(subject, *arguments)

    monkeypatch.setattr(search, "replay", late_replay)
    result = search.explore(Library({"p": definition}, {}), "p")
    assert result.limits == ["a run that may show endless could not be replayed"]


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "string", "pattern": "^[A-Z]{2}[0-9]{2}[^a-z ]{11,30}$"},
        {"type": "string", "pattern": "^sk_[a-z]+$", "minLength": 20},
        {"type": "string", "format": "email"},
        {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1},
        {"type": "integer", "minimum": 101, "multipleOf": 25},
        {"type": "array", "items": {"type": "string"}, "minItems": 3, "uniqueItems": True},
        {"oneOf": [{"type": "null"}, {"required": ["a"], "properties": {"a": {"const": 4}}}]},
        {"properties": {"a": {"type": "boolean"}}, "minProperties": 1},
        {"required": ["kids"], "properties": {"kids": {"type": "array", "items": {"$ref": "#"}}}},
    ],
    ids=json.dumps,
)
def test_a_sample_fits_its_schema(schema):
    problems = Problems()
    compiled = compile_schema(schema, compile_defs(None, problems), problems)
    assert problems.found == []
    sample = sample_of(compiled.node)
    assert sample is not None and compiled.conform_submitted(sample).cleaned == sample


def test_a_schema_that_wants_a_huge_value_gets_none():
    schema = {"type": "array", "minItems": 10**9}
    with pytest.raises(NoSample):
        sample_of(compile_schema(schema, compile_defs(None, Problems()), Problems()).node)


# Test files


def test_an_accepted_finding_is_listed_apart_with_its_reason(tmp_path):
    accept = [{"kind": "effect_left", "task": "p.charge", "reason": "It is a gift"}]
    result = explore(write(tmp_path, CHARGE_AND_SHIP, accept=accept))
    assert (result.findings, [one.reason for one in result.accepted]) == ([], ["It is a gift"])
    # Its folder has the definition too, which is not explored a second time without it.
    assert explore(tmp_path).findings == []
    accept[0]["task"] = "ship"
    assert len(explore(write(tmp_path, CHARGE_AND_SHIP, accept=accept)).findings) == 1


@pytest.mark.parametrize(
    ("undo", "excuse", "found"),
    [("UNDO,", "", ["broken"]), ("UNDO,", "held ||", []), ("", "held ||", ["broken"])],
)
def test_always_can_allow_for_a_run_that_is_held(tmp_path, undo, excuse, found):
    book = f"{{id: book, CALL, {undo} switch: next}}"
    text = f"tasks: [{book}, {{id: ship, CALL, UNDO, switch: end}}]"
    always = f'status == "completed" || {excuse} effects.book == 0'
    assert named(explore(write(tmp_path, text, always=always)).findings) == found


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"always": "effects.chrage == 0"}, 'there is no task "chrage".*"charge"'),
        ({"always": ["vars.n == 0"]}, r'always\[0\]: "vars" cannot be read here'),
        ({"always": "status =="}, "always: "),
        ({"always": [True]}, r"always\[0\]: "),
        ({"accept": [{"kind": "crash", "task": "ship"}]}, r"accept\[0\].reason"),
        ({"accept": [{"kind": "crush", "task": "ship", "reason": "r"}]}, 'did you mean "crash"'),
        ({"accept": [{"kind": "crash", "task": "shop", "reason": "r"}]}, 'did you mean "ship"'),
        ({"accept": [{"kind": "broken", "task": "ship", "reason": "r"}]}, "has no task"),
    ],
)
def test_a_wrong_always_or_accept_is_refused(tmp_path, keys, message):
    with pytest.raises(InvalidTest, match=message):
        explore(write(tmp_path, CHARGE_AND_SHIP, **keys))


def test_a_test_that_expects_no_end_fails_if_there_is_one(tmp_path):
    test = {"name": "t", "process": "p", "expect": {"endless": True}}
    [case] = load_tests(write(tmp_path, "tasks: [{id: a, switch: end}]", tests=[test]))
    with pytest.raises(Failure, match="expected the run to go on, but it ended"):
        case.run()
