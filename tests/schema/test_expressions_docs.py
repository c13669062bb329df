"""Runs the example tables of docs/expressions.md."""

import re
from pathlib import Path

import pytest

from stepwell_schema.expressions import EvaluationError, compile_expression
from stepwell_schema.expressions.functions import FUNCTIONS
from stepwell_schema.problems import Problems
from stepwell_schema.values import dumps, loads
from tests.support.expressions import evaluate
from tests.support.schemas import table_rows

PAGE = (Path(__file__).parents[2] / "docs/expressions.md").read_text(encoding="utf-8")
INPUT = loads(re.search(r"```json\n(.*?)```", PAGE, re.DOTALL)[1])


def rows(header):
    """The first two cells of each row in the tables that start with `header`."""
    tables = [block for block in PAGE.split("\n\n") if block.startswith(header)]
    assert tables
    lines = [line for table in tables for line in table.splitlines()[2:]]
    cells = [line.removeprefix("| ").removesuffix(" |").split(" | ") for line in lines]
    return [(row[0].strip("`").replace(r"\|", "|"), row[1]) for row in cells]


@pytest.mark.parametrize(("template", "shown"), rows("| Template | Gives |"))
def test_a_template_gives_what_the_page_shows(template, shown):
    assert dumps(evaluate(loads(template), input=INPUT)) == dumps(loads(shown.strip("`")))


@pytest.mark.parametrize(
    ("expression", "shown"),
    rows("| Expression | Gives |") + table_rows("time.md", "Expression", "Gives"),
)
def test_an_expression_gives_what_the_page_shows(expression, shown):
    assert dumps(evaluate(f"$: {expression}", input=INPUT)) == dumps(loads(shown.strip("`")))


@pytest.mark.parametrize(("expression", "shown"), rows("| Expression | Fails with |"))
def test_an_expression_fails_as_the_page_shows(expression, shown):
    with pytest.raises(EvaluationError) as caught:
        compile_expression(expression, Problems()).evaluate({"input": INPUT})
    assert caught.value.message == shown


def test_the_page_lists_every_function():
    assert dict(rows("| Call | Gives |")) == {f.usage: f.summary for f in FUNCTIONS.values()}
