"""`self.errors` of a `rules` task whose outcome a test gives."""

import pytest

from stepwell.testing import InvalidTest

PROCESS = """
tasks:
  - id: screen
    action: {type: rules, name: risk, input: {}}
    output: "$: map(self.errors, e => [e.code, e.message, e.task_id])"
    switch: end
output: "$: outputs.screen"
"""


def test_an_outcome_gives_errors_as_codes_or_objects(load):
    errors = ["LATE", {"code": "YOUNG", "message": "under 18", "task_id": "adult"}]
    processes = load(PROCESS)
    assert processes.run("p", outcomes={"screen": {"errors": errors}}).output == [
        ["LATE", "given by the test", None],
        ["YOUNG", "under 18", "adult"],
    ]
    assert processes.run("p", outcomes={"screen": {"result": {}}}).output == []


@pytest.mark.parametrize(
    ("outcome", "told"),
    [
        ({"errors": "LATE"}, "errors: must be a list"),
        ({"errors": [{"message": "m"}]}, r"errors\[0\].code: is required"),
        ({"errors": [], "error": "rules.error"}, "cannot stand beside error"),
    ],
)
def test_errors_that_no_run_could_give_are_refused(load, outcome, told):
    with pytest.raises(InvalidTest, match=told):
        load(PROCESS).run("p", outcomes={"screen": outcome})
