"""Schemas to fields, and what was typed to values."""

import pytest

from stepwell_api.console import layout
from stepwell_api.console.forms import Form, fixed_schema
from stepwell_api.console.forms.fields import MAX_DEPTH, MAX_FIELDS, MAX_OPTIONS
from stepwell_schema.values import dumps, loads

TEXT, NUMBER, INTEGER, BOOLEAN = ({"type": t} for t in ("string", "number", "integer", "boolean"))
SECRET = {"type": "string", "secret": True}
PAIR = {"properties": {"x": TEXT, "y": TEXT}, "required": ["x"]}


def form_of(document, typed=None):
    form = Form("f", fixed_schema(document), label="Input")
    if typed is not None:
        form.take({name: [v] if isinstance(v, str) else v for name, v in typed.items()})
    return form


def one(schema, typed=None, *, required=True):
    document = {"properties": {"a": schema}, "required": ["a"] if required else []}
    return form_of(document, typed if isinstance(typed, dict | None) else {"f.0": typed})


def as_json(form):
    form.take({"f.json": ["1"], "f": [form.text(form.root)]})


@pytest.mark.parametrize(
    ("schema", "typed", "expected"),
    [
        (TEXT, " a\r\nb ", '" a\\nb "'),
        (TEXT, "007", '"007"'),
        (NUMBER, " 12.50 ", "12.50"),
        (NUMBER, "0.10000000000000000000000000000001", "0.10000000000000000000000000000001"),
        (INTEGER, "-123456789012345678901234567890", "-123456789012345678901234567890"),
        (BOOLEAN, "0", "true"),
        (BOOLEAN, "1", "false"),
        ({"type": ["boolean", "null"]}, "2", "null"),
        ({"enum": [1, "1"]}, "1", '"1"'),
        ({"oneOf": [{"const": "a"}, {"const": "b"}]}, "1", '"b"'),
        ({"const": "v2"}, "other", '"v2"'),
        ({"anyOf": [NUMBER, {"type": "null"}]}, "", "null"),
        ({"anyOf": [NUMBER, {"type": "null"}]}, "3", "3"),
        ({"items": TEXT}, "a\r\n\r\nb, c\r\n", '["a","b, c"]'),
        ({"items": NUMBER}, "1.10\r\n2", "[1.10,2]"),
        ({"items": NUMBER}, "", "[]"),
        ({"items": {"enum": ["a", "b", "c"]}}, ["0", "2"], '["a","c"]'),
        ({"items": PAIR}, '[{"x": "1"}]', '[{"x":"1"}]'),
        ({}, "1.0", "1.0"),
        (PAIR, {"f.0.0": "1"}, '{"x":"1"}'),
        (PAIR | {"nullable": True}, {}, "null"),
    ],
)
def test_what_is_typed_is_read_exactly_and_survives_a_switch_to_json(schema, typed, expected):
    form = one(schema, typed)
    assert (dumps(form.value()), form.faults) == (f'{{"a":{expected}}}', {})
    form.switch()
    assert form.root.kind == "json"
    as_json(form)
    form.switch()
    assert (form.root.kind, dumps(form.value())) == ("group", f'{{"a":{expected}}}')


@pytest.mark.parametrize(
    "schema",
    [TEXT, NUMBER | {"default": 1}, BOOLEAN, {"const": 1}, {"items": TEXT}, {}, PAIR],
)
def test_an_optional_field_that_is_empty_is_left_out(schema):
    form = one(schema, "", required=False)
    assert (form.value(), form.faults) == ({}, {})


