import pytest

from stepwell_engine.machine import marks
from stepwell_schema.types import holds_secret
from tests.support.checker import (
    BOOLEAN,
    INTEGER,
    STRING,
    accepted,
    array,
    branch,
    dictionary,
    either,
    exporting,
    obj,
    process,
    read,
    secret,
    task,
)

HIDDEN = "***"
SCHEMA = obj(
    {"absent": secret(STRING)},
    name=STRING,
    key=secret(STRING),
    pin=secret(INTEGER),
    flag=secret(BOOLEAN),
    blob=secret({}),
    vault=secret(obj(a=STRING, xs=array(INTEGER))),
    user=obj(name=STRING, token=secret(STRING)),
    cards=array(obj(brand=STRING, pan=secret(STRING))),
    codes=array(secret(INTEGER)),
    prices=dictionary(INTEGER),
    tokens=dictionary(secret(STRING)),
    mixed=either(INTEGER, secret(STRING)),
)
VALUE = {
    "name": "n",
    "key": "k",
    "pin": 7,
    "flag": True,
    "blob": {"a": 1},
    "vault": {"a": "v", "xs": [1]},
    "user": {"name": "u", "token": "t"},
    "cards": [{"brand": "b", "pan": "p"}],
    "codes": [1, 2],
    "prices": {"k": 5},
    "tokens": {"a": "t"},
    "mixed": 3,
}
USER = {"name": "u", "token": HIDDEN}


def mask(type_, value):
    return marks.mask(marks.of_type(type_, value), value)


def shown(template):
    document = exporting(template, input_schema=SCHEMA)
    value = read(document).tasks["a"].output.evaluate({"input": VALUE})
    return mask(accepted(document).outputs["a"], value)


@pytest.mark.parametrize(
    "expression",
    [
        *["input.key", "input.vault", "input.vault.a", "input.vault.xs[0]", "input.blob"],
        *["input.pin + 1", "-input.pin", "!input.flag", "input.key == 'k'", "len(input.key)"],
        *["input.flag ? 1 : 2", "input.pin > 1 ? {a: 1} : []", "true ? 1 : input.pin"],
        *["input.prices[input.key]", "input.absent ?? 'none'", "input.name ?? input.key"],
        *["map(input.cards, c => c.pan)", "map(input.vault.xs, x => 1)", "input.tokens.a"],
        *["filter(input.cards, c => c.pan == 'p')", "any(input.codes, c => c > 1)"],
        *["{a: input.key, b: 1}", "[input.key, 1]", "{a: input.key, b: 1}.b", "input.mixed"],
        *["sum(input.codes)", "max(input.codes)", "contains(input.codes, 1)", "keys(input.vault)"],
        *["[input.user][0].token", "(input.user ?? null).token", "input.tokens['a' + '']"],
        *["input.key == 'k' ? input.key : ''", "join(map(input.cards, c => c.pan), '')"],
        *[
            "to_json(input.user)",
            "to_json([input.cards])",
            "base64(input.key)",
            "string(input.pin)",
        ],
        *["slice(input.key, 0, 1)", "hmac_sha256(input.key, 'a')", "match(input.key, '.')"],
        *["(first(input.codes) ?? 0) + 1", "len(unique(input.codes))", "range(input.pin)"],
        *["sort(input.cards, c => c.pan)", "merge(input.user, {}).token", "merge(input.vault, {})"],
    ],
)
def test_a_leaf_that_reads_a_secret_is_hidden_whole(expression):
    assert shown(f"$: {expression}") == HIDDEN


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("Bearer ${ input.key }", HIDDEN),
        ("$: input.absent", None),
        ("$: input.user", USER),
        ("$: input.user.name", "u"),
        ("$: {copy: input.user}", {"copy": USER}),
        ("$: input.cards", [{"brand": "b", "pan": HIDDEN}]),
        ("$: map(input.cards, c => c.brand)", ["b"]),
        ("$: filter(input.cards, c => c.brand == 'b')", [{"brand": "b", "pan": HIDDEN}]),
        ("$: input.codes", [HIDDEN, HIDDEN]),
        ("$: flatten(chunk(input.codes, 1))", [HIDDEN, HIDDEN]),
        ("$: slice(concat(input.codes, input.codes), 2)", [HIDDEN, HIDDEN]),
        ("$: first(sort(input.cards, c => c.brand))", {"brand": "b", "pan": HIDDEN}),
        ("$: merge({name: 'x'}, input.user)", USER),
        ("$: input.tokens", {"a": HIDDEN}),
        ("$: true ? {name: 'u', token: 'plain'} : input.user", USER),
        ({"a": "$: input.key", "b": "$: input.name"}, {"a": HIDDEN, "b": "n"}),
        (["plain", "$: input.key", None], [HIDDEN, HIDDEN, None]),
    ],
)
def test_a_copy_keeps_the_marks_inside_it(template, expected):
    assert shown(template) == expected


def test_marks_travel_through_outputs_and_loops():
    carried = {"old": "$: self.previous.new ?? ''", "new": "$: input.key", "n": 1}
    document = process(
        task("a", branch(("input.flag", "$a"), "end"), output=carried),
        input_schema=SCHEMA,
        config_schema=obj(key=secret(STRING)),
        output={"a": "$: outputs.a", "key": "${ config.key }"},
    )
    value = {"a": {"old": "k", "new": "k", "n": 1}, "key": "c"}
    expected = {"a": {"old": HIDDEN, "new": HIDDEN, "n": 1}, "key": HIDDEN}
    assert mask(accepted(document).output, value) == expected


@pytest.mark.parametrize("guard", ["input.key == 'k'", "input.key != null", "input.key == null"])
def test_a_guard_on_an_edge_does_not_take_the_mark_off(guard):
    document = process(
        task("a", branch((guard, "next"), "end")),
        task("b", output="$: input.key ?? 'none'"),
        input_schema=obj({"key": secret(STRING)}),
    )
    assert mask(accepted(document).outputs["b"], "k") == HIDDEN


def test_the_hidden_parts_of_a_recursive_value_are_listed():
    node = obj({"next": {"$ref": "#/$defs/node"}}, key=secret(STRING), n=INTEGER)
    schema = {"$defs": {"node": node}, "$ref": "#/$defs/node"}
    outputs = accepted(exporting("$: input", input_schema=schema)).outputs
    value = {"key": "a", "n": 1, "next": {"key": "b", "n": 2}}
    assert holds_secret(outputs["a"])
    assert sorted(marks.secret_values(marks.of_type(outputs["a"], value), value)) == ["a", "b"]
    assert mask(outputs["a"], value) == {"key": HIDDEN, "n": 1, "next": {"key": HIDDEN, "n": 2}}
    assert value["next"]["key"] == "b"


def test_a_type_without_marks_holds_no_secret():
    assert not holds_secret(accepted(exporting("$: input")).outputs["a"])
