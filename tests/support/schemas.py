"""Compiling schemas in tests, and reading the examples on a page of the manual."""

import re
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from stepwell_schema.problems import Problems
from stepwell_schema.schemas import Mismatch, compile_defs, compile_schema

DOCS = Path(__file__).parents[2] / "docs"


def ref(name, **beside):
    return {"$ref": f"#/$defs/{name}", **beside}


def compile_with_problems(document, defs=None):
    problems = Problems()
    schema = compile_schema(document, compile_defs(defs, problems.at("shared")), problems)
    return schema, [str(problem) for problem in problems.found]


def compiled(document, defs=None):
    schema, problems = compile_with_problems(document, defs)
    assert problems == []
    return schema


def mismatch(schema, value):
    with pytest.raises(Mismatch) as caught:
        schema.conform(value)
    return str(caught.value)


def table_rows(page, *header):
    """The rows of all the tables with that header. There must be some."""
    rows = []
    for table in re.findall(r"(?:^\|.*\n)+", (DOCS / page).read_text(), re.MULTILINE):
        head, _, *body = (
            tuple(
                cell.strip().replace("`", "").replace(r"\|", "|")
                for cell in re.split(r"(?<!\\)\|", line)[1:-1]
            )
            for line in table.splitlines()
        )
        if head == header:
            rows.extend(body)
    assert rows
    return rows


def example_definition(page):
    """The first one on the page."""
    text, *_ = re.findall(r"```yaml\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
    return YAML(typ="safe").load(text)
