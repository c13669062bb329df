"""The schema of a test file."""

from stepwell.editor.parts import (
    SCALAR,
    STRING,
    X_KEYS,
    Schema,
    anything,
    by_value,
    choice,
    flag,
    integer,
    list_of,
    map_of,
    one_or_list,
    or_type,
    record,
    text,
)
from stepwell_engine.exploring.findings import KINDS

_NOTE = anything("A note for people.")
_INSTANCE = integer("Which instance of its process, counted from 0 as they are created.", minimum=0)
_ACTOR = text("Who sends it: a token's subject, or `link` for the task's link.")
_EVENT = text("The event's name, for a task that waits for events. Default its first.")


def test_file_schema() -> Schema:
    acceptance = {
        "kind": choice("The kind of finding.", KINDS),
        "task": text("Its task: an id, or `process.task`. A `broken` finding has none."),
        "reason": text("Why it does not matter."),
    }
    keys = {
        "description": _NOTE,
        "definitions": _texts("Files or folders with the processes, relative to this file."),
        "rulesets": _texts("Files or folders with the rulesets that `rules` tasks run."),
        "as_stored": flag("Skips the checks of registration, for a definition stored earlier."),
        "tests": list_of("The tests. Each runs one process on a virtual clock.", _test()),
        "always": _texts(
            "Expressions that `stepwell explore` checks at every ending. They read `status`, "
            "`error_code`, `held`, `output`, `input` and `effects.TASK`."
        ),
        "accept": list_of(
            "Findings that `stepwell explore` is to pass over.",
            record("One finding.", acceptance, ["kind", "reason"]),
        ),
    }
    return record("A Stepwell test file, for `stepwell test`.", keys, ["definitions"]) | X_KEYS


def _texts(description: str) -> Schema:
    return one_or_list(text(description), STRING)


def _names(description: str) -> Schema:
    return one_or_list(text(description), or_type(STRING, "null"))


def _duration(description: str) -> Schema:
    # The one number that it takes is 0.
    return or_type(text(description, "90s", "2d 12h"), "integer") | {"minimum": 0, "maximum": 0}


def _test() -> Schema:
    plan = {
        "id": text("What `instance.id` reads: a UUID."),
        "version": integer("What `instance.version` reads.", minimum=1),
        "steps": list_of(
            "The earliest time for each step that starts or ends a task.",
            _duration("The time since the run began."),
        ),
        "timeout_at": _duration("When a worker notices that the definition's timeout has passed."),
    }
    keys = {
        "name": text("What the test shows."),
        "description": _NOTE,
        "process": text("The name of the process to start."),
        "input": anything("The instance's input."),
        "config": map_of("Config values, by variable or by `process.variable`.", SCALAR),
        "now": text("When the run starts, with an offset.", "2030-01-01T00:00:00Z"),
        "scheduled_at": text("What `instance.scheduled_at` reads.", "2030-01-01T00:00:00Z"),
        "outcomes": map_of(
            "How attempts turn out, by task id or `process.task`. Each attempt takes the next "
            "outcome, and the last one repeats.",
            one_or_list(_outcome()),
        ),
        "commands": list_of("What is done to the run from outside, in order of time.", _command()),
        "jitter": {
            "description": "Fixes every retry's backoff: from 0, the shortest, to 1, the longest.",
            "type": ["number"],
            "minimum": 0,
            "maximum": 1,
        },
        "instances": map_of(
            "Ids and exact timing, by process, as `stepwell export` writes them.",
            list_of("In the order of creation.", record("One instance.", plan)),
        ),
        "expect": _expect(),
    }
    return record("One test.", keys, ["name", "process"]) | X_KEYS


def _answer() -> dict[str, Schema]:
    """Return the keys that an outcome shares with a signal and a supply."""
    error = {
        "code": text("The error's code."),
        "message": text("The error's text."),
        "data": anything("For an external task: the data that `raises` declares for the code."),
    }
    failure = record("The error in place of a result: a code, or an object.", error, ["code"])
    return {
        "result": anything("The result: a fetch's JSON body, an answer, or a ruleset's data."),
        "error": or_type(failure, "string")
        | {"examples": ["pre.error", "http.timeout", "external.timeout", "external.lost"]},
        "event": _EVENT,
        "instance": _INSTANCE,
        "actor": _ACTOR,
        "groups": _names("The groups that the `actor` is in."),
        "admin": flag("Whether the `actor` is an admin."),
    }


