import copy
import logging
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from datalogic_py import Engine

from stepwell.rules import InvalidMessage, Ruleset
from tests.rules.builders import codes, nested, put, rule, run, task, trail, var


@pytest.mark.parametrize(
    ("before", "path", "after"),
    [
        ([1, 2], "1", [1, 9]),
        ([1], "3", [1, None, None, 9]),
        ({}, "3", {"3": 9}),
        ({}, "b.#3", {"b": {"3": 9}}),
        ({}, "##b", {"#b": 9}),
        ({}, "b.1.c", {"b": [None, {"c": 9}]}),
        ({}, "b.٣", {"b": {"٣": 9}}),
        ({}, "b", {"b": 9}),
        ([None], "0.0", [[9]]),
        ({"b": None}, "b.c", {"b": {"c": 9}}),
        (None, "1.c", [None, {"c": 9}]),
    ],
)
def test_a_write_follows_the_path_rules_and_is_always_recorded(before, path, after):
    result = run(put("t", {f"data.a.{path}": 9}), data={"a": before})
    assert result.data == {"a": after}
    assert [change["path"] for change in result.audit_trail[0]["changes"]] == [f"data.a.{path}"]


def test_an_object_merges_into_a_root_and_anything_else_replaces_it():
    before = {"a": {"x": 1}, "b": 2}
    result = run(put("t", {"data": {"a": {"y": 1}}, "metadata": 5}), data=before)
    assert (result.data, result.metadata) == ({"a": {"y": 1}, "b": 2}, 5)
    assert result.audit_trail[0]["changes"][0]["old_value"] == before


def test_another_root_can_be_read_but_is_not_returned():
    result = run(put("t", {"aside.n": 4, "data.n": var("aside.n"), "data.none": None}))
    assert result.data == {"n": 4}
    assert "aside" not in result.as_dict()


def test_nothing_in_a_result_is_shared_with_anything_else():
    message = {"payload": {"p": [1]}, "data": {"a": {"n": [1]}}, "metadata": {"m": {}}}
    original = copy.deepcopy(message)
    tasks = [task(name, "parse_json", {"source": "payload", "target": name}) for name in "xy"]
    writes = {"data.b": [var("data.a")] * 2, "data": {"k": [1]}, "data.b.0.n.0": 2, "data.a": 3}
    ruleset = Ruleset(rule(*tasks, put("t", {**writes, "metadata.m.z": [0]})))
    results = [ruleset.run(**message).as_dict() for _ in range(2)]

    def containers(value):
        if isinstance(value, (dict, list)):
            yield id(value)
            for member in value.values() if isinstance(value, dict) else value:
                yield from containers(member)

    everything = [results, message]
    assert len(list(containers(everything))) == len(set(containers(everything)))
    assert message == original
    assert results[0]["data"]["b"] == [{"n": [2]}, {"n": [1]}]
    assert results[0]["audit_trail"][2]["changes"][0]["new_value"] == [{"n": [1]}] * 2


def test_threads_share_a_ruleset():
    add = put("t", {"data.sum": {"+": [var("data.sum"), var("data.n")]}})
    ruleset = Ruleset(rule(add, loop={"max": 50}))
    with ThreadPoolExecutor(8) as pool:
        sums = pool.map(lambda n: ruleset.run(data={"n": n, "sum": 0}).data["sum"], range(100))
    assert list(sums) == [50 * n for n in range(100)]


ROWS, ACC, OUTER = var("data.rows"), var("accumulator"), {"val": [[2], "data", "rates"]}


@pytest.mark.parametrize(
    "logic",
    [
        var("data.rows.1.k"),
        var("data.key.deeper"),
        var('data.it\'s "{odd}"\n'),
        {"var": ["data.absent.x", var("data.key")]},
        [var("data.rates.a"), var("data.rates"), var("data.rates"), var("data.no"), var("data.no")],
        {"val": ["data", "rates", var("data.key")]},
        {"var": {"cat": ["data.rates.", var("data.key")]}},
        {"var": {"cat": ["data.rat", {"substr": [var("data.tail"), 0]}]}},
        {"val": [var("data.root"), "key"]},
        {"missing": {"merge": ["data.no", var("data.path")]}},
        {"exists": ["data", "rates", var("data.key")]},
        {"map": [ROWS, [OUTER, {"val": [[2], "data", "rates", var("k")]}, var(""), var("")]]},
        {"map": [ROWS, {"k": var("k"), "i": {"val": [[1], "index"]}, "pad": "x" * 300}]},
        {"map": [ROWS, {"filter": [{"val": [[2], "data", "rows"]}, var("n")]}]},
        {"reduce": [ROWS, {"if": [var("current.n"), [ACC, ACC], ACC]}, False]},
        {"sort": [ROWS, False, var("k")]},
        [ROWS, {"switch": [var("data.key"), [["a", ROWS], ["b", 1]], ROWS]}],
        {"try": [{"throw": var("data.key")}, [var("type"), var("type")]]},
    ],
)
def test_logic_gives_what_it_would_unaltered_on_the_whole_context(logic):
    data = {"rows": [{"k": "a", "n": 0}, {"k": "b", "n": 2.5}], "rates": {"a": 1, "b": 2}}
    data |= {"key": "a", "tail": "es", "root": "data", "path": "data.key", 'it\'s "{odd}"\n': 7}
    expected = Engine(templating=True).eval([logic], {"data": data})
    assert run(put("t", {"temp_data.x": [logic]}), data=data).temp_data["x"] == expected


