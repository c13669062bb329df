"""Reading a definition's `vars_schema`."""

from stepwell_schema.definition.fields import Fields
from stepwell_schema.definition.model import MAX_VARS_MIB, Variables
from stepwell_schema.problems import Problems
from stepwell_schema.schemas import Defs, Mismatch, Shape
from stepwell_schema.schemas.nodes import Assertions
from stepwell_schema.values import Json, dumps, encode


def read_variables(definition: Fields, defs: Defs) -> Variables | None:
    problems = definition.at("vars_schema")
    earlier = len(problems.found)
    schema = definition.schema("vars_schema", defs)
    if schema is None or len(problems.found) > earlier:
        return None
    shape = schema.node
    if not (isinstance(shape, Shape) and shape.types == ("object",) and shape.properties):
        problems.add("must be the schema of an object, with each variable in `properties`")
        return None
    _check_shape(shape, problems)
    nodes = shape.properties
    defaults: dict[str, Json] = {
        name: node.default for name, node in nodes.items() if node.default is not None
    }
    try:
        conformed = schema.conform(defaults)
    except Mismatch as mismatch:
        if len(problems.found) == earlier:
            problems.add(f"the defaults do not conform: {mismatch}")
        return None
    assert isinstance(conformed, dict)
    initial: dict[str, Json] = {name: conformed.get(name) for name in nodes}
    if len(encode(initial)) > MAX_VARS_MIB * 2**20:
        problems.add(f"the defaults together are over the limit of {MAX_VARS_MIB} MiB")
    return Variables(schema, defaults, initial)


def _check_shape(shape: Shape, problems: Problems) -> None:
    """Refuse what could not hold for variables that start at their defaults and change apart."""
    for name in sorted(shape.required):
        if shape.properties[name].default is None:
            problems.at("required").add(
                f"{dumps(name)} would start as null; give it a `default`, or do not require it"
            )
    if shape.additional or shape.patterns:
        problems.add("allows undeclared keys, but each variable must be listed in `properties`")
    if shape.enum is not None or shape.default is not None or shape.assertions != Assertions():
        problems.add("has a rule or a default for the whole object; put it on a variable instead")
