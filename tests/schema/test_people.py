"""Reading and checking `assignee`, `exclude` and `self.actor`."""

import pytest

from stepwell_schema.definition import read_definition
from stepwell_schema.flowchart import flowchart
from tests.support.checker import accepted, process, read, refusal, task

PROPERTIES = {
    "one": {"type": "string"},
    "many": {"type": "array", "items": {"type": "string"}},
    "count": {"type": "integer"},
    "pin": {"type": "string", "secret": True},
}
both_keys = pytest.mark.parametrize("key", ["assignee", "exclude"])


def asking(**keys):
    ask = task("t", action={"type": "external", **keys})
    return process(ask) | {"input_schema": {"type": "object", "properties": PROPERTIES}}


@both_keys
@pytest.mark.parametrize("names", ["a", ["a", "$: input.one"], "$: input.one", "$: input.many"])
def test_a_name_or_a_list_is_accepted(key, names):
    accepted(asking(**{key: names}))


@both_keys
@pytest.mark.parametrize(
    ("names", "message"),
    [
        *((blank, "names nobody") for blank in (None, "", [], [None, ""])),
        (7, "must be a string"),
        (["a", 7], "a name must be a string"),
        ("n" * 256, "limit of 255"),
        ([f"n{n}" for n in range(101)], "limit of 100 names"),
    ],
)
def test_a_written_value_that_is_blank_or_malformed_is_refused(key, names, message):
    [problem] = read_definition(asking(**{key: names}))[1]
    assert message in str(problem)


@both_keys
def test_the_names_are_text_that_is_not_secret_and_not_for_an_event(key):
    assert f"action.{key}" in refusal(asking(**{key: "$: input.count"}))
    assert "reads a secret" in refusal(asking(**{key: ["a", "$: input.pin"]}))
    [problem] = read_definition(asking(**{key: "a"}, event={"name": "e", "key": 1}))[1]
    assert "cannot stand beside `event`" in str(problem)


def test_self_actor_belongs_to_an_external_task_and_may_be_null():
    external = {"type": "external"}
    accepted(process(task("t", action=external, output='$: upper(self.actor ?? "")')))
    assert "null" in refusal(process(task("t", action=external, output="$: upper(self.actor)")))
    assert "only an external task" in refusal(process(task("t", output="$: self.actor")))


def test_the_graph_says_whom_a_task_is_for():
    chart = flowchart(read(asking(assignee=["$: input.one", "finance"], exclude="a")))
    assert chart.nodes[1].summary == "external · for input.one or finance · excludes"
