"""The servers' own log, on standard error. It never holds an instance's values."""

import json
import logging
import sys
import threading
import traceback
from datetime import UTC, datetime
from typing import Any

import psycopg
from gevent.hub import Hub
from gevent.monkey import get_original

from stepwell_engine.errors import Unavailable
from stepwell_engine.machine.state import Instance
from stepwell_engine.settings import Settings
from stepwell_schema.time import time_text

logger = logging.getLogger("stepwell")

_UNCAUGHT = "an error was not caught"


def configure_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines() if settings.log_format == "json" else _TextLines())
    # Forced, since a package of custom functions may have set up logging as it was imported.
    logging.basicConfig(handlers=[handler], force=True)
    logger.setLevel(settings.log_level.upper())
    # The pool would report every failed attempt to reconnect.
    logging.getLogger("psycopg.pool").setLevel(logging.ERROR)
    # Not in the formatters, so that it also holds for a handler that a library adds.
    logging.setLogRecordFactory(_record)
    Hub.print_exception = _print_exception
    logging.captureWarnings(True)
    sys.excepthook = lambda kind, error, trace: _log_uncaught(error)
    threading.excepthook = lambda raised: _log_uncaught(raised.exc_value)
    _use_native_locks()


def about(instance: Instance | str) -> dict[str, dict[str, str]]:
    """Return the `extra` for a log line about an instance, given the instance or its id."""
    # One level down, since a record has a `process` of its own.
    if isinstance(instance, str):
        return {"about": {"instance": instance}}
    fields = {"instance": instance.id, "process": instance.process, "task": instance.task}
    return {"about": fields | ({"trace_id": instance.trace.id} if instance.trace else {})}


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": _time(record),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **_fields(record),
        }
        if record.exc_text:
            line["traceback"] = record.exc_text
        return json.dumps(line)


class _TextLines(logging.Formatter):
    """Writes one line for each record. A traceback is indented, so no name can forge a line."""

    def format(self, record: logging.LogRecord) -> str:
        words = [_time(record), record.levelname, f"{record.name}:", record.getMessage()]
        for name, value in _fields(record).items():
            words.append(f"{name}={json.dumps(value, ensure_ascii=False)}")
        lines = [" ".join(words), *(record.exc_text.split("\n") if record.exc_text else ())]
        return "\n  ".join(map(_printable, lines))


def _time(record: logging.LogRecord) -> str:
    return time_text(datetime.fromtimestamp(record.created, UTC), milliseconds=True)


def _fields(record: logging.LogRecord) -> dict[str, str]:
    return getattr(record, "about", {})


def _printable(text: str) -> str:
    return "".join(one if one.isprintable() else ascii(one)[1:-1] for one in text)


def _log_uncaught(error: BaseException | None) -> None:
    logger.error(_UNCAUGHT, exc_info=error)


def _use_native_locks() -> None:
    """Give logging native locks. Native threads log too, and can hang on gevent's locks.

    Nothing yields while it holds one of these, so no greenlet is held up for long.
    """
    native_lock = get_original("_thread", "RLock")
    logging._lock = native_lock()  # type: ignore[attr-defined]
    for handler in logging.root.handlers:
        handler.lock = native_lock()
    # Finding a thread's name takes another such lock.
    logging.logThreads = False


def traceback_text(error: BaseException) -> str:
    """Format an error and its causes without their messages, which may quote data."""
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
    """Write a greenlet's error straight to stderr. In the event loop, logging could block."""
    record = logging.LogRecord("gevent", logging.ERROR, "", 0, _UNCAUGHT, None, None)
    record.exc_text = traceback_text(error) if isinstance(error, BaseException) else str(kind)
    sys.stderr.write(logging.root.handlers[0].format(record) + "\n")
