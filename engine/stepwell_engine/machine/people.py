"""Who may see and answer an external task. Lists and claims ask the same in `store.waits`."""

from dataclasses import replace
from typing import Any

from msgspec import Struct

from stepwell_engine.errors import Forbidden
from stepwell_engine.principal import Principal
from stepwell_schema.definition import Definition, External
from stepwell_schema.definition.people import names_in
from stepwell_schema.values import Json, dumps

LINK = Principal(actor="link", is_admin=True)
"""Whoever holds a wait's link, and needs no token."""

_UNKNOWN = Principal(actor=None)


class Audience(Struct, frozen=True, omit_defaults=True, gc=False):
    """A task's `assignee` and `exclude`, evaluated. None stands for a key that it lacks."""

    assignee: tuple[str, ...] | None = None
    """If it is empty, only admins may answer."""
    exclude: tuple[str, ...] | None = None


def assignable_names(who: Principal) -> list[str]:
    """Return the names by which an `assignee` can mean the caller. A label is not one."""
    return sorted(who.groups | {who.subject} if who.subject else who.groups)


def excludable_names(who: Principal) -> list[str]:
    return sorted(who.groups | {who.actor} if who.actor else who.groups)


def takes_unassigned(who: Principal) -> bool:
    return who.is_admin or who.subject is None


def refusal(audience: Audience | None, who: Principal) -> str | None:
    """Say why the caller may neither see nor answer the task, without naming anyone. Or None."""
    assignee, exclude = (audience.assignee, audience.exclude) if audience else (None, None)
    if exclude is not None and (who is LINK or who is _UNKNOWN):
        return "it has an `exclude`, so it takes answers only from callers who are known"
    if assignee is None and not takes_unassigned(who):
        return "it has no `assignee`, so it is for a token without a `subject`, or an admin's"
    if not (assignee is None or who.is_admin or set(assignee) & set(assignable_names(who))):
        return "it is assigned to someone else"
    if exclude and set(exclude) & set(excludable_names(who)):
        return "its `exclude` names this caller, so someone else has to answer it"
    return None


def may_answer(audience: Audience | None, who: Principal) -> bool:
    return refusal(audience, who) is None


def require_allowed(audience: Audience | None, who: Principal) -> None:
    if reason := refusal(audience, who):
        raise Forbidden(f"you may not answer this task: {reason}")


def require_may_supply(
    definition: Definition | None, task: str, audience: Audience | None, who: Principal
) -> None:
    """Refuse a supply that `assignee` or `exclude` forbids. The rest is any operator's to do."""
    action = definition.all_tasks[task].action if definition else None
    if not (isinstance(action, External) and action.people):
        return
    # The task failed before they were known, and then only an admin may stand in.
    audience = audience or Audience((), widest_audience(action, who).exclude)
    require_allowed(audience, replace(who, subject=None) if audience.assignee is None else who)


def widest_audience(action: External, who: Principal) -> Audience:
    """Return what is known before the task is reached. Computed names may yet favour the caller."""
    assignee, exclude = action.assignee, action.exclude
    named = None
    if assignee:
        named = names_in(assignee.source) if assignee.is_constant else tuple(assignable_names(who))
    return Audience(named, names_in(exclude.source) if exclude and exclude.is_constant else None)


# Stored answers


def signed(answer: str, who: Principal) -> str:
    """Add the sender to the JSON text of an answer."""
    by: Json = {
        "actor": who.actor,
        "subject": who.subject,
        "groups": [*sorted(who.groups)],
        "is_admin": who.is_admin,
    }
    # An answer is an object with members, and may be too large to parse under a lock.
    return f'{answer[:-1]},"by":{dumps(by)}}}'


def sender_of(answer: Any) -> Principal:
    """Return who sent a stored answer. The first release did not keep that."""
    if (by := answer.get("by")) is None:
        return _UNKNOWN
    return Principal(by["actor"], by["subject"], frozenset(by["groups"]), by["is_admin"])


def actor_meta(who: Principal) -> dict[str, Json] | None:
    """Return the `meta` of the log entry about an answer."""
    return {"actor": who.actor} if who.actor else None
