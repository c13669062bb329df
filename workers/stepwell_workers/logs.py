"""The servers' own log, on standard error. It never holds an instance's values."""

import logging
import sys
import traceback
from typing import Any

import psycopg
from gevent.hub import Hub
from gevent.monkey import get_original

from stepwell_engine.errors import Unavailable
from stepwell_engine.settings import Settings


def configure_logging(settings: Settings) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    logging.getLogger("stepwell").setLevel(settings.log_level.upper())
    # The pool would report every failed attempt to reconnect.
    logging.getLogger("psycopg.pool").setLevel(logging.ERROR)
    # Not a formatter, since gunicorn has handlers of its own and gevent uses none.
    logging.setLogRecordFactory(_record)
    Hub.print_exception = _print_exception
    _use_native_locks()


def _use_native_locks() -> None:
    """Native threads log too, and can wait for ever on the locks that gevent puts in.

    Nothing yields while it holds one of these, so no greenlet is held up for long.
    """
    native_lock = get_original("_thread", "RLock")
    logging._lock = native_lock()  # type: ignore[attr-defined]
    for handler in logging.root.handlers:
        handler.lock = native_lock()
    # Finding a thread's name takes another such lock.
    logging.logThreads = False


def traceback_text(error: BaseException) -> str:
    """Where it and its causes arose and of what kind they are. Their messages may quote data."""
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in chain:
        chain.append(link)
        link = link.__cause__ or (None if link.__suppress_context__ else link.__context__)
    return "\nThat led to:\n".join(
        "Traceback (most recent call last):\n"
        + "".join(traceback.format_tb(one.__traceback__))
        + _kind(one)
        for one in reversed(chain)
    )


def _kind(error: BaseException) -> str:
    name = f"{type(error).__module__}.{type(error).__qualname__}".removeprefix("builtins.")
    facts: list[object] = []
    match error:
        case psycopg.Error(diag=diag):
            facts = [error.sqlstate, diag.table_name, diag.column_name, diag.constraint_name]
        case OSError():
            facts = [error.strerror]
        case Unavailable() | ImportError() | NameError():
            facts = [error]
    detail = ", ".join(str(fact) for fact in facts if fact)
    return f"{name}: {detail}" if detail else name


def _record(*arguments: Any, **options: Any) -> logging.LogRecord:
    record = logging.LogRecord(*arguments, **options)
    if record.exc_info and (error := record.exc_info[1]) is not None:
        record.exc_info, record.exc_text = None, traceback_text(error)
    return record


def _print_exception(hub: Hub, context: object, kind: type, error: object, trace: object) -> None:
    """This runs in the event loop, where logging could block."""
    print(traceback_text(error) if isinstance(error, BaseException) else kind, file=sys.stderr)
