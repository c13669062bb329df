"""What a function makes of a secret is masked wherever it is shown."""

import pytest

from stepwell_engine.machine import slots
from stepwell_engine.machine.marks import mask
from stepwell_schema.values import dumps
from tests.support.machine import Driver, response

HEAD = """
input_schema:
  required: [user, pin]
  properties: {user: {type: string}, pin: {type: string, secret: true}}
"""
LOGIN = {"user": "ida", "pin": "heron-902"}
SHOWN = {"user": "ida", "pin": "***"}


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        *[(f"{name}(input.pin)", "***") for name in ("base64", "sha256", "string", "to_json")],
        ("to_json([input])", "***"),
        ("slice(input.pin, 1)", "***"),
        ("slice([1, 2], len(input.pin))", "***"),
        ("hmac_sha256(input.pin, input.user)", "***"),
        ("replace(input.user, 'a', input.pin)", "***"),
        ("match(input.pin, '[0-9]+')", "***"),
        ("first([input]).pin", "***"),
        ("sort([input], x => x.pin)", "***"),
        ("find([input], x => x.pin != '').user", "***"),
        ("base64(input.user)", "aWRh"),
        ("merge(input, {n: 1})", SHOWN | {"n": 1}),
        ("last(sort(slice(concat([], [input]), 0), x => x.user))", SHOWN),
        ("find([input], x => x.user == 'ida')", SHOWN),
    ],
)
def test_a_function_carries_the_marks_of_its_arguments(expression, expected):
    text = f'{HEAD}tasks: [{{id: t, switch: end}}]\noutput: "$: {expression}"'
    run = Driver(text, LOGIN).step()
    marks = run.value(slots.MARKS)["slots"].get(slots.OUTPUT, False)
    assert mask(marks, run.output) == expected


@pytest.mark.parametrize(
    "header",
    [
        "Key ${ base64(input.pin) }",
        "$: 'Key ' + base64(input.pin)",
        "${ 'Key ' + hmac_sha256(input.pin, 'a') + '' }",
    ],
)
def test_an_encoded_secret_is_masked_where_a_remote_quotes_it(header):
    action = f'{{type: fetch, url: "http://shop.invalid", headers: {{X-Key: "{header}"}}}}'
    run = Driver(f"{HEAD}tasks: [{{id: t, action: {action}, switch: end}}]", LOGIN)
    encoded = dict(run.request().headers)["X-Key"].removeprefix("Key ")
    run.step(response(403, body=f"no such key: {encoded}".encode()))
    assert "no such key: ***" in run.instance.error
    assert encoded not in dumps([[entry.message, entry.data] for entry in run.log])
