"""Apart from exact numbers, the operators give what datalogic gives, as in dataflow-rs."""

import itertools
import json
import re
from pathlib import Path

import pytest
from datalogic_py import DataLogicError, Engine

from stepwell_engine.rules.limits import Limits
from stepwell_engine.rules.logic import Compiler, LogicError
from stepwell_engine.rules.message import Message
from stepwell_engine.rules.operators import BUILT_IN_OPERATORS
from stepwell_schema.problems import Problems
from tests.rules.builders import var

VALUES = [
    *(None, True, 0, 2, -1, 0.5, "", "a", " é a", "2", "1d", "24h", "2026-03-01T12:00:00Z"),
    *([], [2, None, 0, 2.0], ["b", "a"], {}, {"b": 0, "a": 1}),
]
DATA = {"values": VALUES, "a": {"a": 5}}
READS = [var(f"values.{index}") for index in range(len(VALUES))]
BODIES = [var(""), var("a"), var("current"), {"val": [[1], "index"]}, {"val": [[1], "key"]}]
ARGUMENTS = [
    [],
    *([read] for read in READS),
    *map(list, itertools.product(READS, READS + BODIES)),
    *map(list, itertools.product(READS[::2], (1, -1, False), (var(""), 2, -1))),
]
DATALOGIC = Engine(templating=True, config={"division_by_zero": "throw_error"})
COMPILER = Compiler({}, {}, Limits())


def ours(logic):
    expression = COMPILER.compile(logic, Problems(), secrets_allowed=False)
    try:
        return expression.evaluate(Message(None, DATA, "", Limits()))
    except LogicError:
        return LogicError


def theirs(logic):
    try:
        return DATALOGIC.eval(logic, DATA)
    except DataLogicError:
        return LogicError


def written(value):
    """Unlike `==`, this tells true from 1. A whole number is the same however it is held."""
    return re.sub(r"\.0\b", "", json.dumps(value, sort_keys=True, default=str))


@pytest.mark.parametrize("name", sorted(BUILT_IN_OPERATORS - {"now", "round", "secret"}))
def test_an_operator_agrees_with_datalogic(name):
    for arguments in ARGUMENTS:
        logic = {name: arguments}
        assert written(ours(logic)) == written(theirs(logic)), logic


@pytest.mark.parametrize(
    "logic",
    [
        {"map": [[[1, 2], [3]], {"map": [var(""), [{"val": [[n], "index"]} for n in (0, 1, 3)]]}]},
        {"map": [[[1]], {"map": [var(""), [{"val": [[n]]} for n in range(6)]]}]},
        {"map": [[1], [{"try": [{"map": [[2], {"throw": "x"}]}, {"val": [[2]]}]}, var("")]]},
        {"reduce": [[[1], [2]], {"merge": [var("accumulator"), {"val": ["current", 0]}]}, []]},
        {"reduce": [[[1]], {"map": [var("current"), var("accumulator")]}, 7]},
        {"try": [{"throw": {"code": 7, "a": 1}}, var("code")]},
        {"try": [{"datetime": "soon"}, var("type")]},
        {"switch": [2, [[1, "one"], "stray", [2.0, var("a")]], "other"]},
        {"missing_some": [2, ["a.a", "a.b", "values.3", "values.99"]]},
        {"format_date": ["2026-03-01T12:00:00Z", "dd MMM yyyy HH:mm", "Asia/Tokyo"]},
        {"parse_date": ["01/03/2026", "dd/MM/yyyy"]},
        {"reduce": [var("values.17"), {"cat": [var("accumulator"), var("current")]}, ""]},
        {"slice": ["abcdef", -99, None, -1]},
        {"<": [1, 0, {"throw": "not reached"}]},
    ],
)
def test_scopes_and_longer_calls_agree_with_datalogic(logic):
    assert theirs(logic) is not LogicError
    assert written(ours(logic)) == written(theirs(logic))


def test_the_manual_lists_every_operator_and_no_other():
    page = (Path(__file__).parents[2] / "docs/rules.md").read_text()
    section = page.partition("\n## Operators\n")[2].partition("\n#")[0]
    first_cells = re.findall(r"^\|(.*?)\|", section, re.MULTILINE)
    assert sorted(re.findall("`(.+?)`", "".join(first_cells))) == sorted(BUILT_IN_OPERATORS)
