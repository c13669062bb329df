"""Schemas to fields, and what was typed to values."""

import pytest

from stepwell_api.console import layout
from stepwell_api.console.forms import Form, fixed_schema
from stepwell_api.console.forms.fields import MAX_DEPTH, MAX_FIELDS, MAX_OPTIONS
from stepwell_api.console.forms.rows import MAX_ROWS
from stepwell_engine.errors import Invalid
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


def rows(*texts):
    """The rows of the list that `one` makes."""
    numbers = [str(number) for number in range(len(texts))]
    return {"f.0": numbers} | {f"f.0.{n}": text for n, text in zip(numbers, texts, strict=True)}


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
        (NUMBER, ".5", "0.5"),
        (NUMBER, "+5", "5"),
        (NUMBER, "-.50", "-0.50"),
        (NUMBER, "5.", "5"),
        (NUMBER, "+.1e2", "10"),
        (NUMBER, "\N{MINUS SIGN}3", "-3"),
        ({"items": TEXT}, rows("a", "", "b, c"), '["a","b, c"]'),
        ({"items": NUMBER}, rows("1.10", "2"), "[1.10,2]"),
        ({"items": BOOLEAN}, rows("1", "0"), "[false,true]"),
        ({"items": NUMBER}, rows(""), "[]"),
        ({"items": NUMBER}, {"f.0": ["7", "2", "7", "x"], "f.0.2": "1", "f.0.7": "3"}, "[3,1]"),
        ({"items": {"items": NUMBER}}, rows(["0", "1"]) | {"f.0.0.1": "4"}, "[[4]]"),
        ({"items": {}}, "[1, null]", "[1,null]"),
        ({"items": {"enum": ["a", "b", "c"]}}, ["0", "2"], '["a","c"]'),
        ({"items": PAIR}, {"f.0": ["0", "1"], "f.0.1.0": "1"}, '[{"x":"1"}]'),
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
            for text in ("1 000", "1_0", "NaN", "€5", "٣", "010", "true", ".", "+", "+-1", "e5")
        ],
        *[(NUMBER, text, "f.0", "a comma could mark") for text in ("1,5", "1,500", "-1.000,50")],
        (NUMBER, "1e99999999999999999999", "f.0", "a number is longer than the limit"),
        (INTEGER, "1.5", "f.0", "must be a whole number"),
        (NUMBER | {"minimum": 0}, "-1", "f.0", "must be at least 0"),
        (TEXT, "", "f.0", "needs an answer"),
        (BOOLEAN | {"default": True}, "", "f.0", "needs an answer"),
        ({"const": True}, "", "f.0", "needs an answer"),
        (BOOLEAN, "-1", "f.0", "must be one of the choices"),
        ({"const": "key", "secret": True}, "guess", "f.0", "must be one of the values"),
        ({"items": NUMBER}, rows("1", "", "x"), "f.0.2", "must be a plain number"),
        ({"items": INTEGER}, rows("", "1", "2.5"), "f.0.2", "must be a whole number"),
        ({"items": PAIR, "minItems": 1}, {"f.0": ["0", "1"]}, "f.0.0.0", "needs an answer"),
        ({"items": TEXT, "minItems": 2}, rows("a"), "f.0", "needs at least 2 rows"),
        ({"items": TEXT, "maxItems": 1}, rows("a", "b"), "f.0", "can have at most 1 row"),
        ({"items": TEXT, "uniqueItems": True}, rows("a", "a"), "f.0", "has the same entry twice"),
        ({"items": {"enum": [1, 2]}, "minItems": 1}, [], "f.0", "needs at least 1 choice"),
        (TEXT | {"minLength": 3}, "a", "f.0", "needs at least 3 characters"),
        ({"prefixItems": [PAIR]}, "[{}]", "f.0", "at [0].x: is required"),
        ({}, "{", "f.0", "is not JSON: it ends too soon"),
        ({}, '["é",\n 1,]', "f.0", "is not JSON near line 2, column 4: take out the comma"),
        ({}, "{a: 1}", "f.0", "is not JSON near line 1, column 2: put double quotes"),
        ({}, "tea", "f.0", "is not JSON"),
        ({}, "[" * 128 + "]" * 128, "f", "nested deeper"),
        (PAIR, {"f.0.1": "y"}, "f.0.0", "needs an answer"),
        ({"properties": {"x": TEXT | {"pattern": "^a"}}}, {"f.0.0": "b"}, "f.0.0", "must match"),
        (TEXT | {"pattern": "^a", "default": "ab"}, "b", "f.0", "must be written like ab; it"),
    ],
)
def test_a_fault_is_shown_by_its_field(schema, typed, field, fault):
    form = one(schema, typed)
    form.value()
    assert list(form.faults) == [field]
    assert form.faults[field].startswith(fault)


