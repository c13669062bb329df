"""Turns a worker's handler into a task's outcome, and calls it as the worker would."""

from asyncio import CancelledError
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

from stepwell.documents.python_files import traceback_text
from stepwell_client.payloads import to_json
from stepwell_client.worker import ClaimedTask
from stepwell_client.worker.calling import outcome_of
from stepwell_client.worker.loops import own_loop
from stepwell_engine.offline.handlers import Crash
from stepwell_engine.offline.outcomes import Job, Work
from stepwell_schema.values import Json


@dataclass(frozen=True, kw_only=True)
class _OfflineTask(ClaimedTask):
    def wait(self, timeout_s: float | None = None) -> bool:
        """Return at once, since the run's clock is virtual."""
        return False


def as_work(
    handler: Callable[..., object],
    around: Callable[[], AbstractContextManager[object]] = nullcontext,
) -> Work:
    """Each call of the handler is made inside `around()`."""

    def work(job: Job) -> dict[str, Json]:
        try:
            with around(), own_loop() as wait:
                outcome = outcome_of(handler, _claimed(job), wait)
            if error := outcome.error:
                data = to_json(error.data, ("error", "data"))
                return {"code": error.code, "message": error.message, "data": data}
            return {"result": to_json(outcome.result, ("result",))}
        except (Exception, SystemExit, CancelledError) as crash:
            raise Crash(traceback_text(crash)) from None

    return work


def _claimed(job: Job) -> ClaimedTask:
    instance, wait, action = job.instance, job.wait, job.action
    raises = (action.raises or {}).items()
    return _OfflineTask(
        token=f"{instance.id}.{wait.number}.{wait.claims + 1}",
        process=instance.process,
        version=instance.version,
        task=instance.task,
        input=to_json(job.input),  # A copy, since the run keeps its own among the requests.
        waiting_since=wait.started_at,
        deadline=wait.deadline,
        result_schema=action.result_schema.standalone() if action.result_schema else None,
        raises={code: schema.standalone() if schema else None for code, schema in raises},
        raw={},
    )
