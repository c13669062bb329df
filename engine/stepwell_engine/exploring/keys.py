"""When two states of a run count as the same.

They do if their instances stand at the same places, with the same values under the names that may
still decide something. Ids, counters of steps, messages and the exact time are left out.
"""

from collections.abc import Hashable, Iterator
from functools import partial

from cachetools import LRUCache

from stepwell_engine.machine import slots
from stepwell_engine.machine.state import SETTLED
from stepwell_engine.offline.memory import Node
from stepwell_schema.values import Json, dumps, loads

MAX_REMEMBERED_BYTES = 4_000_000

_SLOTS = {
    **{slot: slot for slot in (slots.INPUT, slots.OUTPUT, slots.VARS, slots.WAIT, slots.ENDING)},
    **dict.fromkeys(slots.ERRORS, "error"),
}
"""Those that expressions can read, other than the tasks' outputs, with their names."""


def deciding_part(value: Json, name: str, names: frozenset[str]) -> Json:
    """Return the parts of a value that have one of these names, or None if it has none."""
    if name in names:
        return value
    if isinstance(value, dict):
        parts = {key: deciding_part(member, key, names) for key, member in value.items()}
        return {key: one for key, one in parts.items() if one is not None or key in names} or None
    if isinstance(value, list):
        elements = [deciding_part(element, name, names) for element in value]
        return elements if any(one is not None for one in elements) else None
    return None


class Keys:
    def __init__(self) -> None:
        self._parts: LRUCache[tuple[str, str, frozenset[str]], tuple[int, str | None]]
        self._parts = LRUCache(MAX_REMEMBERED_BYTES, getsizeof=lambda entry: entry[0])

    def of_text(self, text: str, name: str, names: frozenset[str]) -> str | None:
        """Return the deciding part of a value that is given as JSON text."""
        if not names:
            return None
        if (entry := self._parts.get((text, name, names))) is None:
            part = deciding_part(loads(text), name, names)
            entry = (
                min(len(text) + 200, MAX_REMEMBERED_BYTES),
                None if part is None else dumps(part),
            )
            self._parts[text, name, names] = entry
        return entry[1]

    def of_node(self, node: Node, names: frozenset[str]) -> Hashable:
        one, ending, wait = node.instance, node.instance.ending, node.instance.wait
        reads_codes = "error_code" in names
        return (
            *place_of(node),
            one.status not in SETTLED and one.retries,
            one.position,
            one.unsettled_children,
            one.joining,
            one.apart,
            one.has_undos,
            one.is_undoing and one.undos and one.undos.depth,
            one.hold and (one.hold.reason, reads_codes and one.hold.code),
            (reads_codes or one.status == "raised") and one.error_code,
            ending and (ending.status, (reads_codes or not one.is_top) and ending.code),
            one.on_end and one.on_end.is_owed,
            one.side and (one.side.is_sending, one.side.is_stopped, min(one.side.count, 2)),
            wait and wait.claimed_by,
            one.phase == "answered" and node.values.get(slots.ANSWER),
            frozenset(self._values(node, names)),
        )

    def _values(self, node: Node, names: frozenset[str]) -> Iterator[tuple[str, str]]:
        for slot, text in node.values.items() if names else ():
            name = _SLOTS.get(slot) or slots.task_of(slot)
            if name and text and (part := self.of_text(text, name, names)):
                yield slot, part

    def of_undos(self, node: Node, names: frozenset[str]) -> Iterator[Hashable]:
        """Yield each of the instance's own pending undos, with the values that it would see."""
        part = partial(self.of_text, name="", names=names)
        given = part(node.values.get(slots.INPUT) or "null") if node.undos else None
        for undo in node.undos.values():
            if undo.scope:
                own = undo.task.removesuffix(".undo")
                scope = self.of_text(undo.scope, "", names | {"result"} if own in names else names)
                yield node.instance.process, undo.task, scope, given


def place_of(node: Node) -> tuple[str, str, str, str]:
    one = node.instance
    return one.process, one.task, one.status, one.phase
