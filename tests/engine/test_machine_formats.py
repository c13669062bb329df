"""Replies that a fetch reads as text or XML."""

import json

import pytest

from stepwell_engine.machine import slots, xml_typing
from stepwell_engine.machine.actions import fetch_formats
from stepwell_schema.checker import check_types
from stepwell_schema.definition import read_definition
from stepwell_schema.values import dumps
from tests.support.machine import Driver, document, response

STRING, NUMBER, INTEGER = {"type": "string"}, {"type": "number"}, {"type": "integer"}
BOOLEAN, NULL = {"type": "boolean"}, {"type": "null"}
SECRET = {"type": "string", "secret": True}
NIL = 'xmlns:xsi="x" xsi:nil="true"'


def record(*required, **properties):
    return {"properties": properties, "required": list(required)}


def tagged(tag, value):
    return {"properties": {"@kind": {"const": tag}, "v": value}, "required": ["@kind", "v"]}


DEFS = {
    "tree": record("n", n=INTEGER, kid={"items": {"$ref": "#/$defs/tree"}}),
    "nest": {"anyOf": [{"items": {"$ref": "#/$defs/nest"}}, INTEGER]},
    "fork": {"anyOf": [record(key, a={"$ref": "#/$defs/fork"}, **{key: {}}) for key in "xyz"]},
}


def definition(format_, output="$: self.result", caught="$: error.message", **action):
    action = {"type": "fetch", "url": "http://a.invalid", "response_format": format_, **action}
    call = {"id": "call", "action": action, "output": output, "switch": "end"}
    tasks = [
        call | {"on_error": [{"code": ["http.4%"], "goto": "$caught"}]},
        {"id": "caught", "output": caught, "switch": "end"},
    ]
    return json.dumps({"$defs": DEFS, "input_schema": SECRET, "tasks": tasks})


def answered(format_, body, *, status=200, content_type="", **options):
    body = body.encode() if isinstance(body, str) else body
    reply = response(status, body=body, headers={"content-type": content_type})
    return Driver(definition(format_, **options), "žluť-4471").step(reply)


def output(driver, task="call"):
    assert driver.instance.error is None
    return dumps(driver.value(slots.task_output(task)))


def refusals(format_, **options):
    read, problems = read_definition(document(definition(format_, **options)))
    return [str(problem) for problem in problems or check_types(read, lambda _: None)]


@pytest.mark.parametrize(
    ("format_", "first"),
    [
        (None, "application/json"),
        ("json", "application/json"),
        ("text", "text/plain"),
        ("xml", "application/xml"),
    ],
)
def test_the_format_chooses_what_is_accepted_unless_a_header_does(format_, first):
    accepted = Driver(definition(format_), "x").request().headers["Accept"]
    assert accepted.startswith(f"{first}, ") and accepted.endswith("*/*;q=0.5")
    own = Driver(definition(format_, headers={"accept": "a/b"}), "x").request().headers
    assert own["accept"] == "a/b" and "Accept" not in own


@pytest.mark.parametrize("schema", [None, STRING])
@pytest.mark.parametrize(
    ("body", "content_type", "text"),
    [
        (" 12\r\n", "application/json", " 12\r\n"),
        ("", "text/plain; charset=none", ""),
        ("\ufeffa\0", "", "a\0"),
        ("žluť".encode("cp1250"), "text/csv; charset=windows-1250", "žluť"),
    ],
)
def test_text_is_a_string_as_it_came(body, content_type, text, schema):
    driver = answered("text", body, content_type=content_type, result_schema=schema)
    assert output(driver) == dumps(text)


def test_text_is_checked_only_if_something_wants_it():
    assert answered("text", b"\xff").ending == ("failed", "output.parse")
    assert output(answered("text", b"\xff", output=1, content_type="application/json")) == "1"
    picky = STRING | {"pattern": "^OK"}
    assert answered("text", "NO", result_schema=picky).ending == ("failed", "output.invalid")


