"""The machine chooses every status and phase. SQL may ask for them, and save what it is given."""

import ast
import importlib
import pkgutil
import re
from pathlib import Path
from typing import get_args

import pytest

from stepwell_engine import operations, store
from stepwell_engine.machine.state import STATUSES, Phase

STATE = f"'({'|'.join([*STATUSES, *get_args(Phase)])})'"
WRITES = re.compile(r"(UPDATE|INSERT INTO|MERGE INTO)\s+stepwell\.instances\b")
ASSIGNS = re.compile(r"(\bSET|,)\s+(status|phase)\s*=|\bSET\s+\([^)]*\b(status|phase)\b")
COMPARES = re.compile(rf"(=|<>)\s*{STATE}|\bIN\s+\([^)]*\)")
SAVES_A_PATCH = re.compile(r"SET \(([\w, ]+)\) = \(SELECT \1 FROM jsonb_populate_record\(i, c\.")


def chooses(sql):
    """Whether it writes instances, and sets a status or phase or has one as a value."""
    sql = SAVES_A_PATCH.sub("", sql)
    return bool(
        WRITES.search(sql) and (ASSIGNS.search(sql) or re.search(STATE, COMPARES.sub("", sql)))
    )


def texts_in(package):
    """Each string in the source, and each constant as it is put together from its fragments."""
    for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        module = importlib.import_module(found.name)
        yield from (value for value in vars(module).values() if isinstance(value, str))
        for node in ast.walk(ast.parse(Path(module.__file__).read_text(encoding="utf-8"))):
            if isinstance(node, ast.JoinedStr):
                yield "".join(part.value for part in node.values if isinstance(part, ast.Constant))
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield node.value


def test_no_statement_chooses_a_status_or_phase():
    texts = {*texts_in(store), *texts_in(operations)}
    assert [text for text in texts if chooses(text)] == []
    assert sum(bool(SAVES_A_PATCH.search(text)) for text in texts) == 1, "there is one writer"


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE stepwell.instances SET status = 'paused' WHERE id = %s",
        "UPDATE stepwell.instances i SET step = step + 1,\n phase = %(phase)s",
        "UPDATE stepwell.instances SET (step, phase) = (1, %s)",
        "INSERT INTO stepwell.instances (id, status) VALUES (%s, 'running')",
        "WITH p AS (SELECT CASE WHEN x THEN 'window' END) INSERT INTO stepwell.instances TABLE p",
    ],
)
def test_a_statement_that_chooses_is_noticed(sql):
    assert chooses(sql)
