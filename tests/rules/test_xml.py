import pytest

from stepwell_engine.rules.xml import XmlError, XmlTooDeep, from_xml, to_xml


def read(text):
    return from_xml(text, max_depth=128)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("<bill/>", {}),
        ("<bill>12</bill>", {"$text": "12"}),
        (
            '<bill no="9"><to>Ng</to><paid/></bill>',
            {"@no": "9", "to": {"$text": "Ng"}, "paid": {}},
        ),
        (
            '<r><line n="1">tea</line><to/><s:line>jam</s:line><line/></r>',
            {"line": [{"@n": "1", "$text": "tea"}, {"$text": "jam"}, {}], "to": {}},
        ),
        ("<r><a><b/><b/></a><a><b/></a></r>", {"a": [{"b": [{}, {}]}, {"b": {}}]}),
        ('<r a:id="1" b:id="2" id="3"/>', {"@a:id": "1", "@b:id": "2", "@id": "3"}),
        ("<r>before <i/>after</r>", {"i": {}, "$text": "before after"}),
        ("<r>before<i/>\n </r>", {"i": {}, "$text": "before"}),
        ("<r>\n\t<i> padded </i>\n</r>", {"i": {"$text": " padded "}}),
        ("<r>\u00a0</r>", {"$text": "\u00a0"}),
        ("<r>a <![CDATA[<b> &c;]]> d</r>", {"$text": "a <b> &c; d"}),
        ("<r>ab<!-- no --><?pi no?>cd</r>", {"$text": "abcd"}),
        ("<r>&lt;&gt; &amp;&quot;&apos; &#233;&#x1F375;</r>", {"$text": "<> &\"' é🍵"}),
        (
            '<s:r xmlns="u" xmlns:s="v" xml:lang="cy" s:id="1"><t:body/></s:r>',
            {"@xmlns": "u", "@xmlns:s": "v", "@xml:lang": "cy", "@id": "1", "body": {}},
        ),
        ("\ufeff<r>é</r>\r\n", {"$text": "é"}),
        ('<?xml version="1.0" encoding="ISO-8859-1"?><!-- é --><r>é</r>', {"$text": "é"}),
        ('<?xml version="1.0" encoding="UTF-16"?><r>é</r>', {"$text": "é"}),
        ("<!DOCTYPE r><r/>", {}),
        ('<!DOCTYPE r [<!ATTLIST r added CDATA "yes">]><r/>', {}),
    ],
)
def test_xml_becomes_objects_of_strings(text, value):
    assert read(text) == value
    assert read(to_xml(value, root="r")) == value


def test_what_was_read_is_written_as_it_was():
    text = '<bill no="a&quot;&#10;&lt;"><line n="1">t&amp;a</line><line>jam</line></bill>'
    assert to_xml(read(text), root="bill") == text


def test_text_longer_than_the_parsers_buffer_stays_whole():
    assert read("<r>" + "é&amp;" * 50_000 + "</r>") == {"$text": "é&" * 50_000}


@pytest.mark.parametrize(
    "text",
    [
        "",
        "words",
        "<r>",
        "<r></s>",
        "<r/><r/>",
        "<r/>tail",
        "<r a=1/>",
        "<r>\0</r>",
        "<r>\ud800</r>",
    ],
)
def test_malformed_xml_is_refused(text):
    with pytest.raises(XmlError, match="malformed"):
        read(text)


def test_a_refusal_names_the_line():
    with pytest.raises(XmlError, match="mismatched tag: line 4"):
        read('<?xml version="1.0"?>\n<!DOCTYPE r>\n<r>\n</s>')


@pytest.mark.parametrize(
    "text",
    [
        "<r>&nbsp;</r>",
        '<!DOCTYPE r [<!ENTITY unused "x">]><r/>',
        '<!DOCTYPE r [<!ENTITY % unused "x">]><r/>',
        '<!DOCTYPE r [%unknown; <!ENTITY hidden "x">]><r/>',
        '<!DOCTYPE r SYSTEM "absent.dtd"><r>&unknown;</r>',
        '<!DOCTYPE r SYSTEM "absent.dtd"><r a="&unknown;"/>',
    ],
)
def test_any_other_entity_is_refused(text):
    with pytest.raises(XmlError, match="entity"):
        read(text)


def test_an_entity_bomb_is_refused_at_its_first_declaration():
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    with pytest.raises(XmlError, match="'e0' is not allowed"):
        read(f'<!DOCTYPE r [<!ENTITY e0 "x">{levels}]><r>&e12;</r>')


def test_an_external_entity_is_refused(tmp_path):
    private = tmp_path / "private.txt"
    private.write_text("private")
    with pytest.raises(XmlError, match="'outside' is not allowed"):
        read(f'<!DOCTYPE r [<!ENTITY outside SYSTEM "{private.as_uri()}">]><r>&outside;</r>')


def test_an_external_dtd_is_not_read(tmp_path):
    dtd = tmp_path / "r.dtd"
    dtd.write_text('<!ENTITY word "x"><!ATTLIST r added CDATA "yes">')
    assert read(f'<!DOCTYPE r SYSTEM "{dtd.as_uri()}"><r/>') == {}


def test_nesting_is_refused_at_the_first_level_past_the_limit():
    assert from_xml("<a><b><c/></b><b><c/></b></a>", max_depth=3) == {"b": [{"c": {}}] * 2}
    with pytest.raises(XmlTooDeep):
        from_xml("<a><b><c/></b></a>", max_depth=2)
    # Were this read to its end, it would be refused as malformed.
    with pytest.raises(XmlTooDeep, match="128"):
        read("<a>" * 1_000_000)


@pytest.mark.parametrize(
    ("value", "content"),
    [
        (None, ""),
        ("", ""),
        ({}, ""),
        ([], ""),
        (False, "false"),
        (7, "7"),
        (7.0, "7.0"),
        ("é & <b> \"q\" 'a'", "é &amp; &lt;b&gt; &quot;q&quot; &apos;a&apos;"),
        ({"line": [{"sku": 1}]}, "<line><item><sku>1</sku></item></line>"),
        ({"line": [{"$text": 1}, {"sku": 2}]}, "<line>1</line><line><sku>2</sku></line>"),
        ({'@a="1" b': 1, "@c": [1]}, "<_a__1__b>1</_a__1__b><_c><item>1</item></_c>"),
        ({"z": 0, "a": None}, "<a></a><z>0</z>"),
        ([[1], {"k": 0.5}], "<item><item>1</item></item><item><k>0.5</k></item>"),
    ],
)
def test_json_becomes_elements(value, content):
    assert to_xml(value, root="r") == f"<r>{content}</r>"


@pytest.mark.parametrize(
    ("key", "name"),
    [
        ("a.b-c_9", "a.b-c_9"),
        ("9lives", "_9lives"),
        ("-x", "_x"),
        ("..x", "_.x"),
        ("", "_element"),
        ("@né", "_n_"),
        ("٣", "_"),
        ("a><b\n", "a__b_"),
    ],
)
def test_keys_and_the_root_become_valid_names(key, name):
    assert to_xml({key: 1}, root=key) == f"<{name}><{name}>1</{name}></{name}>"


def test_a_blank_line_may_come_before_the_declaration():
    assert from_xml('\n<?xml version="1.0"?><a n="1"/>', max_depth=8) == {"@n": "1"}


def test_a_float_is_written_as_in_json():
    assert to_xml([1e16, 2.0], root="n") == "<n><item>1e16</item><item>2.0</item></n>"
