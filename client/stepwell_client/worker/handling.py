"""One claimed task, from calling its handler to the last word to the API."""

import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field

from stepwell_client.client import Client
from stepwell_client.errors import Conflict, Invalid, NotFound, StepwellError, TaskError
from stepwell_client.tracing import in_trace_of
from stepwell_client.worker.calling import Awaiter, outcome_of
from stepwell_client.worker.claims import ClaimedTask
from stepwell_client.worker.pacing import CrashBackoff, Outage, log

_RELEASE_PATIENCE_S = 10
_MAX_CRASH_LENGTH = 65_536
_REFUSING_STATUSES = (400, 401, 403, 413)


@dataclass(frozen=True, kw_only=True)
class Handler:
    process: str
    task: str
    version: int | None
    function: Callable[..., object]
    backoff: CrashBackoff = field(default_factory=CrashBackoff)


def handle(client: Client, handler: Handler, task: ClaimedTask, wait: Awaiter) -> int:
    """Run the handler. Return the seconds to set the task aside for, if it keeps crashing."""
    with in_trace_of(task):
        return _handle(client, handler, task, wait)


def _handle(client: Client, handler: Handler, task: ClaimedTask, wait: Awaiter) -> int:
    try:
        outcome = outcome_of(handler.function, task, wait)
        result, error = outcome.result, outcome.error
        # Work that was done in spite of a cancel is reported, since it may have to be undone.
        gave_up = task._ending.was_noticed and result is None and error is None
        if task.lost or gave_up:
            log.warning("%s was %s", _name(task), "lost" if task.lost else "cancelled")
        else:
            _deliver(client, task, result, error)
    except BaseException as crash:
        # The task may be only_once and half done, and a release would offer it again.
        aside_s = handler.backoff.crashed(wait=task.token.rpartition(".")[0])
        log.exception("the handler of %s crashed; its lease is left to expire", _name(task))
        _report(client, task, crash)
        return aside_s
    handler.backoff.succeeded()
    if task.cancelled:
        release(client, task)
    return 0


def _report(client: Client, task: ClaimedTask, crash: BaseException) -> None:
    """Tell the API once. If that fails, the instance's log still shows that the claim expired."""
    text = "".join(traceback.format_exception_only(crash)).strip()
    try:
        client.report_crash(task.token, text[:_MAX_CRASH_LENGTH].encode(errors="replace").decode())
    except StepwellError as error:
        log.warning("cannot report the crash of %s: %s", _name(task), error)


def release(client: Client, task: ClaimedTask) -> None:
    outage = Outage(f"release {_name(task)}")
    deadline = time.monotonic() + _RELEASE_PATIENCE_S
    while True:
        try:
            client.release(task.token)
            return
        except Conflict:
            return
        except StepwellError as error:
            if is_refusal(error) or time.monotonic() >= deadline:
                log.error("cannot release %s; its lease is left to expire: %s", _name(task), error)
                return
            time.sleep(outage.next_pause_s(error))


def is_refusal(error: StepwellError) -> bool:
    """Whether asking again is of no use. It goes by status, since a proxy may refuse too."""
    return isinstance(error, Invalid) or error.status in _REFUSING_STATUSES


def _deliver(client: Client, task: ClaimedTask, result: object, error: TaskError | None) -> None:
    outage = Outage(f"deliver the outcome of {_name(task)}")
    doubt = ""
    while True:
        try:
            client.resolve(task.token, result, error=error)
            log.debug("resolved %s", _name(task))
            return
        except (Conflict, NotFound) as over:
            log.warning("%s takes no outcome any more%s: %s", _name(task), doubt, over)
            return
        except StepwellError as failure:
            if is_refusal(failure):
                raise
            doubt = ", perhaps because an earlier try arrived"
            time.sleep(outage.next_pause_s(failure))


def _name(task: ClaimedTask) -> str:
    return f"{task.process}/{task.task} (token {task.token})"
