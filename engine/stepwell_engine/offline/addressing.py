"""Finds the instance that a test's command is meant for."""

from stepwell_engine.machine.state import SETTLED
from stepwell_engine.offline.commands import Addressee
from stepwell_engine.offline.memory import Memory, Node
from stepwell_schema.values import dumps


class NoAddressee(Exception):
    """The command could mean several instances, or none."""


def addressee(to: Addressee, memory: Memory, root: Node) -> Node:
    nodes = memory.instances_of(to.process)
    name = dumps(to.process)
    if to.instance is None and to.process != root.instance.process:
        unsettled = [one for one in nodes if one.instance.status not in SETTLED]
        failed = _to_repair(nodes)
        nodes = (failed if to.has_failed else []) or unsettled or nodes[-1:]
        if len(nodes) > 1:
            state = "have failed" if nodes is failed else "are unsettled"
            many = f"{len(nodes)} instances of {name} {state}"
            raise NoAddressee(f"{many}; choose one with `instance`, from 0")
    if (index := to.instance or 0) >= len(nodes):
        raise NoAddressee(
            f"there is no instance {index} of {name} yet; {len(nodes)} have been started"
        )
    return nodes[index]


def _to_repair(nodes: list[Node]) -> list[Node]:
    """Return the children that a repair may mean: first those that a join left for a person."""
    failed = [
        node
        for node in nodes
        if node.instance.status == "failed"
        or (node.instance.status == "cancelled" and node.instance.hold)
    ]
    return [node for node in failed if node.instance.apart and node.instance.hold] or failed
