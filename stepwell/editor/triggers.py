"""The schemas of a schedule's document and a webhook's."""

from stepwell.editor.parts import (
    STRING,
    Schema,
    anything,
    choice,
    flag,
    integer,
    map_of,
    or_type,
    record,
    text,
)
from stepwell_schema.definition import PRIORITIES
from stepwell_schema.definition.events import MAX_TTL_MS
from stepwell_schema.schedule import MAX_CATCH_UP, OVERLAPS, SHORT_NAME
from stepwell_schema.webhook_signatures import SCHEMES

_NAME = text("Its name, of letters, digits and `_ . -`.") | {"pattern": f"^{SHORT_NAME.pattern}$"}
_WHAT_STARTS = {
    "process": text("The name of the process to start."),
    "channel": text("The channel that chooses its version. Default `latest`."),
    "priority": choice("The priority of the instances. Default the definition's.", PRIORITIES),
}


def schedule_schema() -> Schema:
    keys = {
        "kind": choice("Tells a schedule from the other documents in a file.", ["schedule"]),
        "name": _NAME,
        **_WHAT_STARTS,
        "cron": text("When to start, as a cron expression. Or give `every`.", "30 2 * * *"),
        "every": text("The time between starts, in `ms`, `s`, `m` and `h`. At least 1s.", "15m"),
        "tz": text("The time zone of `cron`. Default UTC.", "Europe/Lisbon"),
        "input": anything("Each instance's input. It must fit the process's `input_schema`."),
        "labels": map_of("Labels for each instance. The key `schedule` is taken.", STRING),
        "overlap": choice(
            "While the last instance is unsettled: `skip` an occurrence (default), or `allow` it.",
            OVERLAPS,
        ),
        "catch_up": integer(
            "How many missed occurrences start after an outage. Default 1.",
            minimum=1,
            maximum=MAX_CATCH_UP,
        ),
        "paused": flag("Pauses or resumes it. Left out, it stays as it is."),
    }
    return record(
        "A Stepwell schedule, which starts a process by the clock.",
        keys,
        ["kind", "name", "process"],
    )


def webhook_schema() -> Schema:
    keys = {
        "kind": choice("Tells a webhook from the other documents in a file.", ["webhook"]),
        "name": _NAME,
        "verify": _verify(),
        "when": or_type(
            text("A condition, written without `$:`. If false, the request is ignored."), "boolean"
        ),
        "event": _event(),
        "start": _start(),
        "updated_at": anything("The server adds this to its reply. It is ignored."),
        "actor": anything("The server adds this to its reply. It is ignored."),
    }
    return record(
        "A Stepwell webhook, which turns a signed request to /api/hooks/NAME into an event or a "
        "start. Its templates read `body`, `headers` and `query`.",
        keys,
        ["kind", "name", "verify"],
    )


def _verify() -> Schema:
    keys = {
        "scheme": choice("The way in which the sender signs.", SCHEMES),
        "secret_config": text("The global config variable that holds the secret."),
        "secret": text("The secret itself. Prefer `secret_config`, which keeps it out of files."),
        "header": text("For `hmac_sha256` and `token`: the header that the sender fills."),
        "prefix": text("For `hmac_sha256`: the text before the signature.", "sha256="),
        "encoding": choice(
            "For `hmac_sha256`: how the signature is written. Default `hex`.", ["hex", "base64"]
        ),
    }
    return record("How requests are signed.", keys, ["scheme"])


def _event() -> Schema:
    keys = {
        "name": _template("The event's name.", "$: body.type"),
        "key": _template("The sender's id for the thing that a task waits on.", "$: body.order"),
        "id": _template("The event's own id, by which a repeat is known.", "$: body.id"),
        "data": anything("A template for the waiting task's result."),
        "ttl_ms": integer(
            "How long the event is kept if nothing waits for it.", minimum=1, maximum=MAX_TTL_MS
        ),
    }
    return record("The event that each request posts. Or give `start`.", keys, ["name", "key"])


def _start() -> Schema:
    keys = {
        **_WHAT_STARTS,
        "input": anything("A template for the instance's input."),
        "idempotency_key": _template("Requests with one key start once.", "order:${ body.id }"),
        "labels": map_of("Labels for the instance, as templates.", or_type(STRING, "integer")),
    }
    return record("The instance that each request starts. Or give `event`.", keys, ["process"])


def _template(description: str, example: str) -> Schema:
    return or_type(text(f"{description} A template.", example), "integer")
