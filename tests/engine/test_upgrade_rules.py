"""What an upgrade asks of one instance, and what it does to it. Nothing here is stored."""

from datetime import timedelta

import pytest
from msgspec.structs import replace

from stepwell_engine.machine.http import NoResponse
from stepwell_engine.machine.repair import NeedsForce
from tests.support.machine import NOON, response
from tests.support.upgrading import World, ask, call, process, undo

LOST = NoResponse("http.disconnected", "the connection broke")
ONCE = "only_once: true"
QUOTE = "{id: quote, output: {cents: 5}, switch: next}"
LACKS_QUOTE = ["version 2 reads outputs.quote, which the instance lacks"]
ID = "result_schema: {required: [id], properties: {id: {type: string}}}"
ID_AND_TAG = ID.replace("{id: {", "{tag: {type: string, default: new}, id: {")
RESULT = 'output: "$: outputs.ask"'


# The current task


@pytest.mark.parametrize(
    ("task", "problem"),
    [
        (ask("asks"), 'version 2 has no task "ask"; did you mean "asks"?'),
        (call("ask", "end"), 'version 2 has a fetch at task "ask", in place of an external action'),
    ],
)
def test_the_current_task_must_exist_with_the_same_kind_of_action(task, problem):
    world = World(process(ask()))
    assert world.upgrade(process(task)) == [problem]
    assert world.instance.version == 1


def test_a_wait_keeps_its_number_and_its_deadline_under_a_new_name_and_pool():
    world = World(process(ask(more="timeout: 1h")))
    before = world.instance
    assert (
        world.upgrade(process(ask("review", more="timeout: 5m, pool: b")), tasks={"ask": "review"})
        == []
    )
    after = world.instance
    assert after.wait == replace(before.wait, task="review")
    assert (after.task, after.pool, after.due_at) == ("review", "b", NOON + timedelta(hours=1))
    assert after.step > before.step


def test_an_instance_that_has_ended_has_nothing_to_move():
    world = World(process(call("a", "end")))
    world.upgrade(process(call("a", "end")))
    assert [problem.code for problem in world.problems] == ["ended"]


def test_each_rule_keeps_the_retries_that_it_has_spent():
    busy, slow = "{code: [http.503], retry: 5}", "{code: [http.429], retry: 5}"
    world = World(
        process(call("a", "end", f"on_error: [{slow}, {busy}]")), replies={"a": response(503)}
    )
    world.run(hours=1)
    due_at = world.instance.due_at
    assert (
        world.upgrade(process(call("a", "end", f"on_error: [{busy}, {slow}, {{retry: 1}}]"))) == []
    )
    assert (world.instance.retries, world.instance.due_at) == ((2, 0, 0), due_at)
    assert (
        world.upgrade(process(call("a", "end", "on_error: [{code: ['http.5%'], retry: 9}]"))) == []
    )
    assert world.instance.retries == (2,)


@pytest.mark.parametrize(("old", "new", "hours"), [("", "3h", 3), ("2h", "5h", 5), ("2h", "", 0)])
def test_the_new_timeout_counts_from_the_start(old, new, hours):
    world = World(process(ask(), more=old and f"timeout: {old}"))
    world.run(hours=1)
    assert world.upgrade(process(ask(), more=new and f"timeout: {new}")) == []
    assert world.instance.times_out_at == (NOON + timedelta(hours=hours) if hours else None)


# Outputs


