"""Which keys conforming drops, and which of them are typos."""

import pytest

from stepwell_schema.schemas import Mismatch, dropped
from tests.support.schemas import compiled

LINE = {"properties": {"sku": {}, "quantity": {"default": 1}}}
ORDER = compiled(
    {
        "properties": {
            "dry_run": {},
            "updated_at": {},
            "tasks": {},
            "car": {},
            "lines": {"items": LINE},
            "by_shop": {"additionalProperties": LINE},
            "open": LINE | {"additionalProperties": True},
            "card": {"secret": True, "properties": {"holder": {"properties": {"name": {}}}}},
            "filled": LINE | {"default": {"Sku": 1}},
            "pay": {
                "anyOf": [
                    {"properties": {"kind": {"const": "card"}, "number": {}}},
                    {"properties": {"kind": {"const": "bank"}, "iban": {}, "Number": {}}},
                ]
            },
        }
    }
)


def refusal(conform, value):
    with pytest.raises(Mismatch) as caught:
        conform(value)
    return str(caught.value)


@pytest.mark.parametrize(
    ("schema", "kept"),
    [
        ({"type": "object"}, True),
        ({"type": ["object", "null"], "minProperties": 1}, True),
        ({"allOf": [{"type": "object"}, {"description": "Anything"}]}, True),
        ({"type": "object", "properties": {}}, False),
        ({"allOf": [{"type": "object"}, {"properties": {"z": {}}}]}, False),
        ({"type": "object", "anyOf": [{"properties": {"z": {}}}]}, False),
    ],
)
def test_an_object_whose_schema_says_nothing_of_keys_is_kept_whole(schema, kept):
    value = {"a": {"b": 1}}
    assert compiled(schema).conform(value) == (value if kept else {})


@pytest.mark.parametrize(
    ("value", "place", "key", "meant"),
    [
        ({"dryrun": True}, "", "dryrun", "dry_run"),
        ({"lines": [{"sku": 1}, {"Quantity": 5}]}, "lines[1]: ", "Quantity", "quantity"),
        ({"by_shop": {"a": {"quantiy": 5}}}, "by_shop.a: ", "quantiy", "quantity"),
        ({"pay": {"IBAN": 1, "kind": "bank"}}, "pay: ", "IBAN", "iban"),
    ],
)
def test_a_near_miss_of_an_absent_key_is_refused_at_any_depth(value, place, key, meant):
    expected = f'{place}the key "{key}" is not declared; did you mean "{meant}"?'
    assert refusal(ORDER.conform_submitted, value) == expected
    assert ORDER.conform_noting(value).cleaned == ORDER.conform(value)


def test_a_near_miss_of_a_required_key_is_named_with_it():
    schema = compiled({"required": ["amount", "quantity"]})
    expected = 'quantity: is required; is it misspelt as "Quantity"?'
    assert refusal(schema.conform_submitted, {"Quantity": 5}) == expected


@pytest.mark.parametrize(
    ("value", "names"),
    [
        ({"created_at": 1, "tags": 2, "cart": 3, "card": {}}, "created_at, tags, cart"),
        ({"dry_run": True, "dryrun": False}, "dryrun"),
        ({"lines": [{"note": 1}, {"note": 2, "a.b": 3}]}, 'lines[].note, lines[]["a.b"]'),
        ({"card": {"holder": {"4111": 1}}}, 'card["***"]'),
        ({"open": {"Quantity": 5}}, None),
        ({"pay": {"Number": 1, "kind": "bank"}}, None),
        ({}, None),
    ],
)
def test_other_undeclared_keys_are_dropped_and_named(value, names):
    record = ORDER.conform_submitted(value)
    assert record.cleaned == ORDER.conform(value)
    assert record.summary() == (names and f"dropped undeclared keys: {names}")


def test_the_names_are_bounded_in_number_and_length():
    summary = ORDER.conform_submitted({f"k{n}" + "x" * 5000: n for n in range(500)}).summary()
    assert summary.endswith(", and more")
    assert len(summary) < (dropped.MAX_NAMES_TOLD + 1) * (dropped.MAX_NAME_SHOWN + 2)


def test_like_objects_count_once_towards_the_limit_of_comparisons(monkeypatch):
    monkeypatch.setattr(dropped, "MAX_COMPARISONS", 50)
    alike, unlike = [{"note": n} for n in range(99)], [{f"note{n}": n} for n in range(99)]
    assert "Sku" in refusal(ORDER.conform_submitted, {"lines": [*alike, {"Sku": 1}]})
    assert ORDER.conform_submitted({"lines": [*unlike, {"Sku": 1}]}).summary()


def test_what_a_person_types_may_hold_no_undeclared_key():
    value = {"lines": [{"note": 1}]}
    assert refusal(ORDER.conform_typed, value) == "lines[0].note: is not a declared property"
    assert ORDER.conform_typed({"open": {"note": 1}})["open"]["note"] == 1


def test_a_refusal_names_no_key_that_is_part_of_a_secret():
    schema = compiled({"properties": {"cards": {"secret": True, "additionalProperties": LINE}}})
    for line in ({"Sku": 1}, {"4111": 1}):
        message = refusal(schema.conform_typed, {"cards": {"4111": line}})
        assert message.startswith("cards")
        assert "4111" not in message
