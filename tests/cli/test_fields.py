import click
import pytest

from stepwell.cli.fields import set_fields
from stepwell.cli.inputs import split_settings
from stepwell_schema.definition import load_definition
from stepwell_schema.values import dumps


def payment(kind, reference_type):
    return {"properties": {"kind": {"const": kind}, "reference": {"type": reference_type}}}


DEFINITION = {
    "name": "order",
    "tasks": [{"id": "a", "switch": "end"}],
    "$defs": {
        "address": {"properties": {"zip": {"type": "string"}, "next": {"$ref": "#/$defs/address"}}}
    },
    "input_schema": {
        "properties": {
            "name": {"type": "string"},
            "count": {"type": "integer"},
            "price": {"type": "number"},
            "gift": {"type": "boolean"},
            "limit": {"type": "integer", "nullable": True},
            "id": {"anyOf": [{"type": "string"}, {"type": "integer"}]},
            "address": {"$ref": "#/$defs/address"},
            "items": {"items": {"properties": {"sku": {"type": "string"}}}},
            "stock": {"additionalProperties": {"type": "integer"}},
            "payment": {"oneOf": [payment("card", "string"), payment("bank", "integer")]},
            "extra": {},
        }
    },
}


def build(*texts, base=None, definition=DEFINITION):
    schema = load_definition(definition).input_schema
    return dumps(set_fields(base, split_settings(texts), schema, noun="input"))


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["name=01234"], '{"name":"01234"}'),
        (["name=true"], '{"name":"true"}'),
        (["name="], '{"name":""}'),
        (['name="a=b"'], r'{"name":"\"a=b\""}'),
        (["count=9007199254740993"], '{"count":9007199254740993}'),
        (["count=01234"], '{"count":1234}'),
        (["count=0"], '{"count":0}'),
        (["price=-0.10", "gift=false"], '{"price":-0.10,"gift":false}'),
        (["limit=null"], '{"limit":null}'),
        (["id=12"], '{"id":12}'),
        (["id=012"], '{"id":"012"}'),
        (["id=1.5"], '{"id":"1.5"}'),
        (["address.next.zip=11000"], '{"address":{"next":{"zip":"11000"}}}'),
        (["items.0.sku=1", "items.1.sku=2"], '{"items":[{"sku":"1"},{"sku":"2"}]}'),
        (['items=[{"sku":"a"}]', "items.0.sku=b"], '{"items":[{"sku":"b"}]}'),
        (["stock.7=3"], '{"stock":{"7":3}}'),
        (
            ["payment.reference=5", "payment.kind=card"],
            '{"payment":{"reference":"5","kind":"card"}}',
        ),
        (["payment.reference=5", "payment.kind=bank"], '{"payment":{"reference":5,"kind":"bank"}}'),
        (["extra.a=1.50", "extra.b=007"], '{"extra":{"a":1.50,"b":"007"}}'),
    ],
)
def test_a_value_takes_the_type_of_its_field(texts, expected):
    assert build(*texts) == expected


def test_without_a_schema_json_is_json_and_the_rest_is_text():
    bare = {**DEFINITION, "input_schema": None}
    built = build("a=1", 'b="1"', "c=01234", "d.e=NO", definition=bare)
    assert built == '{"a":1,"b":"1","c":"01234","d":{"e":"NO"}}'


def test_setting_a_field_leaves_an_alias_of_it_alone():
    shared = {"zip": "1"}
    built = build("address.zip=2", base={"address": shared, "extra": shared})
    assert built == '{"address":{"zip":"2"},"extra":{"zip":"1"}}'


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["count=1.5"], "'count' must be a whole number, not '1.5'"),
        (["count=1e999999999"], "must be a whole number"),
        (["price=1,50"], "must be a number"),
        (["price=NaN"], "must be a number"),
        (["gift=yes"], "must be true or false"),
        (["limit="], "must be a whole number or null"),
        (["address=Prague"], "must be a JSON object"),
        (["address.zap=1"], "input.address has no field 'zap'; did you mean \"zip\"?"),
        (["name.first=a"], "input.name has no field 'first'"),
        (["items.sku=a"], "give a position"),
        (["items.5.sku=a"], "its next position is 0"),
        (["extra=1", "extra.a=2"], "already given as a JSON number"),
        (["address..zip=1"], "is not a field"),
    ],
)
def test_a_value_that_cannot_fit_says_why(texts, expected):
    with pytest.raises(click.BadParameter) as caught:
        build(*texts)
    assert expected in caught.value.message


def test_a_value_given_as_json_may_hold_no_undeclared_key():
    with pytest.raises(click.BadParameter, match=r"input.items\[0\] has no field 'colour'"):
        build('items=[{"sku":"a","colour":"red"}]')
    assert build("count=1", base={"colour": "red"}) == '{"colour":"red","count":1}'
