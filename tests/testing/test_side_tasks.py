"""How a test file names the undo of a task."""

from pathlib import Path

import pytest

from stepwell.testing import InvalidTest, load_tests

ORDER = """
name: order
tasks:
  - {id: hold, undo: {action: {type: child, name: release}}, switch: next}
  - {id: pay, undo: {action: {type: fetch, url: "http://bank.example"}}, switch: end}
"""
RELEASE = "{name: release, tasks: [{id: ask, action: {type: external}, switch: end}]}"


def load(cli, **keys):
    Path("order.yaml").write_text(ORDER)
    Path("release.yaml").write_text(RELEASE)
    test = ", ".join(f"{key}: {value}" for key, value in keys.items())
    Path("order.test.yaml").write_text(
        f"definitions: [order.yaml, release.yaml]\ntests: [{{name: t, process: order, {test}}}]"
    )
    return load_tests(Path("order.test.yaml"))


@pytest.mark.parametrize("name", ["pay.undo", "order.pay.undo"])
def test_an_undo_takes_outcomes_and_expected_requests(cli, name):
    tests = load(cli, outcomes=f"{{{name}: {{result: 1}}}}", expect=f"{{requests: {{{name}: []}}}}")
    assert len(tests) == 1


@pytest.mark.parametrize(
    ("name", "message"),
    [("pay.undu", 'did you mean "pay.undo"'), ("hold.undo", "is not a fetch, external or rules")],
)
def test_a_wrong_name_is_refused(cli, name, message):
    with pytest.raises(InvalidTest, match=message):
        load(cli, outcomes=f"{{{name}: {{result: 1}}}}")


def test_validate_leaves_the_child_of_an_undo_to_the_server(cli):
    Path("order.yaml").write_text(ORDER)
    result = cli("validate", "order.yaml")
    assert result.exit_code == 0
    assert '"release"' in result.output
