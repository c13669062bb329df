"""Concurrent starts share their statements."""

from collections.abc import Sequence
from functools import partial

from stepwell_engine.engine import Engine
from stepwell_engine.operations.start import Head, Start, start_instances, start_or_replay
from stepwell_workers.shared.batcher import Batcher

LARGE_CHARACTERS = 256 * 1024


class StartBatcher:
    """Has a `start_or_replay` whose reads and writes are batched with those of other requests."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._heads = Batcher(self._read_heads)
        self._plain = Batcher(partial(start_instances, engine))
        # Apart, since they need a transaction and can wait for another server's.
        self._keyed = Batcher(partial(start_instances, engine))
        self.start_or_replay = partial(start_or_replay, engine, head=self._head, store=self._store)

    def _head(self, name: str, channel: str) -> Head:
        """Read a head along with others. The read begins after the call, so it is never stale."""
        return self._heads.submit((name, channel))

    def _store(self, start: Start) -> bool:
        if len(start.new.input) > LARGE_CHARACTERS:
            return start_instances(self._engine, [start])[0]
        return (self._keyed if start.key or start.new.lock else self._plain).submit(start)

    def _read_heads(self, asked: Sequence[tuple[str, str]]) -> list[Head]:
        heads = {pair: self._engine.catalog.head(*pair) for pair in set(asked)}
        return [heads[pair] for pair in asked]
