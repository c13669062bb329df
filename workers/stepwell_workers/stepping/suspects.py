"""Steps that were cut short twice in a row, any of which may be what kills its workers."""

from collections.abc import Callable

import gevent
from gevent.pool import Group

from stepwell_engine.machine.advance import MAX_LAPSES

LAPSES_TO_RUN_ALONE = 2

_FIRST_TURN_S = 0.25


class Suspects:
    """They run in turn and unclaimed until then, so that only the culprit goes on lapsing.

    A turn ends with its step, or after a time that grows fourfold with each further lapse.
    Otherwise a thousand slow calls that merely shared two crashes would take hours.
    """

    def __init__(self, run: Callable[[str, int], None]) -> None:
        self._run = run
        self._waiting: dict[tuple[str, int], int] = {}
        self._greenlets = Group()

    def add(self, instance_id: str, step: int, *, lapses: int) -> None:
        if not self._waiting:
            self._greenlets.spawn(self._give_turns)
        self._waiting.setdefault((instance_id, step), lapses)

    def join(self) -> None:
        self._greenlets.join()

    def _give_turns(self) -> None:
        while self._waiting:
            message, lapses = next(iter(self._waiting.items()))
            turn_s = _FIRST_TURN_S * 4 ** (min(lapses, MAX_LAPSES) - LAPSES_TO_RUN_ALONE)
            gevent.wait([self._greenlets.spawn(self._run, *message)], timeout=turn_s)
            del self._waiting[message]
