"""Slots: the names under which an instance's JSON values are stored. An absent one is null."""

INPUT = "input"
OUTPUT = "output"
"""The process output. Written only by a definition that has one."""
VARS = "vars"
"""An object with every variable. Stored from the start, if the definition has any."""
ERROR = "error"
"""The error that the current task was entered with."""
FINAL_ERROR = "final_error"
"""The error that the instance ended on. It hides `ERROR`, which an operator's retry needs."""
EXTERNAL_INPUT = "external_input"
"""What the latest wait at an external task shows to whoever answers it."""
ANSWER = "answer"
"""The outcome with which a caller answered the latest wait."""
UNFIT_EVENT = "unfit_event"
"""An event whose data did not fit the task's schema, for a retry to conform again."""
LINK_HOLDERS = "link_holders"
"""The assignees of the tasks that a link has answered. Excluding `link` excludes them."""
OUTCOME = "outcome"
"""What a retry needs after a failure in routing: the action's outcome, and earlier values."""
WAIT = "wait"
ENDING = "ending"
"""This and `WAIT` are a side run's, and hold the roots of those names. The output is apart."""
LINK_KEY = "link_key"
"""A side run's, if its reminders read `wait.url`."""
ECHOES = "echoes"
"""The secrets that came back in errors, which must stay hidden once nothing else knows them."""
MARKS = "marks"
"""Which parts of the other slots are secret. An instance that has met no secret lacks it."""

ERRORS = (ERROR, FINAL_ERROR)

_TASK_OUTPUT = "outputs."


def task_output(task: str) -> str:
    return _TASK_OUTPUT + task


def is_output(slot: str) -> bool:
    return slot == OUTPUT or slot.startswith(_TASK_OUTPUT)


def task_of(slot: str) -> str | None:
    """Return the task whose output the slot holds, if it holds one."""
    return slot.removeprefix(_TASK_OUTPUT) if slot.startswith(_TASK_OUTPUT) else None