def test_all_faults_are_found_at_once():
    line = {"properties": {"sku": TEXT, "count": INTEGER | {"minimum": 1}}, "required": ["sku"]}
    properties = {
        "lines": {"items": line, "maxItems": 5},
        "mail": TEXT | {"format": "email"},
        "price": NUMBER,
        "tags": {"items": TEXT | {"maxLength": 1}, "uniqueItems": True},
        "more": {"prefixItems": [PAIR]},
    }
    lines = {"f.0": ["0", "1", "2"], "f.0.0.1": "0", "f.0.2.0": "mug", "f.0.2.1": "1.5"}
    tags = {"f.3": ["0", "1"], "f.3.0": "ab", "f.3.1": "ab"}
    others = {"f.1": "nobody", "f.2": "1,5", "f.4": '[{"x": "", "colour": 1}]'}
    form = form_of({"properties": properties}, lines | tags | others)
    form.value()
    assert sorted(form.faults) == [
        *("f.0.0.0", "f.0.0.1", "f.0.2.1", "f.1", "f.2", "f.3", "f.3.0", "f.3.1", "f.4")
    ]


def test_a_field_that_cannot_be_read_causes_no_fault_in_what_holds_it():
    form = form_of({"properties": {"a": NUMBER, "b": TEXT}, "minProperties": 1}, {"f.0": "x"})
    form.value()
    assert list(form.faults) == ["f.0"]


def test_a_fault_within_a_secret_tells_none_of_its_keys():
    inner = {"properties": {"by": {"additionalProperties": NUMBER}, "n": NUMBER}, "secret": True}
    form = one(inner, {"f.0.0": '{"hush": "x"}', "f.0.1": "x"})
    form.value()
    assert (sorted(form.faults), "hush" in str(form.faults)) == (["f.0.0", "f.0.1"], False)


def test_rows_are_added_and_removed_within_rows():
    line = {"properties": {"unit": TEXT | {"default": "kg"}, "tags": {"items": TEXT}}}
    schema = {"items": line | {"required": ["unit"]}}
    typed = {
        "f.0": ["1"],
        "f.0.1.0": "g",
        "f.0.1.1": ["0", "1"],
        "f.0.1.1.0": "a",
        "f.0.1.1.1": "b",
    }
    added = one(schema, typed | {"add_row": "f.0"})
    assert added.value() == {"a": [{"unit": "g", "tags": ["a", "b"]}, {"unit": "kg"}]}
    assert added.focus == "f.0.0.0"
    removed = one(schema, typed | {"remove_row": "f.0.1.1.0"})
    assert (removed.value(), removed.focus) == ({"a": [{"unit": "g", "tags": ["b"]}]}, "f.0.1.1")
    assert one(schema).value() == {"a": []}, "a new form's row is empty unless it is needed"
    assert one(schema | {"minItems": 1}).value() == {"a": [{"unit": "kg"}]}


def test_rows_are_bounded_and_none_is_lost():
    full = rows(*["a"] * MAX_ROWS)
    assert 'choose "Edit as JSON"' in one({"items": TEXT}, full | {"add_row": "f.0"}).faults["f.0"]
    with pytest.raises(Invalid, match="at most 100 rows"):
        one({"items": TEXT}, rows(*["a"] * (MAX_ROWS + 1)))
    for many in ([["a"]] * (MAX_ROWS + 1), [["a"] * MAX_ROWS] * MAX_ROWS):
        schema = {"items": {"items": TEXT}}
        form = one(schema, {"f.json": "1", "f": dumps({"a": many})})
        form.switch()
        assert form.faults["f"].startswith("has more rows")
        assert form.value() == {"a": many}
        assert one(schema | {"default": many}).root.kind == "json"


def test_a_list_of_itself_is_json():
    document = {"$defs": {"list": {"items": {"$ref": "#/$defs/list"}}}, "$ref": "#/$defs/list"}
    assert form_of(document).root.kind == "json"


@pytest.mark.parametrize(
    ("schema", "keypad", "may_be_negative"),
    [
        (INTEGER | {"minimum": 0}, "numeric", False),
        (NUMBER | {"exclusiveMinimum": 0, "nullable": True}, "decimal", False),
        (NUMBER | {"minimum": -1}, "decimal", True),
        (INTEGER, "numeric", True),
    ],
)
def test_a_number_knows_its_keypad(schema, keypad, may_be_negative):
    (field,) = one(schema).root.children
    assert (field.keypad, field.may_be_negative) == (keypad, may_be_negative)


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
    form = one({"prefixItems": [PAIR, PAIR]}, typed)
    form.value()
    assert form.faults == {"f.0": fault}


def test_json_in_a_field_may_hold_keys_that_are_kept():
    form = one(
        {"prefixItems": [PAIR | {"additionalProperties": True}]}, '[{"x": "a", "colour": 1}]'
    )
    assert (form.value(), form.faults) == ({"a": [{"x": "a", "colour": 1}]}, {})


def test_spaces_answer_only_a_text_that_needs_no_answer():
    needed, optional = one(TEXT, " \t\r\n"), one(TEXT, " ", required=False)
    assert (needed.value(), needed.faults) == (None, {"f.0": "needs an answer"})
    assert optional.value() == {"a": " "}
