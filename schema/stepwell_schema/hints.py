"""What to tell someone who wrote a key that is not known."""

from collections.abc import Collection, Mapping

from stepwell_schema.near_miss import near_miss, plain_form
from stepwell_schema.problems import did_you_mean
from stepwell_schema.values import dumps

# By a word of Stepwell's: what other engines and libraries call it. A word is offered only where
# it is valid, so another's word may be listed under several; the first that is valid wins.
_OTHER_WORDS = {
    # Definitions
    "tasks": "steps states jobs nodes activities actions",
    "input_schema": "input inputs parameters params arguments",
    "config_schema": "config env environment secrets",
    "vars_schema": "vars variables",
    "$defs": "defs definitions components schemas",
    "id": "name key ref",
    "name": "id process workflow ruleset",
    "action": "call do run uses resource",
    "switch": "next goto then transition transitions choices cases branches end",
    "on_error": "catch except on_failure errors error_handlers",
    "undo": "compensate compensation compensate_with rollback revert on_cancel cleanup",
    "commit": "pivot point_of_no_return",
    "join": "wait_for completion",
    "only_once": "once at_most_once",
    "pool": "queue task_queue runs_on",
    "rate_limit": "throttle",
    "timeout": "timeout_seconds timeout_ms deadline",
    "set": "assign",
    "code": "case if when condition match on error errors error_code error_equals status",
    "case": "if when condition",
    "goto": "next then to target switch",
    "raise": "throw fail",
    "retry": "retries retry_policy attempts max_attempts max_retries",
    "attempts": "retries max_retries max_attempts maximum_attempts count limit times",
    "delay": "interval interval_seconds initial_interval initial_delay min_delay sleep wait timer",
    "factor": "backoff backoff_rate backoff_coefficient multiplier",
    "max_delay": "max_interval maximum_interval max_delay_seconds max_backoff",
    "message": "cause reason detail",
    "calls": "limit rate requests max",
    "per": "period window interval",
    "for": "duration seconds ms after delay wait",
    "until": "at timestamp",
    "tz": "timezone zone",
    "url": "uri endpoint",
    "query": "params query_parameters",
    "body": "json data payload request_body input",
    "accepted_status": "status expected_status status_codes",
    "result_schema": "schema output_schema response_schema",
    "over": "items for_each each items_path",
    "input": "with args arguments params parameters payload inputs",
    "concurrency": "max_concurrency parallelism max_parallel",
    "children": "branches",
    "raises": "errors throws",
    "assignee": "assigned_to assign approver approvers candidate_groups candidate_users",
    "exclude": "except excluded_owners",
    "event": "events message wait_for webhook",
    "key": "correlation_key correlation_id correlation business_key match",
    "fetch": "http https request rest",
    "external": "human manual approval user_task signal callback worker event webhook",
    "child": "subprocess workflow child_workflow",
    "child_map": "parallel",
    "child_list": "map for_each",
    # Rulesets and test files
    "rules": "workflows",
    "function": "action call",
    "condition": "when if only_if run_if case guard",
    "tests": "cases scenarios",
    "expect": "assert assertions expected then",
    "outcomes": "mock mocks stubs responses tasks",
    "result": "body json output response return returns data",
    "status": "status_code state",
    "output": "result return returns outputs",
    "after": "delay wait",
    "elapsed": "duration",
    "error_code": "error code",
    "requests": "calls",
    # Schemas
    "minimum": "min ge gte",
    "maximum": "max le lte",
    "exclusiveMinimum": "gt",
    "exclusiveMaximum": "lt",
    "pattern": "regex regexp",
    "enum": "choices options values",
    "properties": "fields props",
    "secret": "sensitive",
    "integer": "int long",
    "number": "float double decimal",
    "string": "str text",
    "boolean": "bool",
    "array": "list tuple",
    "object": "dict map record",
}
_PLAIN_WORDS = {ours: set(map(plain_form, words.split())) for ours, words in _OTHER_WORDS.items()}


def word_for(word: str, known: Collection[str]) -> str | None:
    """The known word that means what this one does elsewhere."""
    plain = plain_form(word)
    return next(
        (ours for ours in _PLAIN_WORDS if plain in _PLAIN_WORDS[ours] and ours in known), None
    )


def key_hint(
    key: str,
    known: Collection[str],
    advice: Mapping[str, str] | None = None,
) -> str:
    """The tail of a message about an unknown key, or nothing if there is no likely fix.

    `advice` is by key, for those whose fix is not another name, such as a key of another level.
    """
    if meant := word_for(key, known):
        return f"; did you mean {dumps(meant)}?"
    if advice and key in advice and not near_miss(key, known, is_data_key=True):
        return f"; {advice[key]}"
    return did_you_mean(key, known)
