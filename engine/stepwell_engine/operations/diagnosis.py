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
from stepwell_engine.store.why import read_top_id

MAX_SUPPLIES = 5


class Repair(Record):
    """A command that would be accepted now, from this caller."""

    command: Literal["supply", "retry", "abandon"]
    instance: Annotated[Id, about("The id to give it.")]
    task: Annotated[TaskId | None, about("The task to supply.")] = None
    force: Annotated[Literal[True] | None, about("It is accepted only with `force`.")] = None
    undo: Annotated[bool | None, about("`false` if it is accepted only without undos.")] = None


class Diagnosis(Record):
    held: Annotated[bool, about("Whether its tree's undos wait for a person.")]
    detail: Annotated[str, about("For people.")]
    repairs: list[Repair]


def find_top_above(engine: Engine, instance: Instance) -> Instance:
    """Find the root, or the child set apart, whose id the commands for this instance take."""
    if instance.is_top:
        return instance
    with engine.database.connection() as connection:
        top_id = read_top_id(connection, instance.id)
    return find(engine, UUID(top_id or instance.root_id))


def diagnose(
    engine: Engine, instance: Instance, top: Instance, caller: Principal, *, may_operate: bool
) -> Diagnosis:
    """`top` is the root, or the child set apart, whose id commands take."""
    is_held = top.status == "failed" and holds.is_held(top, by_cancel=False)
    offers = Offers(engine, instance, caller)
    highest = offers.blocks_up_to()
    if highest is None:
        return Diagnosis(is_held, "Its parent has gone on without it, so it needs no repair.", [])

    repairs = list(_supplies(offers))
    if highest.id == top.id:
        detail = _detail(instance, top, is_held)
        repairs += _tree_repairs(offers if top.id == instance.id else Offers(engine, top), top.id)
    else:
        # Whatever may be wrong with the rest of the tree, a command there would not reopen this.
        detail = f"It is {instance.status}, and instance {highest.id} above it is {highest.status}."
    if repairs and not may_operate:
        return Diagnosis(is_held, f'{detail} A repair needs the permission "operate".', [])
    return Diagnosis(is_held, detail, repairs)


def _detail(instance: Instance, top: Instance, is_held: bool) -> str:
    # The message of a failed undo quotes a reply, and `why` shows no payload.
    if is_held and top.hold and top.hold.code == UNDO_FAILED:
        return "An undo has failed, and the older ones wait until it is repaired."
    if is_held and top.hold:
        return f"Nothing is undone until a person decides, because {top.hold.message}."
    if top.status == "failing":
        return "A branch has failed, and the tree fails once the others have ended."
    if top.status == "cancelled":
        return "Its tree was cancelled, so it needs no repair."
    if top.status != "failed":
        return f"It has failed, and its tree is {top.status}."
    if top.abandoned:
        return f"{'It' if top.id == instance.id else 'Its tree'} was abandoned, and that is final."
    if top.closed:
        return (
            "Its work was undone or stopped, so it cannot go on. To try again, start a new"
            " instance. This one is listed as needing attention until it is abandoned."
        )
    return "It stays as it is until it is repaired or abandoned."


def _supplies(offers: Offers) -> Iterator[Repair]:
    for target in offers.to_supply(most=MAX_SUPPLIES):
        needs_force = offers.supply(target) == "needs_force"
        yield Repair("supply", target.id, target.task, force=needs_force or None)


def _tree_repairs(offers: Offers, top_id: str) -> Iterator[Repair]:
    if verdict := offers.retry():
        yield Repair("retry", top_id, force=verdict == "needs_force" or None)
    if offers.abandon(undo=True):
        yield Repair("abandon", top_id)
    elif offers.abandon(undo=False):
        yield Repair("abandon", top_id, undo=False)
