"""Say what an instance and its descendants are waiting for."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated
from uuid import UUID

from stepwell_engine.engine import Engine
from stepwell_engine.machine import people
from stepwell_engine.machine.loops import FREE_TASKS
from stepwell_engine.operations import hold
from stepwell_engine.operations.commands import find
from stepwell_engine.operations.diagnosis import Diagnosis, diagnose
from stepwell_engine.operations.reading import no_instance
from stepwell_engine.principal import EVERYONE, Principal
from stepwell_engine.records import (
    Assignee,
    Count,
    Exclude,
    Id,
    Name,
    Record,
    Status,
    TaskId,
    Time,
    about,
)
from stepwell_engine.store.locks import Holder, read_holders
from stepwell_engine.store.why import (
    Reason,
    RunningUndo,
    UnreadSignals,
    Waiters,
    read_report,
    read_side_waiters,
)
from stepwell_schema.time import time_text
from stepwell_schema.values import dumps

_TIMED = ("delay", "backoff", "rate_limit", "slowed")


class WaitGroup(Record, kw_only=True):
    reason: Annotated[Reason, about(example="external_unclaimed")]
    process: Name
    task: TaskId
    count: Annotated[Count, about("How many instances wait so.", 1)]
    instance: Annotated[Id, about("The one that has waited longest.")]
    since: Time
    until: Time | None = None
    event_names: Annotated[list[str] | None, about("The events that would answer it.")] = None
    event_key: Annotated[str | None, about("Their key, for `instance`, unless it is secret.")] = (
        None
    )
    lock_key: Annotated[str | None, about("Of the lock of `instance`, unless it is secret.")] = None
    holder: Annotated[Id | None, about("One that holds that lock, if the caller may see it.")] = (
        None
    )
    assignee: Assignee = None
    exclude: Exclude = None
    may_answer: Annotated[bool | None, about("False if the task is not for the caller.")] = None
    detail: Annotated[str, about("For people; programs read `reason`.", "Nobody has claimed it.")]


class Explanation(Record):
    """The waits, which are none once the instance has settled."""

    status: Status
    waits: list[WaitGroup]
    unread_signals: Annotated[list[UnreadSignals], about(example=[])]
    undos: Annotated[list[RunningUndo] | None, about("The undos that are under way.")] = None
    failure: Annotated[Diagnosis | None, about("If it is `failed` or `failing`.")] = None
    side_tasks: Annotated[
        list[WaitGroup] | None, about("What each `notify` and `on_end` under way waits for.")
    ] = None


def explain(
    engine: Engine, instance_id: UUID, caller: Principal = EVERYONE, may_operate: bool = True
) -> Explanation:
    """Explain the instance. No command is advised to a caller who may not operate."""
    with engine.database.connection() as connection:
        found = read_report(connection, instance_id)
        if found is None:
            raise no_instance(str(instance_id))
        has_any = found.has_side_runs
        beside = read_side_waiters(connection, instance_id, found.root_id) if has_any else []
        locks = (one.lock for one in (*found.waiters, *beside) if one.reason == "lock")
        holders = {lock.digest: read_holders(connection, lock.digest) for lock in locks if lock}
    waits, side_tasks = (
        [_wait(waiters, found.top_id, caller, may_operate, holders) for waiters in group]
        for group in (found.waiters, beside)
    )
    failure = None
    if found.status in ("failed", "failing"):
        instance, top = find(engine, instance_id), find(engine, UUID(found.top_id))
        failure = diagnose(engine, instance, top, caller, may_operate=may_operate)
    return Explanation(
        found.status, waits, found.unread_signals, found.undos or None, failure, side_tasks or None
    )


def _wait(
    waiters: Waiters,
    root_id: str,
    caller: Principal,
    may_operate: bool,
    holders: Mapping[str, Sequence[Holder]],
) -> WaitGroup:
    # A pause does not stop the clock of a delay or a backoff.
    has_paused_timer = waiters.reason == "paused" and waiters.phase in ("delay", "backoff")
    until = waiters.due_at if waiters.reason in _TIMED or has_paused_timer else None
    sentences = ["This is an undo, and older ones wait for it."] if waiters.is_undo else []
    is_task = waiters.reason in ("external_claimed", "external_unclaimed")
    refusal = people.refusal(waiters.audience, caller) if is_task else None
    audience = waiters.audience if is_task and not refusal else None
    if refusal:
        sentences.append(f"It waits for an answer that you may not give: {refusal}.")
    else:
        sentences.append(_cause(waiters, root_id, may_operate))
    if is_task and not refusal:
        until = waiters.offer_at
        sentences += [*_who_may_answer(audience or people.Audience()), *_failed_claims(waiters)]
    lock = waiters.lock if waiters.reason == "lock" else None
    holding = holders[lock.digest] if lock else ()
    holder = next((one for one in holding if caller.reaches(one.root_process or one.process)), None)
    if holding:
        sentences.append(_who_holds(holder, len(holding)))
    if waiters.lease_expired:
        sentences.append("A worker stopped in the middle of this step, and another must take over.")
    if "pausing" in waiters.statuses:
        sentences.append(f"Then the pause takes effect, until a resume of {root_id}.")
    if "cancelling" in waiters.statuses and waiters.reason == "external_claimed":
        sentences.append(
            "The stop waits for that, to learn whether there is work to undo. If the claim expires "
            "instead, the tree is held for a person."
        )
    elif "cancelling" in waiters.statuses:
        sentences.append("Then the cancel takes effect.")
    event = waiters.event if waiters.reason == "event" else None
    return WaitGroup(
        reason=waiters.reason,
        process=waiters.process,
        task=waiters.task,
        count=waiters.count,
        instance=waiters.owner or waiters.instance,
        since=time_text(waiters.since),
        until=time_text(until) if until else None,
        event_names=list(event.names) if event else None,
        event_key=event.key if event else None,
        lock_key=lock.key if lock else None,
        holder=holder.id if holder else None,
        assignee=_listed(audience.assignee) if audience else None,
        exclude=_listed(audience.exclude) if audience else None,
        may_answer=False if refusal else None,
        detail=" ".join(sentences),
    )


def _who_holds(holder: Holder | None, count: int) -> str:
    if holder is None:
        return "It is held by a process that your token does not reach."
    others = f", and by {count - 1} more" if count > 1 else ""
    process = dumps(holder.process)
    return f"It is held by instance {holder.id} of {process}, which is {holder.status}{others}."


def _listed(names: tuple[str, ...] | None) -> list[str] | None:
    return None if names is None else list(names)


def _who_may_answer(audience: people.Audience) -> Iterator[str]:
    if audience.assignee:
        yield f"It is assigned to {' or '.join(map(dumps, audience.assignee))}."
    elif audience.assignee is not None:
        yield "Its `assignee` names nobody, so only an admin can answer it."
    if audience.exclude:
        yield f"It excludes {' and '.join(map(dumps, audience.exclude))}."


def _failed_claims(waiters: Waiters) -> Iterator[str]:
    if count := waiters.expired_claims:
        yield f"{count} claims in a row have expired." if count > 1 else "1 claim has expired."
    if waiters.offer_at:
        yield f"So it is not offered again until {time_text(waiters.offer_at)}."
    if waiters.claimed_by and waiters.crash:
        yield f"Its holder crashed: {waiters.crash}"


def _cause(waiters: Waiters, root_id: str, may_operate: bool) -> str:
    pools = " or ".join(map(dumps, waiters.pools))
    timeout = f" It times out at {time_text(waiters.deadline)}." if waiters.deadline else ""
    match waiters.reason:
        case "delay" if waiters.owner:
            return "The next reminder is sent then, unless the wait has ended."
        case "delay":
            return "It goes on by itself when the delay ends."
        case "backoff":
            return "The last attempt failed, and the next begins when the backoff ends."
        case "rate_limit":
            return (
                "The request is sent at the rate limit's next turn, or later if others are ahead. "
                "`stepwell limits` shows the queue."
            )
        case "slowed":
            return (
                f"It has run over {FREE_TASKS:,} tasks with no wait or call, so it rests between "
                "steps. If the loop is not meant to go on, it has to be cancelled."
            )
        case "external_unclaimed":
            lost = (
                f" The claim of {dumps(waiters.claimed_by)} expired." if waiters.claimed_by else ""
            )
            return f"A caller has to claim this external task, or answer it.{lost}{timeout}"
        case "external_claimed":
            holders = f" It is one of {waiters.holders} holders." if waiters.holders > 1 else ""
            holder = dumps(waiters.claimed_by)
            duty = "which is left to expire" if waiters.crash else "and has to answer or release it"
            return f"{holder} holds the claim, {duty}.{holders}{timeout}"
        case "event":
            assert waiters.event, "the reason comes from the wait's event"
            names, key = " or ".join(map(dumps, waiters.event.names)), waiters.event.key
            keyed = "a secret key" if key is None else f"the key {dumps(key)}"
            return f"It waits for the event {names} with {keyed}.{timeout}"
        case "in_flight":
            return "A worker has begun the action, and waits for its answer or its timeout."
        case "held_back":
            return (
                "Calls to the same host, or slow steps like it, have their share of the slots "
                f"in pool {pools}. It begins when one of them ends, and has spent no attempt."
            )
        case "queued":
            return f"It is due, and waits for its turn in pool {pools}."
        case "no_worker":
            flags = " ".join(f"--pool {pool}" for pool in waiters.pools)
            return f"No live worker serves pool {pools}; start one with `stepwell worker {flags}`."
        case "config":
            return (
                f"A worker could not read the config: {waiters.config_error}. It goes on once a "
                f"worker of pool {pools} that has the variable takes it up."
            )
        case "lock":
            key = waiters.lock.key if waiters.lock else None
            keyed = "a secret key" if key is None else f"the key {dumps(key)}"
            return f"It waits in the queue of the lock with {keyed}."
        case "window" if waiters.parent_phase in ("lock", "window"):
            return "It was reopened with its parent, which waits for a lock or for a sibling."
        case "window":
            return "Its parent's concurrency window is full, so a sibling has to settle first."
        case "restored":
            return hold.EXPLANATION
        case "paused" if not may_operate:
            return f'It is paused, and a resume needs the permission "operate".{timeout}'
        case "paused":
            return f"It is paused; resume its tree with `stepwell resume {root_id}`.{timeout}"
