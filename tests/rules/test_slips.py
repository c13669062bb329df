"""Likely slips are refused at registration, and a stored ruleset that has them still runs."""

import pytest

from stepwell.rules import InvalidRuleset, Ruleset
from stepwell_engine.rules import StoredRuleset
from stepwell_schema.problems import path_text
from tests.rules.builders import check, put, rule, task, var

X = var("data.x")
SLIP = {"plusTime": [X, 1]}
OK = put("t", {})


def refusal(rules):
    """The place and text of the one problem, which does not keep a stored ruleset from running."""
    with pytest.raises(InvalidRuleset) as refused:
        Ruleset(rules)
    StoredRuleset(rules).run(data={"x": 1}, bucket=0)
    (problem,) = refused.value.problems
    return path_text(problem.path), problem.message


def writing(logic):
    return rule(put("t", {"data.out": logic}))


def mapping(**fields):
    return rule(task("t", "map", {"mappings": [{"path": "data.a", "logic": 1, **fields}]}))


@pytest.mark.parametrize(
    "guarded",
    [
        lambda logic: rule(OK, condition=logic),
        lambda logic: rule(OK | {"condition": logic}),
        lambda logic: rule({"id": "g", "condition": logic, "tasks": [OK]}),
        lambda logic: rule(task("t", "filter", {"condition": logic})),
        lambda logic: rule(check("t", logic)),
    ],
)
@pytest.mark.parametrize(
    ("logic", "told"),
    [
        ({"=<": [X, 1]}, '"=<" is an unknown operator; did you mean "<="?'),
        ({"isAdult": True}, '"isAdult" is an unknown operator'),
        ({"and": [True, {"$gt": [X, 1]}]}, '"$gt" is an unknown operator'),
        ({"!": {"$in": [X, [1]]}}, '"$in" is an unknown operator'),
        ({"if": [X, SLIP, False]}, '"plusTime" is an unknown operator'),
        ({"!": {"<": [X, 1], "note": "small"}}, '"<" is not called'),
        ({"!": {"in": [X, [1]], "note": "listed"}}, '"in" is not called'),
    ],
)
def test_an_unknown_operator_is_no_condition(guarded, logic, told):
    assert refusal(guarded(logic))[1].startswith(told)


@pytest.mark.parametrize(
    ("logic", "place"),
    [
        ({"==": [X, SLIP]}, '["=="][1]'),
        ({"total": {"+": [1, {"days": 3}]}}, '.total["+"][1]'),
        ({"in": [SLIP, [1]]}, ".in[0]"),
        ({"in": [X, [1, SLIP]]}, ".in[1][1]"),
        ({"var": {"concat": ["data.", X]}}, ".var"),
        ({"val": ["data", SLIP]}, ".val[1]"),
        ({"or": [X, SLIP]}, ".or[1]"),
        ({"if": [SLIP, 1, 2]}, ".if[0]"),
        ({"if": [X, 1, SLIP, 2]}, ".if[2]"),
        ({"<": [{"??": [X, SLIP]}, 1]}, '["<"][0]["??"][1]'),
        ({"<": [{"switch": [X, [[1, SLIP]], 0]}, 1]}, '["<"][0].switch[1][0][1]'),
        ({"filter": [X, SLIP]}, ".filter[1]"),
        ({"floor": SLIP}, ".floor"),
        ({"cat": ["on ", SLIP]}, ".cat[1]"),
    ],
)
def test_an_unknown_operator_is_no_operand(logic, place):
    where, message = refusal(writing(logic))
    assert where == f"rules[0].tasks[0].function.input.mappings[0].logic{place}"
    assert "is an unknown operator" in message


@pytest.mark.parametrize(
    ("logic", "meant"),
    [
        ({"vra": "data.who"}, "var"),
        ({"Var": ["metadata.who", "nobody"]}, "var"),
        ({"who": [{"varr": "temp_data.who"}]}, "var"),
        ({"uper": X}, "upper"),
        ({"startsWith": [X, "a"]}, "starts_with"),
        ({"iff": [X, 1, 2]}, "if"),
        ({"=>": [X, 1]}, ">="),
        ({"map": [X, {"lenght": var("name")}]}, "length"),
        ({"map": [X, {"vra": "price"}]}, "var"),
        ({"map": [X, {"sku": 1, "prices": [{"Var": "price"}]}]}, "var"),
        ({"sort": [X, True, {"avr": "price"}]}, "var"),
    ],
)
def test_a_near_miss_of_an_operator_is_not_written_as_data(logic, meant):
    assert f'did you mean "{meant}"?' in refusal(writing(logic))[1]


@pytest.mark.parametrize(
    ("key", "value"),
    [
        *[("type", value) for value in ("card", 1, None, ["a", "b"], {"name": "card"})],
        *[("type", value) for value in ({"cat": ["card_", X]}, {"if": [X, "card", "cash"]})],
        *[("length", 30), ("max", 10), ("sort", "asc"), ("keys", ["a"]), ("values", [1, 2])],
        *[("filter", {"status": "open"}), ("match", X), ("all", True), ("floor", 3)],
        *[("timestamp", "2031-05-04T12:00:00Z"), ("timestamp", {"now": []}), ("upper", 10)],
    ],
)
def test_a_call_that_is_likelier_a_key_of_data_is_ambiguous(key, value):
    message = refusal(writing({"payment": {key: value}}))[1]
    assert "ambiguous" in message
    assert message.endswith(f'write "${key}"')
    assert list(Ruleset(writing({f"${key}": value})).run().data["out"]) == [key]


