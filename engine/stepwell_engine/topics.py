"""What a request can wait for. Announcing a topic makes its waiters look again."""

SETTLED = "settled:"
OFFERED = "offered:"


def settled_topic(instance_id: str) -> str:
    return SETTLED + instance_id


def offer_topic(process: str | None, task: str | None) -> str:
    """For claims with these filters. No name holds a line break."""
    return f"{OFFERED}{process or ''}\n{task or ''}"


def offer_topics(process: str, task: str) -> list[str]:
    """All that hear of an external task that can be claimed."""
    return [offer_topic(p, t) for p in (process, None) for t in (task, None)]
