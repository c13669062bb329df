"""Reading and checking `notify` and `on_end`."""

import pytest

from stepwell_schema.checker import check_types
from stepwell_schema.checker.expectations import expectations_of
from stepwell_schema.definition import check_children, read_definition
from stepwell_schema.flowchart import flowchart

QUOTE = {"id": "quote", "output": {"price": 5}, "switch": "next"}


def send(body=None, **keys):
    return {"action": {"type": "fetch", "url": "http://mail.invalid", "body": body}} | keys


def asking(notify, **action):
    ask = {"id": "ask", "action": {"type": "external"} | action, "notify": notify, "switch": "end"}
    return {"name": "p", "tasks": [QUOTE, ask]}


def ending(on_end, **keys):
    return {"name": "p", "tasks": [QUOTE | {"switch": "end"}], "on_end": on_end} | keys


def problems(document):
    definition, found = read_definition(document)
    found = found or check_children(definition, {}.get) or check_types(definition, {}.get)
    return "\n".join(map(str, found))


@pytest.mark.parametrize(
    "document",
    [
        asking(send("$: [wait.count + outputs.quote.price, wait.token, wait.url, task.key]")),
        asking(send(every="1mo", times=3)),
        asking(send(times=1)),
        asking(send("$: wait.token"), exclude="ann"),
        ending(send("$: [ending, instance.id, now]", when='ending.status == "failed"')),
        ending(send("$: (ending.output.price ?? 0) + 1"), output="$: outputs.quote"),
        {"name": "p", "tasks": [{"id": "on_end", "switch": "end"}]},
    ],
)
def test_these_are_accepted(document):
    assert problems(document) == ""


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (asking(send(), type="delay", **{"for": "1s"}), "only an external task takes a notify"),
        (asking(send(times=2)), "notify.times: needs `every`"),
        (asking(send(every="1h", times=0)), "notify.times: must be from 1 to 1,000,000"),
        (asking(send(every=99)), "notify.every: must be at least 100 ms"),
        (asking(send(every="$: 5")), "notify.every: cannot be computed"),
        (asking(send(when="true")), 'unknown key "when" in a notify'),
        (asking(send("$: wait.url"), exclude="ann"), "the task has an `exclude`"),
        (asking(send("$: wait"), exclude="ann"), "the task has an `exclude`"),
        (asking(send("$: wait.url"), event={"name": "paid", "key": 1}), "has no form"),
        (asking(send("$: wait.cont")), 'did you mean "count"'),
        (asking(send("$: self.result")), "`self` can be read only"),
        (asking(send("$: ending")), "`ending` can be read only in `on_end`"),
        (asking(send(), input="$: wait.url"), "`wait` can be read only in a task's `notify`"),
        (ending(send("$: outputs.quote")), "on_end.action.body: `on_end` cannot read `outputs`"),
        (ending(send("$: ending.output.price + 1"), output="$: outputs.quote"), "null"),
        (ending(send(when="ending.status")), "on_end.when: "),
        (ending(send(when='ending.status == "faild"')), 'ends as "faild"; did you mean "failed"'),
        (ending(send(every="1h")), 'unknown key "every" in an on_end'),
        (ending({"action": {"type": "child", "name": "q"}}), 'on_end.action.name: no process "q"'),
        (ending(send(), tasks=[{"id": "on_end", "switch": "end"}]), "choose another id"),
    ],
)
def test_these_are_refused(document, message):
    assert message in problems(document)


def test_they_take_the_pool_of_their_owner_and_are_drawn():
    definition, _ = read_definition(asking(send()) | {"pool": "mail", "on_end": send()})
    assert {task.pool for task in definition.all_tasks.values()} == {"mail"}
    ties = [
        (edge.source.name, edge.target.name) for edge in flowchart(definition).edges if edge.side
    ]
    assert ties == [("ask", "ask.notify"), ("start", "on_end")]


def test_an_upgrade_expects_the_outputs_that_a_notify_reads():
    definition, _ = read_definition(asking(send("$: outputs.quote")))
    assert expectations_of(definition).outputs_read("ask") == {"quote": True}