def test_a_fallback_is_as_ambiguous_as_any_other_data():
    assert refusal(writing({"or": [X, {"type": "card"}]}))[1].endswith('write "$type"')


@pytest.mark.parametrize(
    ("logic", "value"),
    [
        ({"car": "red"}, {"car": "red"}),
        ({"vra": "database"}, {"vra": "database"}),
        *[({key: X}, {key: 2}) for key in ("id", "vat", "value", "key", "n", "total")],
        ({"type": "card", "max": 3}, {"type": "card", "max": 3}),
        ({"type": X}, "number"),
        ({"type": {"if": [X, X, "none"]}}, "number"),
        ({"var": ["data.none", {"tier": X}]}, {"tier": 2}),
        ({"in": [X, [{"tier": "gold"}, X]]}, True),
        ({"map": [[1], {"car": "red"}]}, [{"car": "red"}]),
        ({"max": [1, X]}, 2),
        ({"ceil": 2.5}, 3),
        ({"datetime": "2031-05-04T12:00:00"}, "2031-05-04T12:00:00"),
        ({"if": [X, {"tier": "gold"}, {"tier": X}]}, {"tier": "gold"}),
        ({"or": [var("data.none"), {"name": "guest"}]}, {"name": "guest"}),
        ({"map": [[1], {"line": var("")}]}, [{"line": 1}]),
        ({"merge": [[], {"sku": X}]}, [{"sku": 2}]),
        ({"reduce": [[1], {"sum": var("current")}, {"sum": 0}]}, {"sum": 1}),
    ],
)
def test_plain_data_and_real_calls_are_accepted(logic, value):
    assert Ruleset(writing(logic)).run(data={"x": 2}).data["out"] == value


@pytest.mark.parametrize(
    ("written", "key"),
    [("$value", "$value"), ("$text", "$text"), ("$", "$"), ("$cat", "cat"), ("$$cat", "$cat")],
)
@pytest.mark.parametrize("others", [{}, {"value": 2}])
def test_a_dollar_escapes_only_an_operator_or_another_dollar(written, key, others):
    assert Ruleset(writing({written: 1, **others})).run().data["out"] == {key: 1, **others}


@pytest.mark.parametrize("logic", [{"$$a": 1, "$a": 2}, {"round": "final"}, {"round": {"n": 1}}])
def test_data_that_has_become_unclear_is_refused_but_loads_if_stored(logic):
    assert refusal(writing(logic))[0].startswith("rules[0].tasks[0].function.input.mappings[0]")


def test_a_custom_operator_is_known():
    ruleset = Ruleset(rule(OK, condition=SLIP), operators={"plusTime": lambda *_: True})
    assert len(ruleset.run().audit_trail) == 1


@pytest.mark.parametrize(
    ("rules", "place", "meant"),
    [
        (rule(OK, conditon=False), "conditon", "condition"),
        (rule(OK, when=False), "when", "condition"),
        (rule(OK | {"if": False}), "tasks[0].if", "condition"),
        (rule({"id": "g", "tasks": [OK], "onlyIf": False}), "tasks[0].onlyIf", "condition"),
        (rule(OK, continueOnError=True), "continueOnError", "continue_on_error"),
        (rule(OK, Status="paused"), "Status", "status"),
        (rule(OK, forEach=[]), "forEach", "for_each"),
        (rule(OK, loop={"max": 2, "countr": "i"}), "loop.countr", "counter"),
        (rule(OK | {"halt-on": "failure"}), "tasks[0].halt-on", "halt_on"),
        (rule({"id": "g", "tasks": [OK], "termnial": True}), "tasks[0].termnial", "terminal"),
        (mapping(mdoe="append"), "mappings[0].mdoe", "mode"),
        (mapping(onNull="unset"), "mappings[0].onNull", "on_null"),
        (rule(task("t", "filter", {"condition": X, "onreject": "skip"})), "onreject", "on_reject"),
        (mapping(path="tempdata.a"), "mappings[0].path", "temp_data"),
        (mapping(mode="apend"), "mappings[0].mode", "append"),
    ],
)
def test_a_near_miss_of_a_key_is_refused(rules, place, meant):
    where, message = refusal(rules)
    assert where.endswith(f".{place}")
    assert f'did you mean "{meant}"?' in message


def test_other_keys_are_kept_and_ignored():
    step = OK | {"tags": ["a"], "created_at": "today", "note": "n"}
    logged = task("log", "log", {"message": "m", "fields": {"item": 1, "items": 2}})
    assert Ruleset(rule(step, logged, owner="billing", deleted_at=None)).run().outcome == "ok"


@pytest.mark.parametrize(
    ("fields", "place"),
    [
        ({"unset": True}, "logic"),
        ({"path": "data", "mode": "append"}, "path"),
        ({"path": "metadata", "on_null": "unset"}, "path"),
    ],
)
def test_a_mapping_that_contradicts_itself_is_refused(fields, place):
    with pytest.raises(InvalidRuleset, match=rf"mappings\[0\]\.{place}: "):
        Ruleset(mapping(**fields))


def test_a_stored_ruleset_with_slips_does_what_it_says():
    mappings = [
        {"path": "data.who", "logic": {"vra": "data.who"}, "mode": {"by": "hand"}},
        {"path": "data.kind", "logic": {"type": "card"}},
    ]
    stored = StoredRuleset(
        rule(task("t", "map", {"mappings": mappings}), conditon=False, when=False)
    )
    assert stored.run().data == {"who": {"vra": "data.who"}, "kind": "string"}
