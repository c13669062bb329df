"""Native threads, for work that would hold up every greenlet. Only its caller waits for it."""

from collections.abc import Callable
from functools import cache, partial
from typing import NoReturn, TypeVar

import gevent
from gevent.threadpool import ThreadPool

T = TypeVar("T")

MAX_RULE_RUNS_AT_ONCE = 8


def in_native_thread(work: Callable[[], T], /) -> T:
    """For compiling and checking."""
    return _in_pool(gevent.get_hub().threadpool, work)


def in_rules_thread(work: Callable[[], T], /) -> T:
    """For runs of rulesets, which may be long or block, and so wait only for each other."""
    return _in_pool(_rules_pool(), work)


@cache
def _rules_pool() -> ThreadPool:
    """Made at first use, which is after any fork."""
    return ThreadPool(MAX_RULE_RUNS_AT_ONCE)


def _in_pool(pool: ThreadPool, work: Callable[[], T]) -> T:
    def attempt() -> Callable[[], T]:
        # The pool would print whatever is raised in it, refusals included.
        try:
            result = work()
        except Exception as error:
            return partial(_raise, error)
        return lambda: result

    outcome: Callable[[], T] = pool.apply(attempt)
    return outcome()


def _raise(error: Exception) -> NoReturn:
    raise error