@pytest.mark.parametrize(
    ("schema", "typed", "field", "fault"),
    [
        *[
            (NUMBER, text, "f.0", "must be a plain number")
            for text in ("12,50", "1 000", "1_0", "NaN", "€5", "٣", "010", "true")
        ],
        (NUMBER, "1e99999999999999999999", "f.0", "a number is longer than the limit"),
        (INTEGER, "1.5", "f.0", "must be an integer"),
        (NUMBER | {"minimum": 0}, "-1", "f.0", "must be at least 0"),
        (TEXT, "", "f.0", "needs an answer"),
        (BOOLEAN | {"default": True}, "", "f.0", "needs an answer"),
        ({"const": True}, "", "f.0", "needs an answer"),
        (BOOLEAN, "-1", "f.0", "must be one of the choices"),
        ({"const": "key", "secret": True}, "guess", "f.0", "must be one of the values"),
        ({"items": NUMBER}, "1\n\nx", "f.0", "line 3 must be a plain number"),
        ({"items": INTEGER}, "1\n2.5", "f.0", "entry 2 must be an integer"),
        ({"items": PAIR}, "[{}]", "f.0", "at [0].x: is required"),
        ({}, "{", "f.0", "cannot be read"),
        ({}, "[" * 128 + "]" * 128, "f", "nested deeper"),
        (PAIR, {"f.0.1": "y"}, "f.0.0", "needs an answer"),
        ({"properties": {"x": TEXT | {"pattern": "^a"}}}, {"f.0.0": "b"}, "f.0.0", "must match"),
    ],
)
def test_a_fault_is_shown_by_its_field(schema, typed, field, fault):
    form = one(schema, typed)
    form.value()
    assert list(form.faults) == [field]
    assert form.faults[field].startswith(fault)


def test_property_names_may_be_anything():
    names = ["", " ", "a.b", "csrf", "0", "json", "\r\n", "\x00", "<b>"]
    typed = {f"f.{position}": str(position) for position in range(len(names))}
    form = form_of({"properties": dict.fromkeys(names, INTEGER)}, typed)
    assert form.value() == {name: position for position, name in enumerate(names)}
    assert all(child.label.strip() for child in form.root.children)


def test_the_nearest_title_and_description_are_used():
    money = {"$ref": "#/$defs/money"}
    form = form_of(
        {
            "$defs": {"money": NUMBER | {"title": "Money", "description": "In euros."}},
            "properties": {"a": money, "b": money | {"title": "Tip"}, "cost_centre": {"title": 1}},
        }
    )
    assert [(child.label, child.description) for child in form.root.children] == [
        ("Money", "In euros."),
        ("Tip", "In euros."),
        ("Cost centre", ""),
    ]


def test_a_required_default_is_filled_in_but_no_choice_is_made():
    text, choice = one(TEXT | {"default": "EUR"}), one(BOOLEAN | {"default": True})
    assert text.value() == {"a": "EUR"}
    assert choice.chosen(choice.root.children[0]) == []


def test_a_recursive_part_is_json():
    tree = {"properties": {"name": TEXT, "next": {"$ref": "#/$defs/tree", "title": "Next"}}}
    document = {"$defs": {"tree": tree}, "$ref": "#/$defs/tree"}
    form = form_of(document, {"f.0": "a", "f.1": '{"next": {"name": "c"}}'})
    assert [child.kind for child in form.root.children] == ["text", "json"]
    assert form.value() == {"name": "a", "next": {"next": {"name": "c"}}}


def test_past_a_limit_a_part_is_json():
    def fields(field):
        return [field, *(below for child in field.children for below in fields(child))]

    def wide(count):
        return {"properties": {str(n): TEXT for n in range(count)}}

    deep = TEXT
    for _ in range(MAX_DEPTH + 1):
        deep = {"properties": {"a": deep}}
    assert [f.kind for f in fields(form_of(deep).root)] == ["group"] * MAX_DEPTH + ["json"]
    assert [form_of(wide(MAX_FIELDS + n)).root.kind for n in (0, 1)] == ["group", "json"]
    enums = [{"enum": list(range(MAX_OPTIONS + n))} for n in (0, 1)]
    assert [form_of(enum).root.kind for enum in enums] == ["choice", "number"]

    fanning = {
        f"d{level}": {"properties": {str(n): {"$ref": f"#/$defs/d{level + 1}"} for n in range(30)}}
        for level in range(5)
    }
    root = form_of({"$defs": fanning | {"d5": TEXT}, "$ref": "#/$defs/d0"}).root
    assert 30 < len(fields(root)) - 1 <= MAX_FIELDS