@pytest.mark.parametrize(
    ("inner", "schema", "value"),
    [
        ("<v> 007 </v>", STRING, '" 007 "'),
        ("<v> +007\n</v>", INTEGER, "7"),
        ("<v>0.10000000000000000000010</v>", NUMBER, "0.10000000000000000000010"),
        ('<v unit="kg">.5e1</v>', NUMBER, "5"),
        ("<v>0</v>", BOOLEAN, "false"),
        ("<v><![CDATA[<a>]]>&amp;</v>", STRING, '"<a>&"'),
        ("<v/>", STRING, '""'),
        ("<v>2</v>", {"enum": [1, 2]}, "2"),
        ('<v a="1">2</v>', {}, '{"@a":"1","$text":"2"}'),
        ('<v a="1">2</v>', record(**{"@a": BOOLEAN, "$text": NUMBER}), '{"@a":true,"$text":2}'),
        ("<v/>", record("$text", **{"$text": STRING}), '{"$text":""}'),
        ("<v><a>1</a><b>2</b></v>", {"additionalProperties": INTEGER}, '{"a":1,"b":2}'),
        # Arrays.
        ("<v>1</v>", {"items": INTEGER}, "[1]"),
        ("<v>1</v><w/><v>2</v>", {"items": INTEGER}, "[1,2]"),
        ("", {"items": INTEGER}, "[]"),
        ("<v/>", record(w={"items": INTEGER}), "{}"),
        ('<v a="1"/>', record(**{"@a": {"items": INTEGER}}), '{"@a":[1]}'),
        # Null.
        ("<v/>", NUMBER | {"nullable": True}, "null"),
        ("<v/>", STRING | {"nullable": True}, '""'),
        (f"<v {NIL}/>", {"anyOf": [STRING, NULL]}, "null"),
        (f"<v {NIL}/><v>1</v>", {"items": {"type": ["integer", "null"]}}, "[null,1]"),
        ("<v/>", {"anyOf": [record("a", a=STRING), NULL]}, "null"),
        # Alternatives and references.
        ("<v>1</v><v>x</v><v>1.5</v>", {"items": {"type": ["string", "integer"]}}, '[1,"x","1.5"]'),
        ("<v>1</v>", {"anyOf": [STRING, INTEGER]}, '"1"'),
        ("<v>1</v>", {"oneOf": [INTEGER | {"minimum": 2}, STRING]}, '"1"'),
        ("<v><a>1</a></v>", {"anyOf": [STRING, record(a=INTEGER)]}, '{"a":1}'),
        (
            '<v kind="s"><v>01</v></v><v kind="n"><v>01</v></v>',
            {"items": {"oneOf": [tagged("n", NUMBER), tagged("s", STRING)]}},
            '[{"@kind":"s","v":"01"},{"@kind":"n","v":1}]',
        ),
        ("<v><n>1</n><kid><n>2</n></kid></v>", {"$ref": "#/$defs/tree"}, '{"n":1,"kid":[{"n":2}]}'),
        ("<v>1</v>", {"$ref": "#/$defs/nest"}, "[1]"),
    ],
)
def test_the_schema_leads_the_conversion_of_xml(inner, schema, value):
    driver = answered("xml", f"<r>{inner}</r>", result_schema=record("v", v=schema))
    assert output(driver) == f'{{"v":{value}}}'


def test_the_root_is_converted_as_any_element():
    assert output(answered("xml", "<total>1.50</total>", result_schema=NUMBER)) == "1.50"


@pytest.mark.parametrize(
    ("inner", "schema", "said"),
    [
        *[
            (f"<v>{text}</v>", NUMBER, "v: must be number, got string")
            for text in ("1,5", "1_0", "NaN", "٣", "", "1e9999", "1e" + "9" * 30)
        ],
        ("<v>1.5</v>", INTEGER, "v: must be an integer"),
        ("<v>yes</v>", BOOLEAN, "v: must be boolean, got string"),
        ("<v>a</v><v>b</v>", STRING, "v: must be string, got array"),
        ("<v><w>a</w></v>", STRING, "v: must be string, got object"),
        ("", STRING, "v: is required"),
        ('<v a="x"/>', {"anyOf": [record(**{"@a": INTEGER}), NULL]}, "must be integer, got string"),
        (
            '<v kind="n"><v>x</v></v>',
            {"anyOf": [tagged("o", record(w=STRING)), tagged("n", NUMBER)]},
            "v.v: must be number, got string",
        ),
        # Three alternatives at each of 40 levels.
        ("<v>" + "<a>" * 40 + "</a>" * 40 + "</v>", {"$ref": "#/$defs/fork"}, "matches none of"),
    ],
)
def test_xml_that_does_not_fit_is_invalid(inner, schema, said):
    driver = answered("xml", f"<r>{inner}</r>", result_schema=record("v", v=schema))
    assert driver.ending == ("failed", "output.invalid") and said in driver.instance.error


def test_the_work_of_converting_is_limited(monkeypatch):
    monkeypatch.setattr(xml_typing, "MAX_CONFORM_STEPS", 100)
    driver = answered("xml", f"<r>{'<v/>' * 101}</r>", result_schema=record(v={"items": STRING}))
    assert "more than the limit of 100 steps to convert" in driver.instance.error


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("<a><b></a>", "mismatched tag"),
        ('{"a": 1}', "malformed XML"),
        (" ", "the body is empty"),
        ('<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>', "entity 'e' is not allowed"),
        ("<a>" * 65 + "</a>" * 65, "more than 64 levels"),
        (b"<a>\xe9</a>", "not text in the charset"),
        ('<?xml version="1.0" encoding="morse"?><a/>', "charset that the response declares"),
        ('<?xml version="1.0" encoding="utf-7"?><a/>', "charset that the response declares"),
        ('<?xml version="1.0" encoding="hex"?><a/>', "charset that the response declares"),
    ],
)
def test_xml_that_cannot_be_read_is_a_parse_error(body, said):
    driver = answered("xml", body, result_schema={})
    assert driver.ending == ("failed", "output.parse") and said in driver.instance.error


