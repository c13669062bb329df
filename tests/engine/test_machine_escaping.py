"""A value that is written into a URL or a text body stays a value."""

import json
from urllib.parse import parse_qsl
from xml.etree import ElementTree

import pytest

from tests.support.machine import Driver

ENVIRON = {"GENROC_GLOBAL_API": "https://api.invalid", "GENROC_GLOBAL_PATH": "v1/a&b"}
HOSTILE = 'a", "b": \'<c>&d=%41+\\ \r\n\t]]>ž-->]'


def fetch(x, y=None, *, on_error=(), **action):
    task = {"id": "call", "action": {"type": "fetch", "url": "http://a.invalid", **action}}
    definition = {
        "input_schema": {},
        "config_schema": {
            "type": "object",
            "properties": {"api": {"type": "string"}, "path": {"type": "string"}},
        },
        "tasks": [task | {"switch": "end", "on_error": on_error}],
    }
    return Driver(json.dumps(definition), {"x": x, "y": y}, environ=ENVIRON)


def expand(template):
    """`<X>` and `<Y>` stand for blocks that read the input."""
    return template.replace("<X>", "${ input.x }").replace("<Y>", "${ input.y }")


@pytest.mark.parametrize(
    ("template", "values", "url"),
    [
        ("${ config.api }/o/<X>/r", ["7/c?x=1#"], "https://api.invalid/o/7%2Fc%3Fx%3D1%23/r"),
        ("http://a/?q=<X>#<X>", ["a&b=ž ~"], "http://a/?q=a%26b%3D%C5%BE%20~#a%26b%3D%C5%BE%20~"),
        ("http://a/<X>?q=<Y>", [1.5, ".."], "http://a/1.5?q=.."),
        ("http://a/<X>.json", [""], "http://a/.json"),
        ("http://a/<X>", ["%2e%2e"], "http://a/%252e%252e"),
        ("http://a/b<X>", ["/c"], "http://a/b%2Fc"),
        # The base, and a path after it or after a whole host.
        ("<X>/b", ["http://a/c?d"], "http://a/c?d/b"),
        (" <X>", ["http://a/c"], "http://a/c"),
        ("$: input.x", ["http://a/../c?d"], "http://a/../c?d"),
        ("${ config.api }<X>&n=<Y>", ["/p?page=2", "&"], "https://api.invalid/p?page=2&n=%26"),
        ("<X><Y>", ["http://a/v1", "/p?q"], "http://a/v1/p?q"),
        ("<X><Y>", ["http://a/v1/", "p?q"], "http://a/v1/p%3Fq"),
        ("<X><Y>", ["http://a/?q=", "/p&r"], "http://a/?q=%2Fp%26r"),
        ("http://a:80<X>", ["/p?q"], "http://a:80/p?q"),
        ("http://[::1]<X>", ["/p"], "http://[::1]/p"),
        ("http://a.invalid<X>.json", ["/p/q"], "http://a.invalid/p/q.json"),
        ("http://a:80<X>.json", ["/p/q"], "http://a:80/p/q.json"),
        ("http://a<X>/b", [""], "http://a/b"),
        # The scheme, user information, host and port.
        ("http<X>://a", ["s"], "https://a"),
        ("http://<X>:<Y>@a/", ["a@b", "/p:#"], "http://a%40b:%2Fp%3A%23@a/"),
        ("http://<X>.a.invalid:<Y>/", ["eu-1", 81], "http://eu-1.a.invalid:81/"),
        ("http://shard<X>.invalid", [3], "http://shard3.invalid"),
        ("http://api.shard<X>.invalid", [3], "http://api.shard3.invalid"),
        ("http://shard<X>:81", [3], "http://shard3:81"),
        ("http://<X><Y>", ["[::1]:81", "/p"], "http://[::1]:81/p"),
        ("http://<X>/@<Y>", ["žal.invalid", "/"], "http://žal.invalid/@%2F"),
        # Config, and text that is encoded already.
        ("http://a/${ config.path }", [None], "http://a/v1/a&b"),
        ("http://a/${ config.path + input.x }", ["?"], "http://a/v1%2Fa%26b%3F"),
        ("http://a/${ urlencode(input.x) }", ["a/b"], "http://a/a%2Fb"),
        ("http://a/?${ input.y ? 'q=' + urlencode(input.x) : '' }", ["&", True], "http://a/?q=%26"),
        (
            "http://a/${ join(map(input.x, p => urlencode(p)), '/') }",
            [["?", "b"]],
            "http://a/%3F/b",
        ),
        ("http://a/b${ '/' + urlencode(input.x) + '/?q=/../' }", ["c"], "http://a/b/c/?q=/../"),
        ("http://a/${ '?q=' + urlencode(input.x) }", ["&"], "http://a/?q=%26"),
        ("${ config.api }${ '/?q=' + urlencode(input.x) }", ["&"], "https://api.invalid/?q=%26"),
        ("http://a/${ input.y ? urlencode(input.x) : input.x }", ["?", False], "http://a/%3F"),
    ],
)
def test_a_value_in_a_url_is_written_as_its_position_needs(template, values, url):
    assert fetch(*values, url=expand(template)).request().url == url


