"""Computes the labels that a definition gives a new instance."""

from collections.abc import Mapping

from stepwell_engine.machine.marks import Marks
from stepwell_engine.machine.propagation import Propagation
from stepwell_schema.definition import Definition
from stepwell_schema.expressions import EvaluationError, Template
from stepwell_schema.labels import SECRET_LABEL
from stepwell_schema.problems import path_text
from stepwell_schema.values import Json, name_fault, scalar_text
from stepwell_schema.work import Allowance


class BadLabel(ValueError):
    """A definition's label cannot be given to this instance. The text holds no value."""


def computed(
    definition: Definition,
    input: Json,
    marks: Marks,
    given: Mapping[str, str],
    allowance: Allowance,
) -> dict[str, str]:
    """Return the labels that the caller has not given. `marks` are those of the input."""
    texts = {
        key: _text(template, input, marks, allowance)
        for key, template in definition.labels.items()
        if key not in given
    }
    return {key: text for key, text in texts.items() if text is not None}


def _text(template: Template, input: Json, marks: Marks, allowance: Allowance) -> str | None:
    place = path_text(template.path)
    if marks and Propagation({"input": marks}).template(template.node):
        raise BadLabel(f"{place}: {SECRET_LABEL}")
    try:
        text = scalar_text(template.evaluate({"input": input}, allowance))
    except EvaluationError as error:
        raise BadLabel(f"{place}: {error.message}") from None
    if text and (fault := name_fault(text)):
        raise BadLabel(f"{place}: the value {fault}")
    return text
