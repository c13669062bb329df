"""JSON Schemas of replies. Objects are left open, so that a new field breaks no client."""

from collections.abc import Iterable
from typing import get_args

from stepwell_api.errors import STATUS_BY_CODE
from stepwell_api.openapi.requests import JsonSchema
from stepwell_engine.machine.state import STATUSES
from stepwell_engine.operations.reading import LOG_LEVELS
from stepwell_engine.operations.schedules import OVERLAPS
from stepwell_engine.settings import PERMISSIONS
from stepwell_engine.store.paging import MAX_COUNT, ORDERS
from stepwell_engine.store.why import Reason


def ref(name: str) -> JsonSchema:
    return {"$ref": f"#/components/schemas/{name}"}


def _record(**properties: JsonSchema) -> JsonSchema:
    """A name that ends in `_` is of a field that may be absent."""
    return {
        "type": "object",
        "properties": {name.removesuffix("_"): schema for name, schema in properties.items()},
        "required": [name for name in properties if not name.endswith("_")],
    }


def _array(items: JsonSchema) -> JsonSchema:
    return {"type": "array", "items": items}


def _map(values: JsonSchema) -> JsonSchema:
    return {"type": "object", "additionalProperties": values}


def _enum(choices: Iterable[str]) -> JsonSchema:
    return {"type": "string", "enum": list(choices)}


def _page(item: JsonSchema) -> JsonSchema:
    return _record(items=_array(item), page=ref("Page"))


def _about(schema: JsonSchema, description: str) -> JsonSchema:
    return schema | {"description": description}


_ANY: JsonSchema = {}
_OBJECT: JsonSchema = {"type": "object"}
_TEXT: JsonSchema = {"type": "string"}
_BOOLEAN: JsonSchema = {"type": "boolean"}
_TRUE = _BOOLEAN | {"const": True}
_COUNT: JsonSchema = {"type": "integer", "minimum": 0}
_VERSION: JsonSchema = {"type": "integer", "minimum": 1}
_ID = _TEXT | {"format": "uuid"}
_TIME = _TEXT | {"format": "date-time"}
_STATUS = _enum(sorted(STATUSES))
_PERMS = _array(_enum(PERMISSIONS))
_JSON_SCHEMA: JsonSchema = {"type": ["object", "boolean"], "description": "A JSON Schema."}
_RENEW_BEFORE = _about(_COUNT, "Renew within this time, which is a third of the lease.")
_REPLAYED = _about(_TRUE, "An earlier start with the same idempotency key made the instance.")

_STORED = {"name": _TEXT, "version": _VERSION, "created_at": _TIME}
_STARTED = {"id": _ID, "process": _TEXT, "version": _VERSION, "status": _STATUS}
_SUMMARY = _STARTED | {
    "task": _about(_TEXT, "The task that it is at, or ended at."),
    "wait_state_": _enum(["external", "waiting", "collecting", "window"]),
    "retry_count": _about(_COUNT, "The retries spent on that task."),
    "error_": _about(_TEXT, "Why it is `failing`, `failed` or `raised`."),
    "error_code_": _TEXT,
    "parent_id_": _ID,
    "labels_": _map(_TEXT),
    "idempotency_key_": _TEXT,
    "children_": _about(_record(total=_COUNT, settled=_COUNT), "While it waits for children."),
    "created_at": _TIME,
    "updated_at": _TIME,
}
_CONTEXT = _record(
    input=_about(_ANY, "The input, after conforming."),
    outputs=_about(_OBJECT, "By task id, in the order that the tasks first completed."),
    output_=_about(_ANY, "The output of a completed process."),
    error=_about(_OBJECT, "What expressions see as `error`, or `{}`."),
)
_EXTERNAL_TASK = {
    "token": _about(_TEXT, "Names this wait, and in the reply to a claim also the claim."),
    "process": _TEXT,
    "version": _VERSION,
    "task": _TEXT,
    "external_input": _about(_ANY, "The action's `input`, evaluated. Only `masked` hides secrets."),
    "result_schema_": _JSON_SCHEMA,
    "raises_": _about(_OBJECT, "Each error code that it takes, with its data's schema or null."),
    "waiting_since": _TIME,
    "deadline_": _TIME,
    "claimed_by_": _TEXT,
    "claim_expires_": _TIME,
}
_POINTER = {"name": _TEXT, "version": _VERSION}
_STALE_REF = _record(
    task_id=_TEXT, child_name=_TEXT, baked_version=_VERSION, channel_version=_VERSION
)
_WAIT = _record(
    reason=_enum(get_args(Reason)),
    process=_TEXT,
    task=_TEXT,
    count=_about(_COUNT, "How many instances wait so."),
    instance=_about(_ID, "The one that has waited longest."),
    since=_TIME,
    until_=_TIME,
    detail=_about(_TEXT, "For people. Programs should read `reason`."),
)
_FIELD_FAULT = _record(field=_TEXT, rule=_enum(["required", "min"]), param_=_TEXT, message=_TEXT)
_TASK_TYPES = _record(action_type=_TEXT, input_=_JSON_SCHEMA, output_=_JSON_SCHEMA)

