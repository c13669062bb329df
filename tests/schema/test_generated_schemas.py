"""Schemas as pydantic generates them, and in the shapes that zod writes."""

import json
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from typing import Annotated, Literal, NamedTuple
from uuid import UUID

import pytest
from pydantic import BaseModel, ConfigDict, Field, SecretStr, StringConstraints

from stepwell_engine.machine import marks
from stepwell_schema.schemas import Mismatch
from stepwell_schema.types import SchemaTypes
from stepwell_schema.values import loads
from tests.support.schemas import compiled, mismatch


class Card(BaseModel):
    kind: Literal["card"]
    number: SecretStr


class Transfer(BaseModel):
    model_config = ConfigDict(extra="forbid")
    kind: Literal["transfer"]
    iban: str


class Part(BaseModel):
    name: str
    parts: list["Part"] = []


class Size(Enum):
    SMALL = "S"
    LARGE = "L"


class Point(NamedTuple):
    x: int
    y: int = 0


class Order(BaseModel):
    id: UUID
    due: date
    placed: datetime
    grace: timedelta
    total: Annotated[Decimal, Field(gt=0)]
    payment: Annotated[Card | Transfer, Field(discriminator="kind")]
    line: tuple[str, int, Part]
    codes: tuple[int, ...]
    point: Point
    tags: set[str]
    rates: dict[Annotated[str, StringConstraints(pattern="^[A-Z]{3}$")], int]
    stock: dict[Size, int]
    note: str | None = None
    token: SecretStr | None = None
    size: Size = Size.SMALL


ORDER = {
    "id": str(UUID(int=7)),
    "due": "2030-01-31",
    "placed": datetime(2030, 1, 1, tzinfo=UTC).isoformat(),
    "grace": "P3D",
    "total": "11.90",
    "payment": {"kind": "card", "number": "4711"},
    "line": ["bolt", 2, {"name": "a", "parts": [{"name": "b"}]}],
    "codes": [1, 2],
    "point": [1],
    "tags": ["x"],
    "rates": {"EUR": 1},
    "stock": {"S": 1},
    "token": "4712",
}


def schema_of(model, **options):
    return compiled(loads(json.dumps(model.model_json_schema(**options))))


@pytest.mark.parametrize("mode", ["validation", "serialization"])
def test_a_pydantic_model_takes_what_pydantic_takes_and_hides_its_secrets(mode):
    schema = schema_of(Order, mode=mode)
    cleaned = schema.conform_typed(ORDER)
    assert Order.model_validate(cleaned) == Order.model_validate(ORDER)
    assert (cleaned["size"], cleaned["line"][2]["parts"][0]["parts"]) == ("S", [])
    shown = marks.mask(marks.of_type(SchemaTypes().of(schema), cleaned), cleaned)
    assert (shown["payment"]["number"], shown["token"], shown["total"]) == ("***", "***", "11.90")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"id": "7"}, "id: must be a UUID"),
        ({"due": "2030-02-30"}, "due: must be a date"),
        ({"total": 0}, "total: must be above 0"),
        ({"payment": {"kind": "transfer"}}, "payment.iban: is required"),
        ({"line": ["bolt", "two", {"name": "a"}]}, "line[1]: must be integer"),
        ({"line": ["bolt", 2]}, "line: has fewer elements"),
        ({"rates": {"EUR": "one"}}, "rates.EUR: must be integer"),
        ({"rates": {"euro": 1}}, "rates.euro: "),
        ({"stock": {"M": 1}}, 'stock.M: the key must be one of "S", "L"'),
    ],
)
def test_what_pydantic_refuses_is_refused_at_its_place(change, message):
    with pytest.raises(ValueError, match="validation error"):
        Order.model_validate(ORDER | change)
    with pytest.raises(Mismatch) as caught:
        schema_of(Order).conform_typed(ORDER | change)
    assert str(caught.value).startswith(message)


def test_a_recursive_model_may_be_the_root():
    assert mismatch(schema_of(Part), {"name": "a", "parts": [{}]}) == "parts[0].name: is required"


def test_the_shapes_that_zod_writes():
    text = {"type": "string"}
    schema = compiled(
        {
            "$schema": "http://json-schema.org/draft-07/schema#",
            "type": "object",
            "properties": {
                "home": {"type": "object", "properties": {"city": text}, "required": ["city"]},
                "work": {"$ref": "#/properties/home"},
                "boss": {"$ref": "#"},
                "nick": {"anyOf": [{"anyOf": [{"not": {}}, text]}, {"type": "null"}]},
                "old": {"type": "array", "items": [text], "additionalItems": False},
                "new": {"type": "array", "prefixItems": [text], "items": False},
                "empty": {"type": "array", "prefixItems": [], "items": False},
                "by_id": {"propertyNames": {"format": "uuid"}, "additionalProperties": text},
                "kind": {**text, "const": "staff"},
            },
            "additionalProperties": False,
        }
    )
    value = {"boss": {"work": {"city": "Brno"}, "nick": None}, "old": ["a"], "empty": []}
    assert schema.conform_typed(value) == value
    assert schema.node.properties["nick"].types == ("string", "null")
    assert mismatch(schema, {"boss": {"work": {}}}) == "boss.work.city: is required"
    for key in ("old", "new"):
        assert mismatch(schema, {key: ["a", "b"]}).endswith("more elements than the maximum of 1")
    with pytest.raises(Mismatch, match="the key must be a UUID"):
        schema.conform_submitted({"by_id": {"7": "a"}})