@pytest.mark.parametrize("text", ['{"a": "x", "more": 1}', '{"a": ""}', '{"a": 1}', "[]", "{"])
def test_json_that_the_fields_cannot_hold_stays(text):
    form = one(TEXT, {"f.json": "1", "f": text})
    form.switch()
    assert (form.root.kind, form.text(form.root), list(form.faults)) == ("json", text, ["f"])


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        (SECRET, "hush"),
        ({"enum": ["hush", "b"], "secret": True}, "hush"),
        ({"items": SECRET}, ["hush"]),
        ({"properties": {"x": TEXT}, "secret": True}, {"x": "hush"}),
        ({"properties": {"x": SECRET}}, {"x": "hush"}),
        ({"additionalProperties": SECRET}, {"x": "hush"}),
        ({"items": {"anyOf": [NUMBER, {"properties": {"x": SECRET}}]}}, [1, {"x": "hush"}]),
    ],
)
def test_a_secret_is_neither_repeated_nor_shown_as_a_default(schema, value):
    def shown(field):
        own = [form.text(field), field.default_text, *field.option_texts]
        return "".join([*own, *map(shown, field.children)])

    form = one(schema | {"default": value}, {"f.json": "1", "f": dumps({"a": value})})
    assert form.value() == {"a": value}
    assert "hush" not in shown(form.root)
    assert form.withholds(form.root)
    form.switch()
    assert (form.root.kind, form.value()) == ("group", {"a": value})
    assert "hush" not in shown(form.root)


def test_a_value_is_laid_out_as_labelled_parts():
    value = loads('{"net_amount": 1.10, "paid": false, "note": null, "to": {"tags": ["a", 0]}}')
    amount, paid, note, to = layout.lay_out(value).members
    assert [(part.label, part.text) for part in (amount, paid, note)] == [
        ("Net amount", "1.10"),
        ("Paid", "No"),
        ("Note", "—"),
    ]
    assert [entry.text for entry in to.members[0].entries] == ["a", "0"]
    assert [part.text for part in layout.glimpse(value)] == ["1.10", "No", "2 entries"]
    many = list(range(layout.MAX_PARTS + 1))
    assert loads(layout.lay_out(many).code) == many


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        ({"items": PAIR}, '[{"x": string, "y": string}]'),
        ({"type": ["string", "integer"]}, "integer or string"),
        ({"type": "array", "items": {"items": {"items": PAIR}}}, "[[[object]]]"),
    ],
)
def test_a_field_of_json_shows_the_outline_of_its_value(schema, expected):
    assert one(schema).root.children[0].sketch == expected


@pytest.mark.parametrize(
    ("typed", "fault"),
    [
        ('[{"x": "a"}, {"x": "b", "colour": 1}]', "at [1].colour: is not a declared property"),
        ('[{"x": "a", "Y": "b"}]', 'at [0]: the key "Y" is not declared; did you mean "y"?'),
    ],
)
def test_json_in_a_field_may_hold_no_key_that_would_be_dropped(typed, fault):
    form = one({"items": PAIR}, typed)
    form.value()
    assert form.faults == {"f.0": fault}


def test_json_in_a_field_may_hold_keys_that_are_kept():
    form = one({"items": PAIR | {"additionalProperties": True}}, '[{"x": "a", "colour": 1}]')
    assert (form.value(), form.faults) == ({"a": [{"x": "a", "colour": 1}]}, {})


def test_spaces_answer_only_a_text_that_needs_no_answer():
    needed, optional = one(TEXT, " \t\r\n"), one(TEXT, " ", required=False)
    assert (needed.value(), needed.faults) == (None, {"f.0": "needs an answer"})
    assert optional.value() == {"a": " "}
