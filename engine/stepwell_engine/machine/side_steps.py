"""The parts of a step that concern side runs: beginning one for a wait, and working its rounds."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from msgspec.structs import replace

from stepwell_engine.machine import links, retry, side_runs, slots, undo_stack
from stepwell_engine.machine.marks import InstanceMarks
from stepwell_engine.machine.outcomes import Failed, Succeeded
from stepwell_engine.machine.run import Run
from stepwell_engine.machine.secrets import Secrets
from stepwell_engine.machine.side_state import SideRun
from stepwell_engine.machine.state import Wait
from stepwell_schema.definition import Task
from stepwell_schema.time import Duration, TimeError
from stepwell_schema.values import Json, kind_of

_SLOT_OF_ROOT = {"input": slots.INPUT, "vars": slots.VARS, "error": slots.ERROR}


def with_reminders(run: Run, wait: Wait) -> Wait:
    """Begin the side run of a wait that is beginning, if its task has a `notify`."""
    owner, notify = run.instance, run.task.notify
    if notify is None:
        return wait
    key = run.facts.new_link_key() if notify.reads_link else None
    values: dict[str, Json] = {slots.WAIT: {"token": f"{owner.id}.{wait.number}"}}
    run.side_run = side_runs.new_side_run(
        owner,
        side_runs.reminders_id(owner, wait.number),
        run.now,
        task=notify.id,
        pool=notify.pool,
        copies=sorted(set(_slots_read(run, notify))),
        values=values | ({slots.LINK_KEY: key} if key else {}),
        deadline=wait.deadline,
    )
    return replace(wait, notifies=True, link=key and links.digest_of(key))


def _slots_read(run: Run, task: Task) -> Iterator[str]:
    for root, member in task.reads:
        if root in _SLOT_OF_ROOT:
            yield _SLOT_OF_ROOT[root]
        elif root == "outputs" and member:
            yield slots.task_output(member)
        elif root == "outputs":
            yield from filter(slots.task_of, run.slot_names())


def lacks_setting(run: Run) -> str | None:
    """Say what this worker lacks to make the link, which the first round does."""
    if _side(run).count or not run.task.reads_link or links.public_url(run.facts.environ):
        return None
    return f"{links.PUBLIC_URL} is not set on this worker, and `wait.url` is made from it"


def begin_round(run: Run) -> None:
    """Make the action due, in a step of its own, whose claim is the record of its attempt."""
    instance, task, side = run.instance, run.task, _side(run)
    # After a pause or an outage this step may come before the one that takes the timeout.
    if side.deadline and side.deadline <= run.now:
        side_runs.finish(run, "completed")
        return
    instance.side = side = replace(side, count=side.count + 1, is_sending=True)
    if task.side == "notify":
        _write_wait(run, side.count)
    if task.when:
        verdict = run.evaluate(task.when)
        if not isinstance(verdict, bool):
            raise run.unusable(task.when.path, f"must be a boolean, not {kind_of(verdict)}")
        if not verdict:
            run.log("on_end_skipped")
            side_runs.finish(run, "completed")
            return
    instance.calls = task.calls
    instance.park("ready", until=run.now)


def _write_wait(run: Run, count: int) -> None:
    wait: Any = run.read(slots.WAIT)
    if run.task.reads_link and "url" not in wait:
        key = run.read(slots.LINK_KEY)
        run.secrets = run.secrets or Secrets(InstanceMarks(), {}, {})
        run.secrets.write(slots.LINK_KEY, key, marks=True)
        wait = wait | {"url": f"{links.public_url(run.facts.environ)}{links.PATH}{key}"}
    run.write(slots.WAIT, wait | {"count": count}, marks={"url": True} if "url" in wait else False)


def after_action(run: Run, outcome: Succeeded | Failed) -> None:
    """End the round, or try its action again."""
    task = run.task
    if isinstance(outcome, Succeeded):
        run.log(f"{task.side}_completed", meta=_meta(run))
        _end_round(run)
        return
    (rule,) = task.on_error
    may_retry = task.calls and not (outcome.is_supplied or _side(run).is_stopped)
    if not (may_retry and rule.matches(outcome.code) and retry.schedule(run, rule, outcome)):
        fail_round(run, outcome.code, outcome.message)


def fail_round(run: Run, code: str, message: str) -> None:
    """Log a failure, which ends the round and nothing else."""
    run.log(f"{run.task.side}_failed", code=code, message=message, meta=_meta(run))
    _end_round(run)


def _meta(run: Run) -> dict[str, Json] | None:
    return {"count": _side(run).count} if run.task.side == "notify" else None


def _end_round(run: Run) -> None:
    instance, task, side = run.instance, run.task, _side(run)
    is_last = side.is_stopped or side.count == task.times
    due_at = (
        None if is_last or not task.every else next_time(instance.created_at, task.every, run.now)
    )
    if due_at is None:
        side_runs.finish(run, "completed")
        return
    undo_stack.drop(run)
    instance.audience = None
    instance.side = replace(side, is_sending=False)
    instance.entries += 1
    instance.calls, instance.retry_count, instance.retries = False, 0, None
    instance.hold = instance.wait = instance.risk = instance.joining = instance.spawn_step = None
    instance.park("delay", until=due_at)


def next_time(began: datetime, every: Duration, now: datetime) -> datetime | None:
    """Return the first instant after `now` that is a whole number of periods from `began`.

    So reminders do not drift, and those that were missed are not made up for. None is never.
    """
    longest = timedelta(days=every.months * 31 + every.days, milliseconds=every.milliseconds)
    periods = max((now - began) // longest, 0)
    while True:
        periods += 1
        span = Duration(every.months * periods, every.days * periods, every.milliseconds * periods)
        try:
            if (instant := span.after(began, UTC)) > now:
                return instant
        except TimeError:
            return None


def _side(run: Run) -> SideRun:
    assert run.instance.side, "the row is a side run"
    return run.instance.side