@pytest.mark.parametrize(
    ("tasks", "more", "problems"),
    [
        ([QUOTE, ask()], 'output: "$: outputs.quote"', LACKS_QUOTE),
        ([QUOTE, ask()], 'output: "$: outputs"', LACKS_QUOTE),
        ([QUOTE, ask(action='input: "$: outputs.quote"')], "", LACKS_QUOTE),
        ([QUOTE, ask(more=undo("${ outputs.quote.cents }"))], "", LACKS_QUOTE),
        (
            [
                QUOTE,
                ask(more="on_error: [{goto: $late}]"),
                "{id: late, output: '$: outputs.quote', switch: end}",
            ],
            "",
            LACKS_QUOTE,
        ),
        ([QUOTE, ask()], 'output: "$: outputs.quote.cents ?? 0"', []),
        ([QUOTE, ask()], 'output: "$: outputs.quote.cents ?? outputs.quote.cents ?? 0"', []),
        ([QUOTE, ask(more=undo("${ outputs.quote.cents ?? 0 }"))], "", []),
        ([QUOTE, ask()], 'output: "$: outputs.quote ?? null"', LACKS_QUOTE),
        ([QUOTE, ask()], 'output: "$: (outputs.quote.cents + 1) ?? 0"', LACKS_QUOTE),
        ([QUOTE, ask()], 'output: ["$: outputs.quote ?? 0", "$: outputs.quote"]', LACKS_QUOTE),
        # Only a task that is behind it reads the output.
        ([QUOTE, "{id: use, output: '$: outputs.quote', switch: next}", ask()], "", []),
        # It is written before it is read.
        ([ask(switch="next"), QUOTE.replace("next", "end")], 'output: "$: outputs.quote"', []),
        (
            [
                QUOTE,
                "{id: use, switch: [{case: outputs.quote.cents > 1, goto: end}, {goto: next}]}",
                ask(switch="$quote"),
            ],
            "",
            [],
        ),
        # The reader knows that it may be unset.
        (
            ["{id: fork, switch: [{case: now > 0, goto: $ask}, {goto: next}]}", QUOTE, ask()],
            'output: "$: outputs.quote.cents ?? 0"',
            [],
        ),
    ],
)
def test_only_the_outputs_that_may_still_be_read_are_needed(tasks, more, problems):
    assert World(process(ask())).upgrade(process(*tasks, more=more)) == problems


@pytest.mark.parametrize(
    ("output", "fault"),
    [
        ("{cents: 6}", None),
        ("{cents: 2.5, note: null}", None),
        ("{cents: five}", "cents: must be a string, got number"),
        ("{cents: 5, currency: EUR}", "currency: is required"),
    ],
)
def test_an_output_must_have_the_shape_that_the_new_version_gives_it(output, fault):
    world = World(process(QUOTE, ask()))
    new = process(QUOTE.replace("{cents: 5}", output), ask(), more='output: "$: outputs.quote"')
    expected = [f"version 2 does not accept outputs.quote: {fault}"] if fault else []
    assert world.upgrade(new) == expected


def test_a_running_total_is_read_through_self_previous():
    def counting(output):
        return process(ask(switch="$ask", more=f"output: {output}"))

    world = World(counting("one"))
    world.signal("ask")
    assert world.upgrade(counting("'$: (self.previous ?? 0) + 1'")) == [
        "version 2 does not accept outputs.ask: must be an integer, got string"
    ]


def test_outputs_follow_their_tasks_and_get_the_defaults_of_their_schemas():
    world = World(process(call("a", action=ID), ask()), replies={"a": response(json={"id": "7"})})
    new = process(call("b", action=ID_AND_TAG), ask(), more='output: "$: outputs"')
    assert world.upgrade(new, tasks={"a": "b"}) == []
    world.signal("ask")
    assert world.output == {"b": {"id": "7", "tag": "new"}}


def test_two_outputs_may_swap_names_but_not_share_one():
    tasks = ["{id: a, output: 1, switch: next}", "{id: b, output: 2, switch: next}", ask()]
    world = World(process(*tasks))
    assert world.upgrade(process(*tasks), tasks={"a": "b"}) == [
        'version 2 cannot keep the outputs of both "a" and "b" at task "b"'
    ]
    assert world.upgrade(tasks={"a": "b", "b": "a"}) == []
    assert (world.value("outputs.a"), world.value("outputs.b")) == (2, 1)


# Input, variables and errors


def with_schema(key, properties, more=""):
    return process(ask(), more=f"{key}_schema: {{properties: {{{properties}}}, {more}}}")


def test_the_input_gets_defaults_and_loses_nothing():
    world = World(with_schema("input", "a: {type: integer}"), input={"a": 1})
    assert world.upgrade(with_schema("input", "b: {type: integer, default: 2}")) == []
    assert world.value("input") == {"a": 1, "b": 2}
    assert world.upgrade(with_schema("input", "c: {type: integer}", "required: [c]")) == [
        "version 3 does not accept the input: c: is required"
    ]


def test_defaults_stand_in_for_an_input_that_was_never_given():
    world = World(process(ask()))
    assert world.upgrade(with_schema("input", "b: {type: integer, default: 2}")) == []
    assert world.value("input") == {"b": 2}


def test_variables_keep_their_values_and_new_ones_get_their_first():
    number, text = "{type: integer, default: %d}", "{type: string}"
    world = World(with_schema("vars", f"kept: {number % 1}, unset: {text}, gone: {number % 3}"))
    new = f"kept: {number % 9}, unset: {{type: string, default: x}}, added: {text}"
    assert world.upgrade(with_schema("vars", new)) == []
    assert world.value("vars") == {"kept": 1, "unset": "x", "gone": 3, "added": None}
    assert world.upgrade(with_schema("vars", f"kept: {text}")) == [
        "version 3 does not accept the variables: kept: must be string, got number"
    ]


