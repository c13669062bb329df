import subprocess
import sys

import psycopg
import pytest

from stepwell_engine.store.database import connect
from stepwell_workers.logs import traceback_text

FAULTY_SERVER = """
import logging, sys, types, gevent
from stepwell_workers.logs import configure_logging

def fail(value):
    try:
        int(value)
    except ValueError as error:
        raise KeyError(value) from error

configure_logging(types.SimpleNamespace(log_level="debug", log_format="text"))
gevent.spawn(fail, sys.argv[1]).join()
try:
    fail(sys.argv[1])
except KeyError:
    logging.getLogger("some.library").exception("it failed")
"""


def test_a_traceback_gives_places_and_kinds_but_no_values():
    command = [sys.executable, "-c", FAULTY_SERVER, "otter-4471"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "otter" not in output
    assert [output.count(word) for word in ("ValueError", "KeyError", "in fail")] == [2, 2, 4]


def test_a_database_error_names_its_constraint_but_not_the_row(database_url):
    value = "otter-4471"
    with connect(database_url) as connection:
        connection.execute("CREATE TABLE t (v text CONSTRAINT is_empty CHECK (v = ''))")
        with pytest.raises(psycopg.Error, match=value) as caught:
            connection.execute("INSERT INTO t VALUES (%s)", [value])
    text = traceback_text(caught.value)
    assert text.endswith("CheckViolation: 23514, t, is_empty")
    assert value not in text
