from decimal import Decimal

import pytest

from stepwell_schema.config import ConfigError, compile_config, token
from stepwell_schema.problems import Problems
from tests.support.schemas import example_definition, table_rows

TEXT = {"type": "string"}


def flat(properties, **beside):
    return {"type": "object", "properties": properties, **beside}


def config_of(document, process="pay-out"):
    problems = Problems()
    config = compile_config(document, process, problems)
    assert problems.found == []
    return config


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("baseURL", "BASE_URL"),
        ("HTTPProxy", "HTTP_PROXY"),
        ("s3Bucket", "S3_BUCKET"),
        ("oauth2", "OAUTH2"),
        ("_a__B_", "A_B"),
        ("v2.café order", "V2_CAF_ORDER"),
    ],
)
def test_a_name_is_split_into_upper_case_words(name, expected):
    assert token(name) == expected


def test_the_first_source_that_is_not_empty_wins():
    config = config_of(flat({"bank": {**TEXT, "default": "default"}, "unset": TEXT}))
    own, shared = "STEPWELL_CONFIG_PAY_OUT_BANK", "STEPWELL_CONFIG_GLOBAL_BANK"
    order = [own, "GENROC_PAY_OUT_BANK", shared, "GENROC_GLOBAL_BANK"]
    for index, name in enumerate(order):
        environ = dict.fromkeys(order[:index], "") | {later: later for later in order[index:]}
        assert config.resolve(environ)["bank"] == name
    assert config.resolve({own: "own", shared: "shared"}) == {"bank": "own", "unset": None}
    assert config.resolve({own: "", shared: "shared"})["bank"] == "shared"
    assert config.resolve({shared: "", "BANK": "bare"})["bank"] == "default"


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        ("string", " 1 \n", " 1 \n"),
        ("integer", "+007", 7),
        ("integer", "-" + "9" * 30, 1 - 10**30),
        ("number", "12", 12),
        ("number", "0.10", Decimal("0.10")),
        ("number", "-.5e-2", Decimal("-0.005")),
        ("boolean", "T", True),
        ("boolean", "0", False),
    ],
)
def test_text_is_read_as_its_type(kind, text, expected):
    value = config_of(flat({"x": {"type": kind}})).resolve({"GENROC_GLOBAL_X": text})["x"]
    assert (value, type(value)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("variable", "text"),
    [
        *(({"type": "integer"}, text) for text in ["7.0", " 7", "7_7", "٧", "7\n", "7" * 5000]),
        *(({"type": "number"}, text) for text in ["NaN", "inf", "0x7", "7e9999", "7e" + "9" * 30]),
        *(({"type": "boolean"}, text) for text in ["yes", "tRUE"]),
        (TEXT, "caf\udce9"),
        ({**TEXT, "enum": ["a"]}, "hunter2"),
        ({**TEXT, "pattern": "^a"}, "hunter2"),
        ({"type": "integer", "maximum": 5}, "777"),
    ],
)
def test_an_error_names_the_variable_and_its_sources_but_not_the_value(variable, text):
    with pytest.raises(ConfigError) as caught:
        config_of(flat({"myVar": variable})).resolve({"GENROC_GLOBAL_MY_VAR": text})
    message = str(caught.value)
    assert message.startswith('config variable "myVar" ')
    assert message.endswith(
        "(looked for STEPWELL_CONFIG_PAY_OUT_MY_VAR, then GENROC_PAY_OUT_MY_VAR, "
        "then STEPWELL_CONFIG_GLOBAL_MY_VAR, then GENROC_GLOBAL_MY_VAR)"
    )
    assert text not in message


def test_a_required_variable_must_be_set():
    config = config_of(flat({"key": {**TEXT, "default": None}}, required=["key"]))
    with pytest.raises(ConfigError, match=r'"key" is required .*GENROC_PAY_OUT_KEY'):
        config.resolve({"GENROC_PAY_OUT_KEY": ""})


def test_an_assertion_on_the_whole_object_holds():
    with pytest.raises(ConfigError, match="config: has fewer keys"):
        config_of(flat({"a": TEXT}, minProperties=1)).resolve({})


def test_a_variable_is_secret_by_its_own_mark_or_that_of_the_whole():
    properties = {"a": {**TEXT, "secret": True}, "b": TEXT}
    assert [v.secret for v in config_of(flat(properties)).variables] == [True, False]
    assert [v.secret for v in config_of(flat(properties, secret=True)).variables] == [True, True]


@pytest.mark.parametrize(
    ("document", "place"),
    [
        ([], ()),
        ({"properties": {}}, ("type",)),
        (flat([]), ("properties",)),
        (flat({}, additionalProperties=True), ("additionalProperties",)),
        (flat({}, **{"$defs": {}}), ("$defs",)),
        (flat({}, anyOf=[{}]), ("anyOf",)),
        (flat({"a": True}), ("properties", "a")),
        (flat({"a": {"enum": ["x"]}}), ("properties", "a", "type")),
        (flat({"a": {"type": "object"}}), ("properties", "a", "type")),
        (flat({"a": {"type": "text"}}), ("properties", "a", "type")),
        (flat({"a": {"type": ["string", "null"]}}), ("properties", "a", "type")),
        (flat({"a": {**TEXT, "nullable": True}}), ("properties", "a", "nullable")),
        (flat({"a": {**TEXT, "$ref": "#/$defs/A"}}), ("properties", "a", "$ref")),
        (flat({"a": {**TEXT, "default": 1}}), ("properties", "a", "default")),
        (flat({"2fa": TEXT}), ("properties", "2fa")),
        (flat({"apiKey": TEXT, "API_KEY": TEXT}), ("properties", "API_KEY")),
        (flat({}, required=["a"]), ("required", 0)),
        (flat({"a": {**TEXT, "default": ""}}, required=["a"]), ("required", 0)),
    ],
)
def test_a_fault_is_reported_once_at_its_place(document, place):
    problems = Problems()
    compile_config(document, "p", problems.at("config_schema"))
    assert [problem.path for problem in problems.found] == [("config_schema", *place)]


def test_the_manual_gives_the_names_that_its_example_is_read_from():
    definition = example_definition("config.md")
    config = config_of(definition["config_schema"], definition["name"])
    names = [(variable.name, *variable.environment_names[::2]) for variable in config.variables]
    assert names == table_rows("config.md", "Variable", "Environment", "Then")
    assert config.resolve({}) == {"smtpTLSPort": 465, "mailKey": None, "dry_run": None}
