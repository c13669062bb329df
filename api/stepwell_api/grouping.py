"""Concurrent starts share their trips to the database."""

from collections.abc import Sequence
from functools import partial

from stepwell_engine.engine import Engine
from stepwell_engine.operations.start import Head, Start, StartTrips, start_instances
from stepwell_workers.shared.batcher import Batcher

LARGE_CHARACTERS = 256 * 1024


class GroupedTrips(StartTrips):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self._heads = Batcher(self._read_heads)
        self._plain = Batcher(partial(start_instances, engine))
        # Apart, since they need a transaction and can wait for another server's.
        self._keyed = Batcher(partial(start_instances, engine))

    def head(self, name: str, channel: str) -> Head:
        """Read a head along with others. The read begins after the call, so it is never stale."""
        return self._heads.submit((name, channel))

    def store(self, start: Start) -> bool:
        if len(start.new.input) > LARGE_CHARACTERS:
            return super().store(start)
        return (self._keyed if start.key else self._plain).submit(start)

    def _read_heads(self, asked: Sequence[tuple[str, str]]) -> list[Head]:
        heads = {pair: self.engine.catalog.head(*pair) for pair in set(asked)}
        return [heads[pair] for pair in asked]
