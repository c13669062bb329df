"""Variables, labels, `now` and `task` in offline runs."""

import pytest

from stepwell.testing import Failure, InvalidTest, load_tests

POLL = """
input_schema: {properties: {shop: {type: string}, till: {type: integer}}}
labels: {shop: "$: input.shop", till: "$: input.till"}
vars_schema: {properties: {polls: {type: integer, default: 0}, took: {type: integer}}}
tasks:
  - id: poll
    action:
      type: fetch
      url: http://shop.invalid
      body: {key: "$: task.key", at: "$: now - instance.started_at"}
    on_error: [{code: [http.503], retry: 1}]
    set: {polls: "$: vars.polls + 1", took: "$: now - instance.started_at"}
    switch: [{case: vars.polls < 2, goto: $poll}, {goto: end}]
"""


def test_a_result_has_the_variables_and_labels(load):
    result = load(POLL).run("p", input={"till": 4}, outcomes={"poll": {"after": "2s"}})
    assert (result.vars, result.labels) == ({"polls": 2, "took": 4000}, {"till": "4"})
    assert [request.body["at"] for request in result.requests["poll"]] == [0, 2000]


def test_only_a_new_entry_has_a_new_key(load):
    result = load(POLL).run("p", input={}, outcomes={"poll": [{"status": 503}, {}]})
    first, retried, second = (request.body["key"] for request in result.requests["poll"])
    assert first == retried != second


def test_a_label_over_the_limit_is_a_fault_of_the_test(load):
    with pytest.raises(InvalidTest, match=r"labels\.shop: the value is longer"):
        load(POLL).run("p", input={"shop": "x" * 256})


def case_expecting(load, tmp_path, expect):
    load(POLL)
    given = "name: t, process: p, input: {till: 4}, outcomes: {poll: {}}"
    file = tmp_path / "p.test.yaml"
    file.write_text(f"definitions: [p.yaml]\ntests: [{{{given}, expect: {expect}}}]")
    return load_tests(file)[0]


def test_a_file_checks_the_variables_and_labels_that_it_names(load, tmp_path):
    right = case_expecting(load, tmp_path, "{vars: {polls: 2}, labels: {till: '4', shop: null}}")
    assert right.run().status == "completed"
    with pytest.raises(Failure, match=r'vars.polls: expected 3, got 2\nlabels.shop: expected "x"'):
        case_expecting(load, tmp_path, "{vars: {polls: 3}, labels: {shop: x}}").run()
    with pytest.raises(InvalidTest, match=r'expect\.vars\.pols: .*did you mean "polls"'):
        case_expecting(load, tmp_path, "{vars: {pols: 2}}")
