"""The keys with which a test pins down a race: who gets an outcome, and when workers act."""

from datetime import timedelta

import pytest

from stepwell.testing import Failure, InvalidTest, Processes
from stepwell_engine.offline import simulation

ID = "01c2a9e4-6a00-7b31-8c5d-2f7e9a41d6b8"
DEFINITIONS = """
- name: call
  tasks:
    - id: send
      action: &fetch {type: fetch, url: "https://a.invalid", result_schema: {type: string}}
      on_error: [{code: [http.503], retry: {attempts: 1, delay: 10s}}]
      undo: {action: {type: fetch, url: "https://a.invalid"}}
      switch: end
  output: "${ outputs.send } ${ instance.id } ${ instance.version }"
- name: race
  tasks:
    - id: both
      action: {type: child_list, name: call, over: "$: [null, null]", join: first}
      switch: end
  output: "$: outputs.both.index"
- name: ask
  timeout: 1d
  tasks:
    - id: ask
      action: {type: external}
      undo: {action: *fetch}
      switch: [{case: now > 0, goto: $ask}, {goto: end}]
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    file = tmp_path_factory.mktemp("keys") / "all.yaml"
    file.write_text(DEFINITIONS)
    return Processes(file).run


@pytest.mark.parametrize("winner", [0, 1])
def test_outcomes_by_instance_decide_the_order_in_which_children_end(run, winner):
    send = [{"result": "slow", "after": "2s"}, {"instance": winner, "result": "", "after": "1s"}]
    assert run("race", outcomes={"send": send, "send.undo": {}}).output == winner


def test_an_instance_takes_the_id_and_version_that_it_is_given(run):
    instances = {"call": [{"id": ID, "version": 7}]}
    result = run("call", outcomes={"send": {"result": "ok"}}, instances=instances)
    assert result.output == f"ok {ID} 7"


@pytest.mark.parametrize(("jitter", "seconds"), [(0, 5), (1, 10)])
def test_jitter_fixes_the_backoff(run, jitter, seconds):
    result = run("call", outcomes={"send": [{"status": 503}, {"result": ""}]}, jitter=jitter)
    assert result.elapsed == timedelta(seconds=seconds)


def test_a_cancel_can_come_before_a_worker_has_taken_the_step(run):
    commands, instances = [{"at": "1s", "do": "cancel"}], {"call": [{"steps": ["2s"]}]}
    result = run("call", commands=commands, instances=instances)
    assert (result.status, result.requests["send"]) == ("cancelled", [])


def test_an_interrupted_call_is_sent_again_and_leaves_a_doubt(run):
    result = run("call", outcomes={"send": [{"interrupted": True, "after": "1m"}, {"status": 400}]})
    assert [one.elapsed.seconds for one in result.requests["send"]] == [0, 60]
    assert (result.error_code, result.held) == ("http.400", True)


def test_a_call_that_is_interrupted_for_ever_meets_the_limit(run, monkeypatch):
    monkeypatch.setattr(simulation, "MAX_TASKS", 20)
    with pytest.raises(Failure, match="does the process ever end"):
        run("call", outcomes={"send": {"interrupted": True}})


@pytest.mark.parametrize(("claimed", "undone"), [(True, ["ask"]), (False, [])])
def test_a_cancel_waits_for_the_answer_of_a_claim(run, claimed, undone):
    outcomes = {"ask": {"after": "2s", "claimed": claimed}, "ask.undo": {"result": ""}}
    result = run("ask", outcomes=outcomes, commands=[{"at": "1s", "do": "cancel"}])
    assert (result.status, result.undone) == ("cancelled", undone)


def test_a_wait_can_be_left_unanswered_until_the_timeout_is_noticed(run):
    outcomes = {"ask": [{}, {"after": "never"}], "ask.undo": {"result": ""}}
    result = run("ask", outcomes=outcomes, instances={"ask": [{"timeout_at": "25h"}]})
    assert (result.error_code, result.path) == ("instance.timeout", ["ask", "ask"])
    assert result.elapsed == timedelta(hours=25)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"jitter": 2}, "jitter: must be a number from 0"),
        ({"instances": {"cal": []}}, 'did you mean "call"'),
        ({"instances": {"call": [{"id": "7"}]}}, "id: must be a UUID"),
        ({"instances": {"call": [{"id": ID}, {"id": ID}]}}, "another instance's too"),
        ({"instances": {"call": [{"steps": "1s"}]}}, "steps: must be a list"),
        ({"outcomes": {"send": {"instance": -1}}}, "instance: must be a whole number"),
        ({"outcomes": {"send": {"interrupted": False}}}, "must be true, or left out"),
    ],
)
def test_a_wrong_value_is_refused(run, given, words):
    with pytest.raises(InvalidTest, match=words):
        run("call", **given)
