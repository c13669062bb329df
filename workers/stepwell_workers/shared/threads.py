"""Native threads, for work that would hold up every greenlet. Only its caller waits for it."""

from collections.abc import Callable
from functools import cache
from typing import TypeVar

import gevent
from gevent.threadpool import ThreadPool
from gevent.util import wrap_errors

T = TypeVar("T")

MAX_RULE_RUNS_AT_ONCE = 8


def in_native_thread(work: Callable[[], T], /) -> T:
    """Run `work` in gevent's thread pool, which is for compiling and checking."""
    return _in_pool(gevent.get_hub().threadpool, work)


def in_rules_thread(work: Callable[[], T], /) -> T:
    """Run `work` in the pool for rulesets. They may be slow, so nothing else shares it."""
    return _in_pool(_rules_pool(), work)


@cache
def _rules_pool() -> ThreadPool:
    """Return the pool. It is made at first use, which is after any fork."""
    return ThreadPool(MAX_RULE_RUNS_AT_ONCE)


def _in_pool(pool: ThreadPool, work: Callable[[], T]) -> T:
    # Errors come back as results. The pool would print whatever is raised in it, refusals included.
    outcome: T | Exception = pool.apply(wrap_errors(Exception, work))
    if isinstance(outcome, Exception):
        raise outcome
    return outcome
