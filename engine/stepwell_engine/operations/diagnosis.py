"""Say of a failed instance whether it is held, why, and which repairs apply."""

from collections.abc import Iterator
from typing import Annotated, Literal
from uuid import UUID

from stepwell_engine.engine import Engine
from stepwell_engine.machine import holds
from stepwell_engine.machine.ending import UNDO_FAILED
from stepwell_engine.machine.state import Instance
from stepwell_engine.operations.commands import find
from stepwell_engine.operations.offers import Offers
from stepwell_engine.principal import Principal
from stepwell_engine.records import Id, Record, TaskId, about

MAX_SUPPLIES = 5


class Repair(Record):
    """A command that would be accepted now."""

    command: Literal["supply", "retry", "abandon"]
    instance: Annotated[Id, about("The id to give it.")]
    task: Annotated[TaskId | None, about("The task to supply.")] = None
    force: Annotated[Literal[True] | None, about("It is accepted only with `force`.")] = None
    undo: Annotated[bool | None, about("`false` if it is accepted only without undos.")] = None


class Diagnosis(Record):
    held: Annotated[bool, about("Whether its tree's undos wait for a person.")]
    detail: Annotated[str, about("For people.")]
    repairs: list[Repair]


def diagnose(engine: Engine, instance_id: UUID, top_id: str, caller: Principal) -> Diagnosis:
    """`top_id` is the root, or the child set apart, whose id commands take."""
    instance = find(engine, instance_id)
    top = instance if instance.id == top_id else find(engine, UUID(top_id))
    is_held = top.status == "failed" and holds.is_held(top, by_cancel=False)
    return Diagnosis(is_held, _detail(top, is_held), list(_repairs(engine, instance, top, caller)))


def _detail(top: Instance, is_held: bool) -> str:
    # The message of a failed undo quotes a reply, and `why` shows no payload.
    if is_held and top.hold and top.hold.code == UNDO_FAILED:
        return "An undo has failed, and the older ones wait until it is repaired."
    if is_held and top.hold:
        return f"Nothing is undone until a person decides, because {top.hold.message}."
    if top.status == "failing":
        return "A branch has failed, and the tree fails once the others have ended."
    if top.status != "failed":
        return f"It has failed, and its tree is {top.status}."
    if top.abandoned:
        return "It was abandoned, and that is final."
    if top.closed:
        return "Its work was undone or stopped, so it cannot go on."
    return "It stays as it is until it is repaired or abandoned."


def _repairs(
    engine: Engine, instance: Instance, top: Instance, caller: Principal
) -> Iterator[Repair]:
    below = Offers(engine, instance, caller)
    for target in below.to_supply(most=MAX_SUPPLIES):
        needs_force = below.supply(target) == "needs_force"
        yield Repair("supply", target.id, target.task, force=needs_force or None)
    whole = below if top is instance else Offers(engine, top)
    if verdict := whole.retry():
        yield Repair("retry", top.id, force=verdict == "needs_force" or None)
    if whole.abandon(undo=True):
        yield Repair("abandon", top.id)
    elif whole.abandon(undo=False):
        yield Repair("abandon", top.id, undo=False)
