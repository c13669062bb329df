"""Applies a task's `set` to the instance's variables."""

from typing import Any

from stepwell_engine.machine import declared, marks, slots
from stepwell_engine.machine.run import Run
from stepwell_schema.definition.model import MAX_VARS_MIB
from stepwell_schema.expressions import Template
from stepwell_schema.schemas import Mismatch
from stepwell_schema.values import Json, encode


def assign(run: Run, template: Template, own: dict[str, Json]) -> None:
    """Store the new values, all or none. They are one template, so each sees the old ones."""
    variables = run.definition.variables
    assert variables, "the checker refuses a `set` without a `vars_schema`"
    given: Any = run.evaluate(template, own)
    try:
        changed = variables.conform(given, run.allowance)
    except Mismatch as mismatch:
        raise run.unusable((*template.path, *mismatch.path), mismatch.message) from None
    old: Any = run.read(slots.VARS)
    new = old | changed
    text = encode(new)
    if len(text) > MAX_VARS_MIB * 2**20:
        message = f"the variables together are over the limit of {MAX_VARS_MIB} MiB"
        raise run.unusable(template.path, message)

    secret: marks.Marks = False
    if secrets := run.secrets:
        before = run.marks_in(slots.VARS)
        kept = {name: marks.member(before, name) for name in old if name not in changed}
        by_schema = declared.variable_marks(run.definition, new)
        secret = marks.union([marks.of_members(kept), secrets.marks_of(template), by_schema])
        secrets.stored.exports_errors |= declared.reads_error_text(template)
    run.write(slots.VARS, new, secret, text.decode())