@pytest.mark.parametrize(
    ("given", "taken"),
    [
        (Decimal("19.99"), 19.99),
        (Decimal("2.0"), 2.0),
        (Decimal("1E+3"), 1000.0),
        (Decimal("7"), 7),
        (-(2**63), -(2**63)),
        (2**63, 2**63),
        (Decimal("0.12345678901234567890123"), Decimal("0.12345678901234567890123")),
        (Decimal("1E-400"), Decimal("1E-400")),
    ],
)
def test_a_number_is_a_decimal_only_if_no_integer_or_float_stands_for_it(given, taken):
    result = run(put("t", {"data.b": given}), data={"a": given})
    assert repr(result.data) == repr({"a": taken, "b": taken})


@pytest.mark.parametrize(
    ("message", "place"),
    [
        ({"data": ["hush"]}, "data"),
        ({"metadata": "hush"}, "metadata"),
        ({"channel": 1}, "channel"),
        ({"bucket": 100}, "bucket"),
        ({"bucket": True}, "bucket"),
        ({"trace": "hush"}, "trace"),
        ({"payload": [Decimal("1e400")]}, "payload[0]"),
        ({"payload": 10**400}, "payload"),
        ({"data": {"a": float("nan")}}, "data.a"),
        ({"data": {"a": "hush\ud800"}}, "data.a"),
        ({"data": {"a": {"hush\ud800": 1}}}, "data.a"),
        ({"data": {"a": {1: "hush"}}}, "data.a"),
        ({"data": {"a": {"hush"}}}, "data.a"),
        ({"payload": nested(129)}, "payload[0][0][0]"),
    ],
)
def test_bad_input_is_refused_by_its_place_and_not_its_value(message, place):
    with pytest.raises(InvalidMessage) as refusal:
        run(put("t", {}), **message)
    assert str(refusal.value).startswith(f"{place}: ")
    assert "hush" not in str(refusal.value)


@pytest.mark.parametrize(
    ("function", "config", "written"),
    [
        ("parse_json", {"source": "payload.json"}, [1, 2**64 + 1]),
        ("parse_json", {"source": "payload.xml"}, '<o n="1"/>'),
        ("parse_json", {"source": "data.absent"}, None),
        ("parse_xml", {"source": {"cat": ["payload.", var("data.kind")]}}, {"@n": "1"}),
        ("publish_json", {"source": "data.a"}, '{"b":"é","c":2.0}'),
        ("publish_json", {"source": "a", "pretty": True}, '{\n  "b": "é",\n  "c": 2.0\n}'),
        ("publish_json", {"source": "a.b"}, '"one key"'),
        ("publish_xml", {"source": "a.c", "root_element": var("data.kind")}, "<xml>2.0</xml>"),
    ],
)
def test_parse_and_publish_write_one_value(function, config, written):
    payload = {"json": f"[1, {2**64 + 1}]", "xml": '<o n="1"/>'}
    data = {"a": {"c": 2.0, "b": "é"}, "a.b": "one key", "kind": "xml"}
    result = run(task("t", function, {**config, "target": "out"}), payload=payload, data=data)
    assert result.data["out"] == written
    assert len(result.audit_trail[0]["changes"]) == 1


@pytest.mark.parametrize(
    ("function", "source", "code"),
    [
        ("parse_xml", "data", "VALIDATION_ERROR"),
        ("parse_xml", "payload", "VALIDATION_ERROR"),
        ("publish_json", "absent", "VALIDATION_ERROR"),
        ("parse_json", {"throw": "x"}, "LOGIC_ERROR"),
    ],
)
def test_parse_and_publish_fail_on_what_they_cannot_use(function, source, code):
    result = run(task("t", function, {"source": source, "target": "out"}), payload="<a>")
    assert codes(result.causes) == [code]


def test_a_failed_mapping_is_named_and_the_rest_still_write():
    result = run(put("t", {"data.a": 1, "data.b": {"throw": "x"}, "data.c": 3}))
    assert (result.data, trail(result)) == ({"a": 1, "c": 3}, [("t", 500)])
    assert "mappings[1]" in result.causes[0]["message"]


def test_validation_checks_every_rule():
    checks = [{"logic": logic, "message": {"throw": "x"}} for logic in (1, {"throw": "y"}, True)]
    result = run(task("t", "validate", {"rules": checks}))
    assert codes(result.errors) == ["VALIDATION_ERROR", "EVALUATION_ERROR"]
    assert result.errors[0]["message"] == "Validation failed"


def test_log_writes_one_line_whatever_the_data_holds(caplog):
    config = {"message": var("data.text"), "level": "warn", "fields": {"n": 1, "x": {"throw": 1}}}
    assert trail(run(task("t", "log", config), data={"text": "a\nb %s"})) == [("t", 200)]
    (record,) = caplog.records
    assert (record.name, record.levelno) == ("stepwell.rules", logging.WARNING)
    assert record.getMessage() == r'a\nb %s {"n":"1","x":"(failed to evaluate)"}'


def test_importing_the_library_loads_no_server_code():
    script = "import sys, stepwell.rules; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "datalogic_py" in loaded
    assert not {"flask", "celery", "kombu", "psycopg", "redis", "gevent"} & set(loaded)


@pytest.mark.parametrize("whole", [{"val": ""}, {"val": None}, {"var": ""}])
def test_a_read_of_everything_beside_a_computed_read_sees_everything(whole):
    logic = [{"val": [[1], "data", "a"]}, whole]
    result = run(put("t", {"temp_data.both": logic}), data={"a": 1, "b": 2})
    assert result.temp_data["both"][1]["data"] == {"a": 1, "b": 2}
