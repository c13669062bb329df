"""Shorthands for compiling and evaluating templates."""

import pytest

from stepwell_schema.expressions import EvaluationError, compile_template
from stepwell_schema.problems import Problems


def compiled(template):
    problems = Problems()
    result = compile_template(template, problems)
    assert problems.found == []
    return result


def evaluate(template, **scope):
    return compiled(template).evaluate(scope)


def refusal(template):
    """The one problem that compiling reports."""
    problems = Problems()
    compile_template(template, problems)
    [problem] = problems.found
    return problem


def failure(template, **scope):
    """The message of the run-time error."""
    with pytest.raises(EvaluationError) as caught:
        evaluate(template, **scope)
    return caught.value.message