def test_a_task_that_reads_error_needs_one_and_sees_the_new_name_in_it():
    def handled(name):
        return process(
            call(name, "end", "on_error: [{goto: $ask}]"), ask(more="output: $:error.task")
        )

    assert World(process(ask())).upgrade(handled("a")) == [
        "version 2 does not accept `error`: must be an object, got null"
    ]
    world = World(handled("a"), replies={"a": response(400)})
    assert world.upgrade(handled("b"), tasks={"a": "b"}) == []
    world.signal("ask")
    assert world.value("outputs.ask") == "b"


# Outcomes that are stored and not yet routed


def failed_after(action=ID):
    """Its `only_once` call succeeded, and then its `output` failed."""
    broken = call("a", "end", f"{ONCE}, output: '$: 1 / (now - now)'", action)
    world = World(process(broken), replies={"a": response(json={"id": "7"})})
    assert world.ending == ("failed", "engine.expression")
    return world


def test_a_kept_outcome_is_routed_by_the_new_version_with_no_second_call():
    world = failed_after()
    new = process(call("a", "end", ONCE, ID_AND_TAG), more='output: "$: outputs.a"')
    assert world.upgrade(new, retry=True) == []
    assert (world.output, world.sent) == ({"id": "7", "tag": "new"}, ["a"])


@pytest.mark.parametrize(
    ("old", "problem"),
    [
        (ID, "does not accept the kept outcome: id: must be integer, got string"),
        ("", "reads self.result, which the instance lacks"),
    ],
)
def test_a_kept_outcome_must_be_what_the_new_version_reads(old, problem):
    new = process(call("a", "end", ONCE, ID.replace("string", "integer")))
    assert failed_after(old).upgrade(new) == [f"version 2 {problem}"]


def test_an_answer_that_has_not_been_routed_is_conformed():
    world = World(process(ask(action=ID)))
    world.signal("ask", {"id": "7"}, run=False)
    assert world.upgrade(process(ask(action=ID.replace("string", "integer")))) == [
        "version 2 does not accept the stored answer: id: must be integer, got string"
    ]
    assert world.upgrade(process(ask(action=ID_AND_TAG), more=RESULT)) == []
    assert world.output == {"id": "7", "tag": "new"}


@pytest.mark.parametrize(
    ("task", "problem"),
    [
        (ask("other"), 'has no task "later", for which a signal is kept'),
        (call("later", "end"), 'takes no signal at task "later"'),
        (ask("later"), 'does not declare "no", the signal\'s error'),
    ],
)
def test_a_buffered_signal_needs_its_task(task, problem):
    world = World(process(ask(switch="next"), ask("later", action="raises: {no: null}")))
    world.signal("later", code="no")
    assert world.upgrade(process(ask(switch="next"), task)) == [f"version 2 {problem}"]


def test_a_buffered_signal_follows_its_task():
    world = World(process(ask("first", "next"), ask("later", action=ID)))
    world.signal("later", {"id": "7"})
    new = process(ask("first", "next"), ask(action=ID_AND_TAG), more=RESULT)
    assert world.upgrade(new, tasks={"later": "ask"}) == []
    world.signal("first")
    assert world.output == {"id": "7", "tag": "new"}


# only_once


def test_a_failed_attempt_still_needs_force_when_the_new_version_drops_only_once():
    world = World(process(call("a", "end", ONCE)), replies={"a": [LOST, LOST, response()]})
    assert world.upgrade(process(call("a", "end"))) == []
    with pytest.raises(NeedsForce):
        world.retry()
    world.retry(force=True)
    world.retry()
    assert world.ending == ("completed", None)


def test_an_interrupted_attempt_is_not_sent_again_by_the_new_version_or_its_rules():
    world = World(process(ask(switch="next"), call("a", "end", ONCE)))
    world.signal("ask", run=False)
    world.root.instance = replace(world.instance, task="a", calls=True, phase="ready", expiries=1)
    assert world.upgrade(process(call("a", "end", "on_error: [{retry: 3}]"))) == []
    assert (world.ending, world.sent) == (("failed", "only_once.interrupted"), [])


