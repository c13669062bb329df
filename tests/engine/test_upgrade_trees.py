"""Which descendants an upgrade moves, and to which versions. Nothing here is stored."""

import pytest

from stepwell_engine.machine.http import NoResponse
from tests.support.machine import response
from tests.support.upgrading import World, ask, call, process, undo

LOST = NoResponse("http.disconnected", "the connection broke")


def kid(*tasks, more=""):
    return process(*tasks, name="kid", more=more)


def spawn(action="", switch="end", id="kids", kind="child_list", more=""):
    fixed = "name: kid, over: [1, 2]," if kind == "child_list" else ""
    return f"{{id: {id}, action: {{type: {kind}, {fixed} {action}}}, switch: {switch}, {more}}}"


def test_a_child_that_has_finished_stays_and_the_others_move():
    world = World(kid(ask(), more="output: old"), process(spawn("version: 1")))
    first, second = world.nodes("kid")
    world.signal("ask", to=first)
    world.define(kid(ask(), more="output: new"), kid(ask(), more="output: newest"))
    new = process(spawn("version: 2, result_schema: {}"), more="output: $:outputs.kids")
    assert world.upgrade(new) == []
    world.signal("ask", to=second)
    assert world.output == ["old", "new"]


def test_a_problem_of_a_child_is_the_childs_and_tasks_does_not_rename_its_tasks():
    world = World(kid(ask()), process(spawn()))
    problems = world.upgrade(
        kid(ask("all")), process(spawn(id="all")), tasks={"kids": "all", "ask": "all"}
    )
    assert problems == ['version 2 has no task "ask"'] * 2
    assert [one.instance for one in world.problems] == [n.instance.id for n in world.nodes("kid")]


def test_a_process_that_runs_itself_moves_and_is_renamed_at_every_depth():
    def version(name):
        fork = f"{{id: fork, switch: [{{case: input == 0, goto: ${name}}}, {{goto: next}}]}}"
        down = spawn("name: p, input: '$: input - 1'", kind="child")
        return process(fork, down, ask(name), more="input_schema: {type: integer}")

    world = World(version("ask"), input=2)
    world.define(version("review"), version("other"))
    assert world.upgrade(to=2, tasks={"ask": "review"}) == []
    assert world.states("p") == [("running", 2)] * 3


def two(a="name: kid", b="name: kid", more=""):
    return process(spawn(f"children: {{a: {{{a}}}, b: {{{b}}}}}, {more}", kind="child_map"))


def test_each_child_of_a_map_gets_the_version_at_its_key():
    world = World(kid(ask()), two())
    assert (
        world.upgrade(*[kid(ask())] * 2, two("name: kid, version: 3", "name: kid, version: 2"))
        == []
    )
    assert world.states("kid") == [("running", 3), ("running", 2)]


@pytest.mark.parametrize(
    ("new", "problem"),
    [
        (two(more="join: settled"), '`join: settled` at task "kids", in place of `join: all`'),
        (two().replace(" b: ", " c: "), 'the children {"a":"kid","c":"kid"} at task "kids"'),
        (two(b="name: other"), 'the children {"a":"kid","b":"other"} at task "kids"'),
    ],
)
def test_while_children_are_out_their_task_must_wait_for_the_same_ones(new, problem):
    [found] = World(kid(ask()), two()).upgrade(process(ask(), name="other"), new)
    assert found.startswith(f"version 2 has {problem}")


def test_the_output_of_a_child_that_has_completed_must_fit():
    world = World(kid(ask(), more="output: text"), process(spawn()))
    world.signal("ask", to=world.nodes("kid")[0])
    assert world.upgrade(
        kid(ask(), more="output: 1"), process(spawn("result_schema: {type: integer}"))
    ) == ['version 2 does not accept the output of a completed "kid": must be integer, got string']


def test_the_undos_of_completed_children_run_as_their_new_version_writes_them():
    world = World(kid(call("a", "end", undo("old"))), process(spawn(switch="next"), ask()))
    assert world.upgrade(process(ask())) == [
        'version 2 has no task "kids", whose children have pending undos'
    ]
    new = kid(call("a", "end", undo("new"))), process(spawn(switch="next", id="all"), ask())
    assert world.upgrade(*new, tasks={"kids": "all"}) == []
    world.cancel()
    assert (world.ending, world.sent) == (("cancelled", None), ["a", "a", "new", "new"])


def test_children_of_a_process_that_is_no_longer_named_keep_their_version_and_their_undos():
    world = World(kid(call("a", "end", undo("old"))), process(spawn(switch="next"), ask()))
    assert world.upgrade(kid(ask()), process("{id: kids, switch: next}", ask())) == []
    world.cancel()
    assert (world.states("kid"), world.sent[2:]) == ([("completed", 1)] * 2, ["old", "old"])


def test_children_whose_undos_failed_are_retried_on_the_mended_version():
    parent = process(spawn(switch="next"), ask())
    world = World(kid(call("a", "end", undo("wrong"))), parent, replies={"wrong": response(404)})
    world.cancel()
    assert world.ending == ("failed", "undo.failed")
    assert world.upgrade(kid(call("a", "end", undo("right"))), parent, retry=True) == []
    assert (world.ending, world.sent[-2:]) == (("cancelled", None), ["right", "right"])


def test_a_child_that_was_set_apart_moves_after_its_parent_has_gone_on():
    parent = process(spawn("join: settled", "next"), ask())
    risky = kid(call("a", "end", undo("una")))
    world = World(risky, parent, replies={"a": [LOST, response(400)]})
    assert [node.instance.apart for node in world.nodes("kid")] == [True, False]
    assert world.upgrade(risky, parent) == []
    assert world.states("kid") == [("failed", 2), ("failed", 1)]


def test_children_that_a_join_stopped_begin_afresh_on_the_new_version():
    parent = two("name: kid", "name: other", "join: fail_fast")
    world = World(
        kid(call("a", "end")),
        process(ask(), name="other"),
        parent,
        replies={"a": [response(400), response()]},
    )
    assert world.states("other") == [("cancelled", 1)]
    assert world.upgrade(process(call("b", "end"), name="other"), parent, retry=True) == []
    assert (world.ending, world.states("other")) == (("completed", None), [("completed", 2)])


def test_a_doubt_about_a_child_holds_the_undos_that_the_tree_gains_later():
    def versions(more):
        other = process(ask(more=more), name="other")
        return kid(call("a", "end", "only_once: true")), other, two("name: kid", "name: other")

    world = World(*versions(""), replies={"a": LOST})
    # The first release stored no holds.
    for node in world.memory.nodes.values():
        node.instance.hold = None
    assert world.upgrade(*versions(undo("unask"))) == []
    world.signal("ask", to=world.nodes("other")[0])
    assert (world.ending, world.sent) == (("failed", "http.disconnected"), ["a"])
    assert world.instance.has_undos
