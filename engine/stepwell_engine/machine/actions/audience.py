"""The parts of the `external` action that concern `assignee` and `exclude`."""

from typing import Any

from stepwell_engine.machine import declared, slots
from stepwell_engine.machine.people import LINK, Audience
from stepwell_engine.machine.run import Run
from stepwell_schema.definition import External
from stepwell_schema.definition.people import SECRET_NAME, BadNames, names_in
from stepwell_schema.expressions import Template


def evaluate(run: Run, action: External) -> None:
    """Work out who may answer the current task, and store that on the instance."""
    instance = run.instance
    instance.audience = None
    exclude = _names(run, action.exclude) if action.exclude else None
    if exclude and LINK.actor in exclude:
        exclude = tuple(dict.fromkeys([*exclude, *_link_holders(run)]))
    if action.assignee:
        # If the assignee cannot be computed, this is what a supply is judged by.
        instance.audience = Audience((), exclude)
        instance.audience = Audience(_names(run, action.assignee), exclude)
    elif action.exclude:
        instance.audience = Audience(None, exclude)


def note_link_answer(run: Run) -> None:
    """Remember the assignees of a task that its link has answered, since any of them may have."""
    if (audience := run.instance.audience) and audience.assignee:
        holders = dict.fromkeys([*_link_holders(run), *audience.assignee])
        run.write(slots.LINK_HOLDERS, [*holders], marks=False)


def _link_holders(run: Run) -> list[str]:
    holders: Any = run.read(slots.LINK_HOLDERS)
    return holders or []


def _names(run: Run, template: Template) -> tuple[str, ...]:
    value = run.evaluate(template)
    # An error's text may hold a secret that no mark shows.
    from_error = run.secrets and (
        run.secrets.stored.exports_errors or declared.reads_error_text(template)
    )
    scrubber = run.scrubber() if from_error else None
    if run.shown(template, value) != value or (scrubber and scrubber.value(value) != value):
        raise run.unusable(template.path, SECRET_NAME)
    try:
        return names_in(value)
    except BadNames as fault:
        raise run.unusable(template.path, str(fault)) from None
