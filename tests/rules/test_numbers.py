"""Exact numbers, and times, in logic."""

from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal

import pytest

from stepwell.rules import InvalidMessage, Ruleset
from tests.rules.builders import put, rule, run, task, var

WHOLE, FRACTION = 12345678901234567890123, Decimal("0.12345678901234567890123")
THIRD = Decimal("0." + "3" * 34)
DATA = {"prices": [0.1, 0.2, 0.3], "whole": WHOLE, "fraction": FRACTION}
PRICES = var("data.prices")


def value_of(logic):
    """The result, or the `type` of what was thrown."""
    return run(put("t", {"temp_data.x": {"try": [logic, var("type")]}}), data=DATA).temp_data["x"]


@pytest.mark.parametrize(
    ("logic", "expected"),
    [
        ({"==": [{"+": [19.99, 4.20]}, 24.19]}, True),
        ({"floor": {"*": [19.99, 100]}}, 1999),
        ({"ceil": {"*": [1.1, 100]}}, 110),
        ({"-": [0.3, 0.1]}, 0.2),
        ({"-": [1, 0.1, 0.2]}, 0.7),
        ({"-": var("data.fraction")}, -FRACTION),
        ({"*": [1.1, 1.1, 10]}, 12.1),
        ({"*": [2.5, 2]}, 5),
        ({"/": [0.3, 0.1]}, 3),
        ({"/": [1, 3]}, THIRD),
        ({"/": [7, 2, 7]}, 0.5),
        ({"%": [0.3, 0.1]}, 0),
        ({"%": [-7.5, 2]}, -1.5),
        ({"%": [-7, 2]}, -1),
        ({"+": PRICES}, 0.6),
        ({"reduce": [PRICES, {"+": [var("accumulator"), var("current")]}, 0]}, 0.6),
        ({"map": [PRICES, {"*": [var(""), 3]}]}, [0.3, 0.6, 0.9]),
        ({"+": ["0.1", "0.2"]}, 0.3),
        ({"cat": ["EUR ", {"+": [0.1, 0.2]}]}, "EUR 0.3"),
        ({"+": [2**63 - 1, 1]}, 2**63),
        ({"+": [var("data.whole"), 1]}, WHOLE + 1),
        ({"+": [str(WHOLE), 0.5]}, Decimal(f"{WHOLE}.5")),
        ({"abs": -WHOLE}, WHOLE),
        ({"==": [str(WHOLE), WHOLE + 1]}, False),
        ({"==": [str(FRACTION), var("data.fraction")]}, True),
        ({"===": [1e23, 10**23]}, True),
        ({"<": [0.1, Decimal("0.100000000000000001")]}, True),
        ({">": [str(WHOLE + 1), WHOLE]}, True),
        ({"in": [WHOLE, [WHOLE + 1]]}, False),
        ({"max": [0.1, Decimal("0.100000000000000001")]}, Decimal("0.100000000000000001")),
        ({"sort": [{"merge": [WHOLE + 1, 0.5, WHOLE]}]}, [0.5, WHOLE, WHOLE + 1]),
        ({"distinct": [[WHOLE, WHOLE + 1, 2, 2.0]]}, [WHOLE, WHOLE + 1, 2]),
        ({"type": var("data.fraction")}, "number"),
        ({"cat": [var("data.fraction"), "/", [[WHOLE]]]}, f"{FRACTION}/[{WHOLE}]"),
        ({"*": ["100s", 0.29]}, "0d:0h:0m:29s"),
        ({"/": ["33s", 1.1]}, "0d:0h:0m:30s"),
        ({"/": [1.5, 0]}, "NaN"),
        ({"%": [1.5, 0]}, "NaN"),
        ({"*": ["1e600", "1e600"]}, "NaN"),
        ({"+": ["1e999999", 1]}, "NaN"),
        ({"+": ["NaN", 1]}, "NaN"),
        ({"round": [2.5]}, 3),
        ({"round": -2.5}, -3),
        ({"round": [1.005, 2]}, 1.01),
        ({"round": ["-1.005", 2]}, -1.01),
        ({"round": [1250, -2]}, 1300),
        ({"round": [{"/": [10, 3]}, 2]}, 3.33),
        ({"round": [var("data.absent")]}, "Invalid Arguments"),
        ({"round": [1.5, 0.5]}, "Invalid Arguments"),
        ({"round": [1.5, 10**9]}, "Invalid Arguments"),
        ({"round": [1.5, 1, 1]}, "Invalid Arguments"),
    ],
)
def test_arithmetic_is_decimal(logic, expected):
    assert repr(value_of(logic)) == repr(expected)