REPLIES: dict[str, JsonSchema] = {
    "Error": _record(
        error=_about(_TEXT, "For people. Branch on `code`, since this may change."),
        code=_enum(STATUS_BY_CODE),
        fields_=_about(_array(_FIELD_FAULT), "The required fields that a definition lacks."),
    ),
    "Page": _record(
        size=_about(_COUNT, "The limit that was applied."),
        items_before=_about(_COUNT, f"Counting stops at {MAX_COUNT}."),
        items_after=_about(_COUNT, f"Counting stops at {MAX_COUNT}."),
        sort=_TEXT,
        order=_enum(ORDERS),
        before_=_about(_TEXT, "The cursor of the previous page, if there is one."),
        after_=_about(_TEXT, "The cursor of the next page, if there is one."),
    ),
    "Deleted": _record(deleted=_TRUE),
    # Definitions and channels
    "Saved": _record(**_POINTER, saved=_about(_BOOLEAN, "False if that version was there before.")),
    "SavedBatch": _array(ref("Saved")),
    "InferredTypes": _array(
        _record(
            process=_TEXT,
            process_input_=_JSON_SCHEMA,
            process_output_=_JSON_SCHEMA,
            tasks=_map(_TASK_TYPES),
            **{"$defs_": _map(_JSON_SCHEMA)},
        )
    ),
    "DefinitionPage": _page(_record(**_STORED, raises_=_array(_TEXT))),
    "StoredDefinition": _record(**_STORED, definition=ref("Definition")),
    "Channel": _record(**_POINTER, channel=_TEXT),
    "ChannelPage": _page(_record(channel=_TEXT, version=_VERSION)),
    "Promotion": _record(**{"from": _TEXT}, to=_TEXT, promoted=_array(_record(**_POINTER))),
    "ChannelStatus": _array(_record(**_POINTER, stale_refs_=_array(_STALE_REF))),
    # Instances
    "Started": {
        "anyOf": [
            _about(_record(**_STARTED, replayed_=_REPLAYED), "Without `wait_ms`."),
            _about(_record(**_SUMMARY, context=_CONTEXT, replayed_=_REPLAYED), "With `wait_ms`."),
        ]
    },
    "Instance": _record(**_SUMMARY, context=_CONTEXT),
    "InstancePage": _page(_record(**_SUMMARY)),
    "LogPage": _page(
        _record(
            time=_TIME,
            instance=_ID,
            depth=_about(_COUNT, "How far it is below the instance that was asked for."),
            level=_enum(LOG_LEVELS),
            event=_TEXT,
            task_=_TEXT,
            message_=_TEXT,
            code_=_TEXT,
            data_=_about(_TEXT, "A payload's JSON or an error's body, which may be cut short."),
            meta_=_OBJECT,
        )
    ),
    "Explanation": _record(
        status=_STATUS,
        waits=_array(_WAIT),
        unread_signals=_array(_record(instance=_ID, task=_TEXT, count=_COUNT)),
    ),
    "Paused": _record(paused=_TRUE),
    "Resumed": _record(resumed=_TRUE),
    "Retried": _record(retried=_TRUE),
    "Cancellation": _record(
        outcome=_enum(["applied", "accepted"]),
        status=_about(_STATUS, "The root's status."),
        instances=_about(_COUNT, "How many this call changed."),
    ),
    # External tasks
    "ExternalTaskPage": _page(
        _record(
            **_EXTERNAL_TASK,
            task_id=_about(_TEXT, "The same as `task`."),
            input=_about(_ANY, "The same as `external_input`."),
        )
    ),
    "Claims": _record(items=_array(_record(**_EXTERNAL_TASK)), renew_before_ms=_RENEW_BEFORE),
    "Renewal": _record(
        renewed=_array(_TEXT),
        lost=_about(_array(_TEXT), "Claims that are no longer this worker's."),
        cancelled=_about(_array(_TEXT), "Claims whose instance was cancelled."),
        renew_before_ms=_RENEW_BEFORE,
    ),
    "Released": _record(released=_TRUE),
    "Reported": _record(reported=_TRUE),
    "Resolved": _record(resolved=_TRUE),
    "Signalled": _record(
        delivered=_about(_BOOLEAN, "It answered the task."),
        buffered=_about(_BOOLEAN, "It is kept until the task can take it."),
        replayed_=_about(_TRUE, "An earlier signal had the key, and this is its reply."),
    ),
    # Rulesets and schedules
    "RulesetPage": _page(_record(**_STORED)),
    "Ruleset": _record(
        **_STORED, rules=_array(_OBJECT), error_context_path_=_TEXT, error_context_limit_=_COUNT
    ),
    "Evaluation": _record(
        **_POINTER,
        outcome=_enum(["ok", "rejected", "error"]),
        data=_about(_ANY, "The data as the run left it."),
        metadata=_ANY,
        temp_data=_ANY,
        errors=_array(_OBJECT),
        audit_trail=_about(_array(_OBJECT), "Each task that ran, with what it changed."),
        trace_=_array(_OBJECT),
    ),
    "Schedule": _record(
        name=_TEXT,
        process=_TEXT,
        cron_=_TEXT,
        every_=_TEXT,
        tz_=_TEXT,
        channel_=_TEXT,
        input_=_about(_ANY, "Its secrets read `***`."),
        labels_=_map(_TEXT),
        overlap=_enum(OVERLAPS),
        paused=_BOOLEAN,
        next_at_=_about(_TIME, "The next occurrence, unless it is paused."),
        last_at_=_TIME,
        last_instance_=_ID,
        last_error_=_about(_TEXT, "Why the last start was refused."),
        skipped=_about(_COUNT, "How many occurrences it passed over, for overlap or an outage."),
        last_skipped_at_=_TIME,
    ),
    "SchedulePage": _page(ref("Schedule")),
    # Tokens and the server
    "NewToken": _record(id=_ID, token=_TEXT, label_=_TEXT, perms=_PERMS),
    "Tokens": _record(
        items=_array(
            _record(
                id=_ID,
                label_=_TEXT,
                perms=_PERMS,
                created_at=_TIME,
                last_used_at_=_TIME,
                revoked_at_=_TIME,
            )
        )
    ),
    "Revoked": _record(revoked=_TRUE),
    "Health": _record(
        status=_enum(["ok", "restored"]), reason_=_TEXT, database=_enum(["postgres"])
    ),
    "Metrics": _TEXT,
    "Document": _OBJECT,
}