@pytest.mark.parametrize(
    ("template", "values"),
    [
        *(("http://a/o/<X>/r", [value]) for value in ("", ".", "..")),
        ("http://a/o/<X>", [""]),
        ("http://a/o/<X>?q", [".."]),
        ("http://a/o/<X><Y>/", [".", "."]),
        ("http://a/o/%2E<X>/", ["."]),
        *(("http://a/o/${ urlencode(input.x) }", [value]) for value in ("", "..")),
        ("http://a/o/${ urlencode(input.x) + '?q' }", [".."]),
        *(("http://a/o/${ urlencode(input.x) + '/r' }", [value]) for value in ("", "..")),
        *(("${ config.api }${ '/o/' + urlencode(input.x) + '/r' }", [x]) for x in ("", "..")),
        ("http://a${ '/o/' + urlencode(input.x) }", [".."]),
        ("http://a/o/${ join(map(split(input.x, '/'), p => urlencode(p)), '/') }", ["b/../../c"]),
        *(("${ config.api }<X>", [value]) for value in ("@b.invalid/", ".b.invalid", ":81", "?")),
        ("${ config.api }<X>.json", ["x"]),
        ("http://a.invalid<X>/b", [".b.invalid"]),
        ("http://a.invalid<X>.zip", [".b"]),
        *(("http://a.invalid<X>:81/", [value]) for value in (".b.invalid", "s")),
        ("${ config.api }<X><Y>.zip", ["", ".b"]),
        ("http://a:80<X>", ["80"]),
        *(("http://<X>.a.invalid", [value]) for value in ("b/", "b#", "b?", "b@", "b\\", "b ")),
        ("http://<X>", ["/b"]),
        ("http://shard<X>.a.invalid", ["/"]),
        ("http://<X><Y>.a.invalid", ["b.invalid", "/"]),
        ("http://a:<X>/", ["80.b.invalid"]),
        ("http<X>://a", ["://b/"]),
        ("<X><Y>", ["", "http://b"]),
        ("http://<X><Y>", ["a" * 20_000, "/"]),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_value_that_would_lead_elsewhere_is_pre_error(template, values):
    run = fetch(*values, url=expand(template)).step()
    assert (run.ending, run.events[0]) == (("failed", "pre.error"), "action_failed")


def test_a_refused_url_can_be_caught():
    rules = [{"code": ["pre.%"], "goto": "end"}]
    run = fetch("..", url=expand("http://a/<X>"), on_error=rules).step()
    assert run.ending == ("completed", None)


def sent(content_type, template, *values, **headers):
    headers["content-TYPE"] = content_type
    return fetch(*values, headers=headers, body=expand(template)).request().body.decode()


@pytest.mark.parametrize("content_type", ["application/json", "Application/x+JSON; a=${ 1 }"])
def test_a_value_in_json_is_escaped_inside_a_string_only(content_type):
    body = sent(content_type, r'{"\"<X>": "\\", "b": <Y>, "c": "<X>"}', HOSTILE, '["1"]')
    assert json.loads(body) == {'"' + HOSTILE: "\\", "b": ["1"], "c": HOSTILE}


@pytest.mark.parametrize("content_type", ["text/xml", "application/soap+xml; charset=utf-8"])
def test_a_value_in_xml_is_escaped(content_type):
    template = """<a b="<X>" c='><X>'><!-- it's --><d><X></d><e><![CDATA[<Y><Y>]>]]></e></a>"""
    root = ElementTree.fromstring(sent(content_type, template, HOSTILE, "]><&]]>]"))
    assert root.attrib == {"b": HOSTILE, "c": ">" + HOSTILE}
    assert [child.text for child in root] == [HOSTILE, "]><&]]>]" * 2 + "]>"]


def test_a_value_in_a_form_is_encoded_once():
    template = "a=<X>&b=${ urlencode(input.x) }&c=${ config.path }"
    body = sent("application/x-www-form-urlencoded", template, HOSTILE, Other="${ 1 }")
    assert parse_qsl(body) == [("a", HOSTILE), ("b", HOSTILE), ("c", "v1/a&b")]


@pytest.mark.parametrize(
    ("content_type", "template", "body"),
    [
        ("text/xml", "<X>", "<a>&"),
        ("text/xml", "<X>\n", "<a>&\n"),
        ("application/x-www-form-urlencoded", "$: input.x", "<a>&"),
        ("text/plain", "a <X>", "a <a>&"),
        ("${ 'text/xml' }", "a <X>", "a <a>&"),
    ],
)
def test_a_whole_document_or_one_of_another_type_is_sent_as_it_is(content_type, template, body):
    assert sent(content_type, template, "<a>&") == body


def test_escaping_does_not_take_a_body_past_the_limit():
    run = fetch('"' * 3_000_000, headers={"Content-Type": "text/xml"}, body=expand("<a><X></a>"))
    assert run.step().ending == ("failed", "engine.expression")