def test_the_number_of_elements_and_attributes_is_limited(monkeypatch):
    monkeypatch.setattr(fetch_formats, "MAX_XML_NODES", 3)
    assert output(answered("xml", '<a b=""><c/></a>', output=1)) == "1"
    assert answered("xml", '<a b=""><c d=""/></a>', output=1).ending[1] == "output.too_large"


def test_xml_with_no_schema_is_parsed_all_the_same():
    assert answered("xml", "<a>", output=1).ending == ("failed", "output.parse")
    assert output(answered("xml", "", status=204, output=1)) == "1"


@pytest.mark.parametrize(
    ("codec", "mark", "header", "declared"),
    [
        ("cp1250", "", None, "windows-1250"),
        ("cp1250", "", "windows-1250", "utf-8"),
        ("utf-8", "\ufeff", "latin1", "latin1"),
        ("utf-8", "", None, "utf-16"),
        ("utf-16-be", "\ufeff", None, "utf-16"),
        ("utf-16-le", "", None, "utf-16"),
        ("utf-32-le", "\ufeff", None, "utf-32"),
    ],
)
def test_xml_is_decoded_by_its_mark_or_header_or_declaration(codec, mark, header, declared):
    body = f"{mark}<?xml version='1.0' encoding='{declared}'?><a>žluť</a>".encode(codec)
    options = {"content_type": f"text/xml; charset={header}" if header else "text/xml"}
    assert output(answered("xml", body, result_schema=STRING, **options)) == '"žluť"'
    failed = answered("xml", body, status=400, result_schema=STRING, **options)
    assert output(failed, "caught").endswith('<a>žluť</a>"')


@pytest.mark.parametrize(
    ("format_", "schema", "data"),
    [("text", STRING, '"<e><code>7</code></e>"'), ("xml", record(code=INTEGER), '{"code":7}')],
)
def test_an_error_body_has_the_same_format(format_, schema, data):
    options = {"responses": {"4xx": schema}, "output": 1, "caught": "$: error.data"}
    driver = answered(format_, "<e><code>7</code></e>", status=409, **options)
    assert output(driver, "caught") == data
    assert refusals(format_, **options) == []


@pytest.mark.parametrize("status", [200, 400])
@pytest.mark.parametrize(
    ("format_", "body", "schema"),
    [
        ("text", " wren-2290\n", SECRET),
        ("xml", "<r><k>wren<![CDATA[-2290]]></k></r>", record(k=SECRET)),
        ("xml", "<r><k><old>wren-2290</old></k></r>", record(k=record() | {"secret": True})),
        ("xml", "<r><k>wren-2290</k><k/></r>", record(k=SECRET)),
        ("xml", "<r><k>wren-2290</k>", record(k=SECRET)),
    ],
)
def test_what_a_schema_marks_secret_is_not_logged(format_, body, schema, status):
    driver = answered(format_, body, status=status, responses={str(status): schema}, output=1)
    assert "wren" not in repr(driver.log) + str(driver.instance.error)


@pytest.mark.parametrize("codec", ["utf-8", "utf-16"])
def test_a_secret_that_xml_repeats_as_character_references_is_scrubbed(codec):
    body = "<e>no &#382;lu&#x165;-4471</e>".encode(codec)
    driver = answered("xml", body, status=500)
    assert driver.log[0].data == "<e>no ***</e>" and "4471" not in driver.instance.error


def test_the_checker_knows_that_text_is_a_string():
    assert refusals("text", output="$: upper(self.result)") == []
    (refusal,) = refusals("text", output="$: self.result.name")
    assert "string" in refusal
    (refusal,) = refusals("xml")
    assert "the result is not declared" in refusal


@pytest.mark.parametrize(
    ("format_", "action", "said"),
    [
        ("csv", {}, 'response_format: must be one of json, text, xml, not "csv"'),
        ("text", {"result_schema": NUMBER}, "result_schema: admits no string"),
        ("text", {"responses": {"404, 410": record(a=STRING)}}, "admits no string"),
    ],
)
def test_registration_refuses_a_format_that_cannot_work(format_, action, said):
    (refusal,) = refusals(format_, **action)
    assert said in refusal
