"""Says what the instances of a run that can never end are waiting for."""

from collections import Counter

from stepwell_engine.machine.scrubbing import MASK
from stepwell_engine.machine.state import UNSETTLED, Instance
from stepwell_engine.offline.memory import Memory, Node
from stepwell_schema.values import dumps

MAX_WAITS_SHOWN = 10


def waits_below(top: Node, memory: Memory) -> list[str]:
    waits = Counter(
        f"task {dumps(one.task)} of {dumps(one.process)} "
        + ("is paused" if one.status == "paused" else "waits for " + _awaited(one))
        for one in memory.members(top.instance.id, UNSETTLED)
        if one.phase not in ("waiting", "window")
    )
    lines = [f"  {text}" + (f" ({n} instances)" if n > 1 else "") for text, n in waits.items()]
    return lines[:MAX_WAITS_SHOWN]


def _awaited(instance: Instance) -> str:
    if instance.lock and instance.phase == "lock":
        return f"the lock with the key {dumps(instance.lock.key or MASK)}"
    if not (event := instance.wait and instance.wait.event):
        return "an outcome or a signal"
    return f"{' or '.join(map(dumps, event.names))} with the key {dumps(event.key or MASK)}"