@pytest.mark.parametrize(("old", "new"), [(ONCE, ""), ("", ONCE)])
def test_a_claim_is_lost_and_not_offered_again_if_either_version_is_only_once(old, new):
    world = World(process(ask(more=old)))
    world.memory.grant(world.root, "desk", NOON + timedelta(minutes=1))
    assert world.upgrade(process(ask(more=new))) == []
    assert not world.instance.wait.reclaimable
    world.run(minutes=2)
    assert world.ending == ("failed", "external.lost")


@pytest.mark.parametrize(
    ("reply", "words"),
    [(LOST, "may have taken effect"), (response(422), "had its attempt, which led to http.422")],
)
def test_a_refused_retry_says_whether_the_outcome_is_known(reply, words):
    world = World(process(call("a", "end", ONCE)), replies={"a": reply})
    with pytest.raises(NeedsForce, match=f"{words}.*stepwell supply.*force"):
        world.retry()


@pytest.mark.parametrize("more", ["", "on_failure: hold"])
def test_an_unknown_outcome_is_held_once_its_task_has_an_undo(more):
    world = World(process(call("a", "end"), more=more), replies={"a": LOST})
    assert not world.instance.is_in_doubt
    assert world.upgrade(process(call("a", "end", undo("una")))) == []
    assert (world.instance.hold.reason, world.instance.hold.code) == ("undo", "http.disconnected")


def test_a_cancel_waits_for_a_claim_on_a_task_that_has_gained_an_undo():
    world = World(process(ask()))
    world.memory.grant(world.root, "desk", NOON + timedelta(minutes=1))
    assert world.upgrade(process(ask(more=undo("unask")))) == []
    world.cancel()
    assert world.instance.status == "cancelling"


# Undos


def reserved(path="old", result=None, schema=ID):
    replies = {"a": response(json=result or {"id": "7"}), "wrong": response(404)}
    return World(process(call("a", more=undo(path), action=schema), ask()), replies=replies)


def test_a_pending_undo_runs_as_the_new_version_writes_it():
    world = reserved()
    new = call("b", more=undo("${ outputs.b.id }/${ self.result.tag }"), action=ID_AND_TAG)
    assert world.upgrade(process(new, ask()), tasks={"a": "b"}) == []
    world.cancel()
    assert (world.ending, world.sent) == (("cancelled", None), ["a", "7/new"])


@pytest.mark.parametrize(
    ("tasks", "problem"),
    [
        ([], 'has no task "a", whose undo is pending'),
        ([call("a")], 'has no undo on task "a", whose undo is pending'),
        (
            [QUOTE, call("a", more=undo("${ outputs.quote.cents }"))],
            "reads outputs.quote in this undo, which was not saved with it",
        ),
        (
            [call("a", more=undo("${ self.headers.location ?? 0 }"))],
            "reads self.headers in this undo, which was not saved with it",
        ),
        (
            [call("a", more=undo("${ self.result.id }"), action=ID.replace("string", "integer"))],
            "does not accept self.result: id: must be integer, got string",
        ),
    ],
)
def test_a_pending_undo_needs_its_task_and_what_it_reads(tasks, problem):
    world = reserved()
    assert world.upgrade(process(*tasks, ask())) == [f"version 2 {problem}"]
    assert world.problems[0].task == "a.undo"


def test_an_undo_cannot_read_a_large_value_that_was_not_saved_for_it():
    world = reserved(result={"id": "7" * 5000})
    assert world.upgrade(process(call("a", more=undo("${ outputs.a.id }"), action=ID), ask())) == [
        "version 2 reads outputs.a in this undo, which was not saved with it"
    ]


def test_an_undo_that_failed_is_retried_as_mended_and_the_ending_keeps_its_place():
    world = reserved("wrong")
    world.cancel()
    assert world.ending == ("failed", "undo.failed")
    # Its process never goes on, so what only the process reads is not needed.
    new = process(
        QUOTE, call("b", more=undo("right")), ask("review"), more="output: $:outputs.quote"
    )
    assert world.upgrade(new, tasks={"a": "b", "ask": "review"}, retry=True) == []
    assert (world.ending, world.instance.task) == (("cancelled", None), "review")
    assert world.sent == ["a", "wrong", "right"]


def test_an_undo_may_read_the_output_that_a_retry_is_about_to_compute():
    def version(output):
        return process(call("a", more=f"output: '{output}', {undo('${ outputs.a }')}"), ask())

    world = World(version("$: 1 / (now - now)"))
    assert world.upgrade(version("mended"), retry=True) == []
    world.cancel()
    assert world.sent == ["a", "mended"]