def _outcome() -> Schema:
    rule_error = {
        "code": text("The error's code."),
        "message": text("The error's text."),
        "path": text("The place in the message that it is about."),
        "workflow_id": text("The id of the rule."),
        "task_id": text("The id of the rule's task."),
        "timestamp": text("When it happened."),
    }
    keys = {
        **_answer(),
        "after": _duration("How long it takes. `never` leaves an external task unanswered."),
        "status": integer("A fetch's HTTP status. Default 200.", minimum=200, maximum=599),
        "headers": map_of("The headers of a fetch's response.", SCALAR),
        "text": text("A fetch's body as text, in place of `result`."),
        "handler": text(
            "A worker's real handler, which does an external task. The file is relative to this.",
            "handlers.py:price",
        ),
        "interrupted": flag("The worker dies during the call."),
        "claimed": flag("An outside worker holds a claim on the task until it answers."),
        "errors": list_of(
            "For a `rules` task: what `self.errors` holds.",
            or_type(record("A code, or an object.", rule_error, ["code"]), "string"),
        ),
    }
    return or_type(record("How one attempt turns out.", keys), "null")


def _command() -> Schema:
    task = {"task": text("A task's id, or a child's as `process.task`. An undo is `TASK.undo`.")}
    force = {"force": flag("Lets an `only_once` task run again.")}
    undo = {"undo": flag("`false` drops the pending undos.")}
    child = {
        "process": text("The process of a child that a join left for a person. Default the root."),
        "instance": _INSTANCE,
    }
    event = {
        "name": text("The event's name."),
        "key": or_type(text("The key that a task waits on."), "integer"),
        "data": anything("The waiting task's result."),
        "id": or_type(text("The event's own id, by which a repeat is known."), "integer"),
        "ttl": _duration("How long it is kept if nothing waits for it."),
        "actor": _ACTOR,
    }
    commands: dict[str, tuple[str, dict[str, Schema], list[str]]] = {
        "signal": ("Answers an external task, now or ahead of time.", task | _answer(), ["task"]),
        "event": ("Posts an event.", event, ["name", "key"]),
        "pause": ("Pauses the tree.", {}, []),
        "resume": ("Resumes the tree.", {}, []),
        "cancel": ("Cancels the tree.", undo, []),
        "retry": ("Runs a failed task again.", force | child, []),
        "supply": ("Says what came of a task.", task | _answer() | force, ["task"]),
        "abandon": ("Gives up a failed tree.", undo | child, []),
    }
    shared = {
        "at": _duration("The time since the run began."),
        "do": choice("The command.", commands),
        "refused": or_type(text("`true`, or words of the reason, if it is refused."), "boolean"),
    }
    cases = {
        name: record(description, shared | keys, required)
        for name, (description, keys, required) in commands.items()
    }
    anyone = {"type": ["object"], "properties": shared, "required": ["at", "do"]}
    return anyone | by_value("do", cases)


def _expect() -> Schema:
    request = {
        "method": text("A fetch's method."),
        "url": text("A fetch's URL, with its query."),
        "headers": map_of("Headers that it must have. Others may be there too.", SCALAR),
        "body": anything("A fetch's body, or the `input` of an external or `rules` action."),
        "form": anything("All the fields of a form, written as in a definition."),
        "assignee": _names("Who may answer the external task."),
        "exclude": _names("Who may not answer it."),
    }
    count = {"count": integer("The number of attempts.", minimum=0)}
    bounds = {"min": _duration("At least this long."), "max": _duration("At most this long.")}
    elapsed = record("The time that the run took: a duration, or `{min, max}`.", bounds)
    keys = {
        "status": choice(
            "How the process ended.", ["completed", "raised", "failed", "cancelled", "paused"]
        ),
        "error_code": text("The code with which it raised or failed."),
        "output": anything("Its whole output."),
        "vars": map_of("The last value of each variable that is named here.", {}),
        "labels": map_of("The text of each label that is named here.", SCALAR),
        "path": list_of("The tasks that it entered, in order, without its children's.", STRING),
        "elapsed": or_type(or_type(elapsed, "string"), "integer"),
        "requests": map_of(
            "What each task sent, by task id or `process.task`.",
            one_or_list(
                record("The last attempt. A list describes them all.", count | request),
                record("One attempt.", request),
            ),
        ),
        "undone": list_of("The tasks whose undos were completed, in that order.", STRING),
        "pending_undos": integer("How many undos the tree is left with.", minimum=0),
        "held": flag("Whether a failure is held for a person at the end."),
        "endless": flag("`true`, with no other key, if the run never ends."),
    }
    return record("What must hold at the end. By default the process must complete.", keys)
