"""Appending, removing, and writes that cannot be made."""

import pytest

from stepwell.rules import Limits, Ruleset
from tests.rules.builders import codes, put, rule, run, task, trail, var

APPEND, EXTEND, UNSET = {"mode": "append"}, {"mode": "extend"}, {"unset": True}


def mapped(data, *mappings):
    return run(task("t", "map", {"mappings": list(mappings)}), data=data)


@pytest.mark.parametrize(
    ("before", "fields", "after"),
    [
        ({}, {"logic": 1, **APPEND}, {"a": [1]}),
        ({"a": None}, {"logic": 1, **APPEND}, {"a": [1]}),
        ({"a": [0]}, {"logic": [1, 2], **APPEND}, {"a": [0, [1, 2]]}),
        ({"a": [0]}, {"logic": None, **APPEND}, {"a": [0]}),
        ({"a": [0]}, {"logic": [1, None, [2]], **EXTEND}, {"a": [0, 1, None, [2]]}),
        ({"a": [0]}, {"logic": var("data.a"), **EXTEND}, {"a": [0, 0]}),
        ({}, {"logic": [], **EXTEND}, {"a": []}),
        ({"a": [0]}, {"logic": 1, "mode": "set", "unset": False}, {"a": 1}),
        ({"a": 1, "b": 2}, UNSET, {"b": 2}),
        ({"a": None}, UNSET, {}),
        ({}, UNSET, {}),
        ({"a": [1, 2, 3]}, {"path": "data.a.1", **UNSET}, {"a": [1, 3]}),
        ({"a": "text"}, {"path": "data.a.b", **UNSET}, {"a": "text"}),
        ({"k": "k"}, {"path": {"cat": ["data.", var("data.k")]}, **UNSET}, {}),
        ({"a": 1}, {"logic": var("data.none"), "on_null": "unset"}, {}),
        ({"a": 1}, {"logic": False, "on_null": "unset"}, {"a": False}),
        ({"a": 1}, {"logic": None, "on_null": "skip"}, {"a": 1}),
    ],
)
def test_a_mapping_appends_extends_or_removes(before, fields, after):
    result = mapped(before, {"path": "data.a", **fields})
    assert (result.data, result.errors) == (after, [])


def test_the_audit_trail_lists_each_added_item_and_each_removal():
    result = mapped(
        {"old": 7},
        {"path": "data.log", "logic": "a", **APPEND},
        {"path": "data.log", "logic": ["b"], **EXTEND},
        {"path": "data.old", **UNSET},
        {"path": "data.old", **UNSET},
    )
    assert result.audit_trail[0]["changes"] == [
        {"path": "data.log", "old_value": None, "new_value": ["a"]},
        {"path": "data.log.1", "old_value": None, "new_value": "b"},
        {"path": "data.old", "old_value": 7, "new_value": None, "removed": True},
    ]


@pytest.mark.parametrize(
    ("value", "fields", "told"),
    [
        ("text", {"path": "data.a.b.c"}, '"data.a" is not an object, so "b" cannot be written'),
        (0, {"path": "data.a.0"}, '"data.a" is not an object'),
        ([1], {"path": "data.a.b"}, '"data.a" is a list, which has no key "b"'),
        ([1], {"path": "data.a.#0"}, 'has no key "0"'),
        ("text", APPEND, '"data.a" is not a list'),
        ({}, APPEND, '"data.a" is not a list'),
        ([1], EXTEND, '"extend" needs a list'),
        ("data", {"path": var("data.a"), **APPEND}, '"data" cannot be appended to'),
        ("data", {"path": var("data.a"), "logic": None, **UNSET}, '"data" cannot be removed'),
    ],
)
def test_a_write_that_cannot_be_made_fails_its_mapping_and_is_not_listed(value, fields, told):
    result = mapped(
        {"a": value}, {"path": "data.a", "logic": 9, **fields}, {"path": "data.z", "logic": 1}
    )
    assert (result.outcome, result.data) == ("error", {"a": value, "z": 1})
    assert told in result.errors[0]["message"]
    assert [change["path"] for change in result.audit_trail[0]["changes"]] == ["data.z"]


@pytest.mark.parametrize("function", ["parse_json", "custom"])
def test_any_function_fails_on_such_a_write(function):
    writer = task("t", function, {"source": "payload", "target": "a.b"})
    ruleset = Ruleset(rule(writer), functions={"custom": lambda ctx, _: ctx.set("data.a.b", 1)})
    result = ruleset.run(payload=1, data={"a": "text"})
    assert (codes(result.causes), trail(result)) == (["PATH_ERROR"], [("t", 500)])


def test_a_loop_fails_when_its_counter_cannot_be_written():
    looping = rule(put("t", {"temp_data.at": "text"}), loop={"max": 3, "counter": "at.i"})
    result = Ruleset(looping).run()
    assert (codes(result.causes), trail(result)) == (["PATH_ERROR"], [("t", 200)])


def test_appending_counts_only_what_is_added_against_the_limit():
    append = task("t", "map", {"mappings": [{"path": "data.a", "logic": "x" * 50, **APPEND}]})

    def outcome(sweeps):
        looping = rule(append, loop={"max": sweeps})
        return Ruleset(looping, limits=Limits(written_bytes=50_000)).run().outcome

    assert (outcome(300), outcome(600)) == ("ok", "error")
