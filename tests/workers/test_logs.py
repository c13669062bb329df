import json
import re
import subprocess
import sys

import psycopg
import pytest

from stepwell_engine.store.database import connect
from stepwell_workers.shared.logs import traceback_text

FAULTY_SERVER = """
import logging, sys, types, gevent
from stepwell_workers.shared.logs import configure_logging

def fail(value):
    try:
        int(value)
    except ValueError as error:
        raise KeyError(value) from error

configure_logging(types.SimpleNamespace(log_level="debug", log_format=sys.argv[2]))
gevent.spawn(fail, sys.argv[1]).join()
try:
    fail(sys.argv[1])
except KeyError:
    logging.getLogger("some.library").exception("it failed")
"""

NOISY_SERVER = """
import logging, sys, threading, types, warnings
from stepwell_workers.shared.logs import about, configure_logging

name = sys.argv[1]
configure_logging(types.SimpleNamespace(log_level="info", log_format=sys.argv[2]))
instance = types.SimpleNamespace(id="i-1", process=name, task=name, trace=None)
logging.getLogger("stepwell.worker").info("of %s", name, extra=about(instance))
warnings.warn("careful")
threading.Thread(target=int, args=["otter"]).start()
int("".join(["ot", "ter"]))
"""
HOSTILE_NAME = "é\n2031 ERROR forged\r\x1b[2J\x9b\u2028\u202e"


def log_of(script, *arguments):
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.run(command, capture_output=True, text=True).stderr


def test_json_is_one_object_a_line_even_for_warnings_and_uncaught_errors():
    output = log_of(NOISY_SERVER, HOSTILE_NAME, "json")
    first, warning, *uncaught = map(json.loads, output.splitlines())
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", first.pop("time"))
    assert first == {
        "level": "info",
        "logger": "stepwell.worker",
        "message": f"of {HOSTILE_NAME}",
        "instance": "i-1",
        "process": HOSTILE_NAME,
        "task": HOSTILE_NAME,
    }
    assert "careful" in warning["message"]
    assert [line["traceback"].split()[-1] for line in uncaught] == ["ValueError"] * 2
    assert "otter" not in output


def test_control_characters_in_a_name_stay_text():
    line = log_of(NOISY_SERVER, HOSTILE_NAME, "text").split("\n")[0]
    assert line.isprintable()
    assert r"INFO stepwell.worker: of é\n2031 ERROR forged\r\x1b[2J\x9b\u2028\u202e " in line
    assert ' instance="i-1" process="é' in line


@pytest.mark.parametrize("log_format", ["text", "json"])
def test_a_traceback_gives_places_and_kinds_but_no_values(log_format):
    output = log_of(FAULTY_SERVER, "otter-4471", log_format)
    assert len([line for line in output.splitlines() if not line.startswith(" ")]) == 2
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
