import pytest

from stepwell_schema.schemas.formats import FORMATS
from stepwell_schema.values import loads
from tests.support.schemas import (
    compile_with_problems,
    compiled,
    example_definition,
    mismatch,
    table_rows,
)


def test_the_formats_are_those_shown():
    examples = {name: one for name, _, one in table_rows("schemas.md", "format", "Form", "Example")}
    assert examples.keys() == FORMATS.keys()
    assert all(FORMATS[name].admits(example) for name, example in examples.items())


def check(schema, value, result):
    if result.startswith("error: "):
        assert mismatch(schema, loads(value)) == result.removeprefix("error: ")
    else:
        assert schema.conform(loads(value)) == loads(result)


@pytest.mark.parametrize(("value", "result"), table_rows("schemas.md", "Input", "Result"))
def test_the_example_definition_conforms_its_input_as_shown(value, result):
    definition = example_definition("schemas.md")
    check(compiled(definition["input_schema"], definition["$defs"]), value, result)


@pytest.mark.parametrize("row", table_rows("schemas.md", "Schema", "Value", "Result"))
def test_each_example_schema_gives_the_result_shown(row):
    document, value, result = row
    check(compiled(loads(document)), value, result)


@pytest.mark.parametrize(("fault", "document"), table_rows("schemas.md", "Fault", "Example"))
def test_each_example_of_a_fault_is_refused(fault, document):
    assert len(compile_with_problems(loads(document))[1]) == 1, fault
