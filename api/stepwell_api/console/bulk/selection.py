"""Which instances a bulk command is about to act on, and which it passes over."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

import msgspec

from stepwell_api.console.views.repairs import is_stopping
from stepwell_api.console.views.upgrades import can_move
from stepwell_engine.engine import Engine
from stepwell_engine.errors import Invalid
from stepwell_engine.machine.state import SETTLED, Instance
from stepwell_engine.operations import commands, reading
from stepwell_engine.operations.reading import InstanceFilter
from stepwell_engine.pages import MAX_PAGE_SIZE, PageRequest
from stepwell_engine.principal import Principal

Command: TypeAlias = Literal["retry", "upgrade", "cancel", "abandon"]

MAX_INSTANCES = 1000
"""How many instances one confirmation covers."""

# What each command can apply to. These are added to the list's filters one at a time, so that
# the search uses a small index and never reads through the instances that have completed.
_CANDIDATES: dict[Command, list[dict[str, Any]]] = {
    "retry": [{"needs_attention": True}, {"status": "failing"}],
    "upgrade": [{"needs_attention": True}, {"settled": False}],
    "cancel": [{"settled": False}],
    "abandon": [{"needs_attention": True}],
}


class Place(msgspec.Struct, frozen=True):
    """Where a search goes on: which of the command's searches, and the cursor within it."""

    search: int = 0
    after: str | None = None


@dataclass(slots=True)
class Selection:
    instances: list[Instance] = field(default_factory=list)
    rest: Place | None = None
    """Set if the search stopped at `MAX_INSTANCES`."""


def by_ids(engine: Engine, ids: Sequence[str], caller: Principal) -> Selection:
    """Read the instances that were ticked. One that is out of reach counts as deleted."""
    if not ids:
        raise Invalid("no instance is selected; tick some rows, or all that match")
    if len(ids) > MAX_INSTANCES:
        raise Invalid(f"at most {MAX_INSTANCES:,} instances can be selected at a time")
    found = commands.find_all(engine, [reading.instance_uuid(id) for id in ids], caller)
    if not found:
        raise reading.no_instance(ids[0])
    return Selection(found)


def by_filter(
    engine: Engine, command: Command, keep: InstanceFilter, start: Place, caller: Principal
) -> Selection:
    """Find the oldest instances from `start` on that match, and that the command may apply to."""
    found: dict[str, Instance] = {}
    for search, narrower in enumerate(_CANDIDATES[command]):
        contradicts = any(getattr(keep, name) not in (None, it) for name, it in narrower.items())
        if search < start.search or contradicts:
            continue
        after = start.after if search == start.search else None
        while True:
            room = MAX_INSTANCES - len(found)
            paging = PageRequest(limit=min(max(room, 1), MAX_PAGE_SIZE), order="asc", after=after)
            page = reading.list_instances(engine, replace(keep, **narrower), paging, caller=caller)
            if page.items and not room:
                return Selection(list(found.values()), Place(search, after))
            ids = [reading.instance_uuid(one.id) for one in page.items]
            found |= {one.id: one for one in commands.find_all(engine, ids, caller)}
            if not (after := page.page.after):
                break
    return Selection(list(found.values()))


def why_passed_over(command: Command, instance: Instance, version: int) -> str | None:
    """Say why the command is not for this instance. `version` is the one to upgrade to."""
    if not instance.is_top:
        return f"it is a child; the command is for its root, instance {instance.root_id}"
    if instance.abandoned and instance.status == "failed" and not instance.has_undos:
        return "it was abandoned"
    match command:
        case "retry":
            applies = instance.status in ("failed", "failing")
        case "abandon":
            applies = instance.status == "failed"
        case "upgrade" if instance.version == version:
            return f"it is on version {version} already"
        case "upgrade":
            applies = can_move(instance)
        case "cancel" if instance.status not in SETTLED and is_stopping(instance):
            # A second cancel could only drop its undos, which is a choice for its own page.
            return "it is being stopped already"
        case "cancel":
            applies = instance.status not in SETTLED
    return None if applies else f"it is {instance.status}"
