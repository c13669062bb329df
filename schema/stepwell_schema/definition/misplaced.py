"""The fix for a key that a definition has in the wrong place, or has from another engine."""

from stepwell_schema.definition import keys
from stepwell_schema.definition.keys import Table
from stepwell_schema.hints import key_hint

_MAX_PLACES_NAMED = 2

_TABLES = [table for table in vars(keys).values() if isinstance(table, Table)]
_RETRY = "retries belong in a rule, as in `on_error: [{code: [pre.%], retry: 3}]`"
_BRANCH = "conditions belong in the `switch` of the task before, as `{case: ..., goto: ...}`"
_ORDER = "the order of tasks is given by the `switch` of each"
_LAST_CASE = "a last case that has no `case` takes everything else"
_FIRST_TASK = "an instance starts at the first task"

# By the title of a table, then by key.
_ADVICE = {
    keys.DEFINITION.title: {
        "version": "versions are numbered as a definition is registered",
        "output_schema": "the type of `output` is inferred",
        **dict.fromkeys(("start", "start_at", "StartAt"), _FIRST_TASK),
        **dict.fromkeys(("schedule", "cron"), "schedules are made with `stepwell schedules`"),
    },
    keys.TASK.title: {
        **dict.fromkeys(("retry", "Retry", "retries", "max_retries", "retry_policy"), _RETRY),
        **dict.fromkeys(("case", "if", "when", "condition"), _BRANCH),
        **dict.fromkeys(("needs", "depends_on", "after"), _ORDER),
    },
    keys.EVENT.title: dict.fromkeys(
        ("id", "ttl_ms", "data"), "that is given by the event's sender"
    ),
    keys.CASE.title: dict.fromkeys(("default", "else", "otherwise"), _LAST_CASE),
}


def unknown_key_hint(key: str, table: Table) -> str:
    """The tail of the message for a key that the table lacks."""
    advice = _ADVICE.get(table.title, {}).get(key) or _place_of(key, table)
    hint = key_hint(key, table.keys, {key: advice} if advice else None)
    return hint or f"; it takes {', '.join(table.keys)}"


def _place_of(key: str, table: Table) -> str | None:
    """Where the key is valid, unless that is in too many places to be of help."""
    if table is keys.TASK and any(key in action.keys for action in keys.ACTIONS.values()):
        return "it belongs in the task's `action`"
    if table in keys.ACTIONS.values() and key in keys.TASK.keys:
        return "it belongs in a task, beside `action`"
    places = [other.title for other in _TABLES if key in other.keys]
    return f"it belongs in {' or '.join(places)}" if 0 < len(places) <= _MAX_PLACES_NAMED else None