def test_long_numbers_pass_through_every_function_and_the_audit_trail():
    text = f"[{WHOLE},{FRACTION}]"

    def keep(ctx, config):
        ctx.set("data.kept", [ctx.get("data.parsed"), ctx.eval(config), ctx.payload["long"]])

    tasks = [
        task("parse", "parse_json", {"source": "payload.text", "target": "parsed"}),
        put("copy", {"data.copy": {"same": [var("data.parsed")]}}),
        task("keep", "keep", {"var": "data.copy"}),
        task("json", "publish_json", {"source": "copy", "target": "json"}),
        task("pretty", "publish_json", {"source": "copy", "target": "pretty", "pretty": True}),
        task("xml", "publish_xml", {"source": "copy.1", "target": "xml"}),
    ]
    ruleset = Ruleset(rule(*tasks), functions={"keep": keep}, operators={"same": lambda x: x})
    result = ruleset.run(payload={"text": text, "long": [WHOLE, FRACTION]})
    assert result.data["kept"] == [[WHOLE, FRACTION]] * 3
    assert result.audit_trail[0]["changes"][0]["new_value"] == [WHOLE, FRACTION]
    assert result.data["json"] == "".join(result.data["pretty"].split()) == text
    assert result.data["xml"] == f"<root>{FRACTION}</root>"


@pytest.mark.parametrize("text", ["[1e999]", "[1e-999]", "[1e99999999999999999999]"])
def test_text_with_a_number_out_of_range_is_not_parsed(text):
    result = run(task("t", "parse_json", {"source": "payload", "target": "a"}), payload=text)
    assert result.data == {"a": text}


def test_a_programs_own_round_is_the_one_called():
    ruleset = Ruleset(rule(put("t", {"data.a": {"round": [2.5]}})), operators={"round": round})
    assert ruleset.run().data == {"a": 2}


NOON = "2026-03-01T12:00:00Z"


@pytest.mark.parametrize(
    "same",
    [
        "2026-03-01T07:00:00-05:00",
        "2026-03-01T07:00:00-0500",
        "2026-03-01T07:00:00.000-0500",
        "2026-03-01T07:00:00-05",
        "2026-03-01T07:00-05:00",
        "2026-03-01 17:30:00 +0530",
        "2026-03-01T07:00:00,0-0500",
        "2026-03-01T12:00",
        "2026-03-01 12:00:00",
    ],
)
def test_a_time_with_any_form_of_offset_is_an_instant(same):
    before = "2026-03-01T11:00:00Z"
    checks = [
        {"==": [same, NOON]},
        {"===": [same, NOON]},
        {"<": [before, same]},
        {"<=": [NOON, same, NOON]},
        {"in": [same, [NOON]]},
        {"===": [{"date_diff": [same, before, "hours"]}, 1]},
        {"===": [{"-": [{"datetime": same}, before]}, "1h"]},
        {"===": [{"sort": [{"merge": [same, before]}]}, [before, same]]},
    ]
    assert value_of(checks) == [True] * len(checks)


def test_now_is_the_time_of_the_run():
    ruleset = Ruleset(rule(put("t", {"data.now": {"now": []}})))
    given = datetime(2026, 3, 1, 7, 0, 0, 250_000, timezone(timedelta(hours=-5)))
    result = ruleset.run(now=given)
    assert result.data == {"now": NOON}
    assert datetime.fromisoformat(result.metadata["processed_at"]) == given

    before = datetime.now(UTC).replace(microsecond=0)
    assert before <= datetime.fromisoformat(ruleset.run().data["now"]) <= datetime.now(UTC)
    with pytest.raises(InvalidMessage, match="now: must be a datetime with a time zone"):
        ruleset.run(now=given.replace(tzinfo=None))
