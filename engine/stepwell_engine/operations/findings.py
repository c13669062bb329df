"""Explores stored definitions in the background, and keeps what was found."""

import logging
import threading
from contextlib import suppress

from cachetools import LRUCache

from stepwell_engine.catalog import Registered
from stepwell_engine.engine import Engine
from stepwell_engine.exploring.findings import Budget
from stepwell_engine.exploring.findings import Exploration as Exploration
from stepwell_engine.exploring.search import explore
from stepwell_engine.offline.library import Library
from stepwell_engine.principal import Principal
from stepwell_schema.definition import Definition, child_refs

BUDGET = Budget(states=2000, seconds=3)
MAX_PROCESSES = 50
"""In one search. Children beyond them may end in any way, as missing ones do."""
MAX_KEPT = 100

logger = logging.getLogger("stepwell.api")

# A compiled definition stands for its version, and is a new object after a restore.
_found: LRUCache[tuple[Definition, ...], Exploration] = LRUCache(MAX_KEPT)
_searching = threading.Lock()


def findings_of(engine: Engine, process: Registered, caller: Principal) -> Exploration | None:
    """Return what a search of this version found, or None if the caller is to ask again.

    It never waits. One search runs at a time, and another is started by a later call.
    """
    family = _family(engine, process, caller)
    with suppress(KeyError):
        return _found[family]
    if _searching.acquire(blocking=False):
        threading.Thread(target=_search, args=(engine, family), daemon=True).start()
    return None


def _family(engine: Engine, process: Registered, caller: Principal) -> tuple[Definition, ...]:
    """Return the process and the children that it would start, if the caller may read them."""
    found, names = [process], {process.name}
    for parent in found:
        for _, ref in child_refs(parent.definition):
            if ref.name not in names and caller.reaches(ref.name) and len(names) < MAX_PROCESSES:
                names.add(ref.name)
                found += filter(None, [engine.catalog.child(parent, ref)])
    return tuple(one.definition for one in found)


def _search(engine: Engine, family: tuple[Definition, ...]) -> None:
    library = Library({one.name: one for one in family}, {})
    try:
        _found[family] = engine.offload(lambda: explore(library, family[0].name, budget=BUDGET))
    except Exception:
        # A stored definition need not pass today's checks. Its page must not search for ever.
        logger.exception("the search of a definition failed")
        limits = ["the search failed; see the server's log"]
        _found[family] = Exploration(findings=[], states=0, limits=limits, untaken=[], stand_ins=[])
    finally:
        _searching.release()
