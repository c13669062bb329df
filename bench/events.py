"""Measures how the cost of an event grows with the waits and unread events: python bench/events.py

Two installations run side by side, one with few and one with many. Their samples alternate, so
that both meet the same machine.
"""

import statistics
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from itertools import count

import click
from figures import Figures, report, rounds_option
from lab import Installation, open_lab

from stepwell import Client

WARM_UPS = 20
COPIED_AT_ONCE = 100_000

DEFINITION = {
    "name": "checkout",
    "input_schema": {"type": "string"},
    "tasks": [
        {
            "id": "settled",
            "action": {
                "type": "external",
                "event": {"name": ["paid", "declined"], "key": "$: input"},
                "result_schema": {"properties": {"fee": {"type": "integer"}}},
            },
            "switch": "end",
        }
    ],
}

DIGEST = "encode(sha256(convert_to(key, 'UTF8')), 'hex')"

# Each copy of the one real wait gets a key of its own.
COPY_WAITS = f"""
    WITH ids AS MATERIALIZED (
        SELECT gen_random_uuid() AS id, key, {DIGEST} AS digest
        FROM generate_series(%(first)s::integer, %(last)s) n, concat('crowd-', n) key
    ), payloads AS (
        INSERT INTO stepwell.payloads
        SELECT ids.id, slot, position, value FROM ids, stepwell.payloads
        WHERE instance_id = %(model)s
    ), waits AS (
        INSERT INTO stepwell.waits
        SELECT copy.* FROM ids, stepwell.waits model, jsonb_populate_record(
            model, jsonb_build_object(
                'instance_id', ids.id,
                'event', model.event || jsonb_build_object('digest', digest, 'key', key))) copy
        WHERE model.instance_id = %(model)s
    ), addresses AS (
        INSERT INTO stepwell.event_waits
        SELECT ids.id, number, digest || substr(address, length(digest) + 1), started_at
        FROM ids, stepwell.event_waits WHERE instance_id = %(model)s
    )
    INSERT INTO stepwell.instances
    SELECT copy.* FROM ids, stepwell.instances model, jsonb_populate_record(
        model, jsonb_build_object('id', ids.id, 'root_id', ids.id)) copy
    WHERE model.id = %(model)s
"""

COPY_EVENTS = f"""
    WITH copies AS (
        INSERT INTO stepwell.events (address, name, key, id, answer, expires_at)
        SELECT {DIGEST} || name, name, key, md5(key), answer, expires_at
        FROM (SELECT name, answer, expires_at FROM stepwell.events WHERE key = %(model)s) model,
            generate_series(%(first)s::integer, %(last)s) n, concat('unread-', n) key
        RETURNING name, id, expires_at
    )
    INSERT INTO stepwell.event_ids (name, id, expires_at) SELECT * FROM copies
"""


class Site:
    """An installation, and the things that are timed on it. Each leaves its size as it was."""

    def __init__(self, installation: Installation, client: Client, size: int) -> None:
        self.installation, self.client, self.size = installation, client, size
        self._keys = (f"probe-{n}" for n in count())
        client.apply_definitions([DEFINITION])

    def add_waits(self) -> None:
        self._copy(COPY_WAITS, self._park("model"))

    def add_unread(self) -> None:
        self.client.send_event("paid", "unread-model", {"fee": 30})
        self._copy(COPY_EVENTS, "unread-model")

    def _copy(self, statement: str, model: str) -> None:
        for first in range(1, self.size, COPIED_AT_ONCE):
            last = min(first + COPIED_AT_ONCE, self.size) - 1
            self.installation.sql(statement, {"model": model, "first": first, "last": last})
        # Otherwise the writing of the copies is still going on while events are timed.
        self.installation.sql("VACUUM ANALYZE")
        self.installation.sql("CHECKPOINT")

    def _park(self, key: str) -> str:
        instance_id = self.client.start("checkout", key).id
        deadline = time.monotonic() + 60
        while self.client.why(instance_id).waits[0].reason != "event":
            require(time.monotonic() < deadline, "an instance did not begin to wait")
        return instance_id

    def _finish(self, instance_id: str) -> None:
        status = self.client.wait(instance_id, timeout_s=60).status
        require(status == "completed", f"an instance that got its event is {status}")

    def event_after_wait(self) -> dict[str, float]:
        key = next(self._keys)
        instance_id = self._park(key)
        began = time.perf_counter()
        receipt = self.client.send_event("paid", key, {"fee": 30})
        posted = time.perf_counter()
        require(receipt.instance_id == instance_id, "an event missed its wait")
        self._finish(instance_id)
        return {"post to a wait": posted - began, "and complete": time.perf_counter() - began}

    def event_before_wait(self) -> dict[str, float]:
        key = next(self._keys)
        began = time.perf_counter()
        receipt = self.client.send_event("paid", key, {"fee": 30})
        posted = time.perf_counter()
        require(receipt.buffered, "an early event was not kept")
        self._finish(self.client.start("checkout", key).id)
        taken = time.perf_counter() - posted
        return {"post with no wait": posted - began, "start, take it and complete": taken}


def require(condition: bool, fault: str) -> None:
    if not condition:
        raise click.ClickException(fault)


def compare(sites: Sequence[Site], samples: int) -> Figures:
    few, many = sites
    figures = {}
    probe: Callable[[Site], dict[str, float]]
    for probe in (Site.event_after_wait, Site.event_before_wait):
        pairs = [(probe(few), probe(many)) for _ in range(WARM_UPS + samples)][WARM_UPS:]
        for name in pairs[0][0]:
            small, large = (statistics.median(pair[n][name] for pair in pairs) for n in (0, 1))
            figures[f"{name}: among {few.size:,}, ms"] = small * 1000
            figures[f"{name}: among {many.size:,}, ms"] = large * 1000
            figures[f"{name}: ratio"] = large / small
    return figures


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--few", type=click.IntRange(1), default=1000, help="The size of the small one.")
@click.option("--many", type=click.IntRange(1), default=1_000_000, help="That of the large one.")
@click.option("--samples", type=click.IntRange(1), default=50, help="Timings behind a median.")
@rounds_option
def main(few: int, many: int, samples: int, rounds: int) -> None:
    with open_lab() as lab:
        for title, fill in (("Waits", Site.add_waits), ("Unread events", Site.add_unread)):
            with ExitStack() as stack:
                sites = []
                for size in (few, many):
                    installation = stack.enter_context(lab.installation(workers=1))
                    client = stack.enter_context(Client(installation.url, token=""))
                    sites.append(Site(installation, client, size))
                    fill(sites[-1])
                print(title)
                report(compare(sites, samples) for _ in range(rounds))


if __name__ == "__main__":
    main()
