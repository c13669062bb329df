"""The examples of docs/schemas.md, and the messages that it shows."""

import re
from pathlib import Path

import pytest

from stepwell_schema.values import dumps
from tests.support.schemas import table_rows

PAGE = (Path(__file__).parents[2] / "docs/schemas.md").read_text(encoding="utf-8")
*_, ORDER, LABEL = re.findall(r"(?ms)^```yaml\n(name:.*?)^```", PAGE)
# A list of tasks, and the refusal under it if there is one.
EXAMPLES = re.findall(r"(?ms)^```yaml\n(tasks:.*?)^```\n(?:\n```text\n(.*?)^```)?", PAGE)


def with_tasks(tasks):
    return f"{ORDER.partition('tasks:')[0]}{tasks}---\n{LABEL}"


@pytest.mark.parametrize(("tasks", "refusal"), EXAMPLES, ids=range(len(EXAMPLES)))
def test_an_example_passes_or_gets_the_refusal_shown(cli, tasks, refusal):
    Path("order.yaml").write_text(with_tasks(tasks), encoding="utf-8")
    output = cli("validate", "order.yaml", status=1 if refusal else 0).stdout
    assert output == (
        f"{refusal}1 problem found.\n" if refusal else "2 definitions checked, no problems.\n"
    )


@pytest.mark.parametrize("row", table_rows("schemas.md", "Refused", "Why", "Accepted"))
def test_an_expression_is_refused_and_its_fix_accepted(cli, row):
    refused, _, accepted = row
    for expression, status in ((refused, 1), (accepted, 0)):
        tasks = f"tasks: [{{id: a, output: {dumps(f'$: {expression}')}, switch: end}}]\n"
        cli("validate", "-", input=with_tasks(tasks), status=status)
