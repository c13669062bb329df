"""A webhook's document, its signatures, and what its templates make of a request."""

import base64
import hmac
from datetime import UTC, datetime
from decimal import Decimal

import pytest
import standardwebhooks
from stripe import WebhookSignature

from stepwell_schema.problems import Problems
from stepwell_schema.webhook import read_webhook
from stepwell_schema.webhook_requests import HookRequest, UnusableRequest, interpret
from stepwell_schema.webhook_signatures import (
    SCHEMES,
    BadSecret,
    BadSignature,
    Verification,
    verify,
)

NOW = 1_900_000_000
SECRET = "whsec_" + base64.b64encode(b"twenty-three bytes long").decode()
OTHER = "whsec_" + base64.b64encode(b"somebody else's").decode()
BODY = '{"note": "café",  "n": 1}'.encode()
FORM = {"content-type": b"application/x-www-form-urlencoded; charset=utf-8"}
HOW = {
    "stripe": Verification(scheme="stripe"),
    "standard": Verification(scheme="standard"),
    "hex": Verification(scheme="hmac_sha256", header="X-Sig", prefix="sha256="),
    "base64": Verification(scheme="hmac_sha256", header="X-Sig", encoding="base64"),
    "token": Verification(scheme="token", header="X-Sig"),
}


def signed(kind, secret=SECRET, at=NOW):
    digest = hmac.digest(secret.encode(), BODY, "sha256")
    if kind == "stripe":
        header = WebhookSignature.generate_signature_header(BODY.decode(), secret, timestamp=at)
        return {"stripe-signature": header.encode()}
    if kind == "standard":
        moment = datetime.fromtimestamp(at, UTC)
        signature = standardwebhooks.Webhook(secret).sign("m1", moment, BODY.decode())
        texts = {"webhook-id": "m1", "webhook-timestamp": str(at), "webhook-signature": signature}
        return {name: text.encode() for name, text in texts.items()}
    values = {
        "hex": b"sha256=" + digest.hex().upper().encode(),
        "base64": base64.b64encode(digest),
        "token": secret.encode(),
    }
    return {"x-sig": values[kind]}


def passes(kind, headers, body=BODY):
    try:
        verify(HOW[kind], SECRET, headers, body, now_s=NOW)
    except BadSignature:
        return False
    return True


@pytest.mark.parametrize("kind", HOW)
def test_only_the_secret_and_the_very_bytes_pass(kind):
    assert passes(kind, signed(kind))
    assert not passes(kind, signed(kind, OTHER))
    assert not passes(kind, {})
    assert passes(kind, signed(kind), BODY.replace(b"  ", b" ")) == (kind == "token")


@pytest.mark.parametrize("kind", HOW)
def test_a_header_that_is_altered_or_odd_is_only_a_bad_signature(kind):
    good = signed(kind)
    odd = [
        b"",
        b"\xff\x00",
        b",",
        b"t=,v1=",
        b"v1,",
        b"sha256=",
        b"t=" + b"9" * 5000,
        b"-1",
        b"1e9",
    ]
    for name, value in good.items():
        flipped = [value[:i] + b"!" + value[i + 1 :] for i in range(len(value))]
        assert [one for one in odd + flipped if passes(kind, good | {name: one})] == []


@pytest.mark.parametrize("kind", ["stripe", "standard"])
def test_a_signature_holds_for_five_minutes_either_way(kind):
    ages = (-301, -300, 300, 301)
    assert [passes(kind, signed(kind, at=NOW - age)) for age in ages] == [False, True, True, False]


def test_one_good_signature_among_several_is_enough():
    old, new = (signed("stripe", one)["stripe-signature"] for one in (OTHER, SECRET))
    assert passes("stripe", {"stripe-signature": old + b",v0=00," + new.partition(b",")[2]})
    assert not passes("stripe", {"stripe-signature": new.replace(b"v1=", b"v0=")})
    both = b" ".join(signed("standard", one)["webhook-signature"] for one in (OTHER, SECRET))
    assert passes("standard", signed("standard") | {"webhook-signature": both})


@pytest.mark.parametrize(
    ("scheme", "secret"),
    [*((one, text) for one in SCHEMES for text in ("", " \n")), ("standard", "whsec_")],
)
def test_an_empty_secret_verifies_nothing(scheme, secret):
    with pytest.raises(BadSecret):
        verify(Verification(scheme=scheme, header="x"), secret, {"x": b""}, b"", now_s=NOW)


VERIFY = {"scheme": "token", "header": "X-Token", "secret": "s"}
EVENT = {"name": "paid", "key": "$: body.id"}


def read(**changes):
    problems = Problems()
    webhook = read_webhook({"name": "w", "verify": VERIFY, "event": EVENT} | changes, problems)
    return webhook or "\n".join(map(str, problems.found))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"name": "a/b"}, "name: must be 1 to 63"),
        ({"verify": None}, "verify: is required"),
        ({"verify": {"scheme": "strip", "secret": "s"}}, 'did you mean "stripe"'),
        ({"verify": {"scheme": "stripe"}}, "exactly one of secret_config"),
        ({"verify": VERIFY | {"secret": ""}}, "verify.secret: is required"),
        ({"verify": VERIFY | {"secret": " "}}, "verify.secret: must not be empty"),
        ({"verify": VERIFY | {"secret": "${ config.k }"}}, "is not a template"),
        ({"verify": VERIFY | {"header": None}}, "verify.header: is required"),
        ({"verify": VERIFY | {"header": "X_Token"}}, "must be a header's name"),
        ({"verify": VERIFY | {"prefix": "a"}}, "only for the scheme hmac_sha256"),
        ({"verify": {"scheme": "standard", "secret": "whsec_!"}}, "and then base64"),
        ({"secret": "s"}, "it belongs under `verify`"),
        ({"start": {"process": "p"}}, "exactly one of event and start"),
        ({"when": "$: body.a"}, "without `$:`"),
        ({"when": "startswith(body.a, 'b')"}, "starts_with"),
        ({"event": {"name": "paid"}}, "event.key: is required"),
        ({"event": EVENT | {"key": "body.id"}}, 'write "$: body.id"'),
        ({"event": EVENT | {"data": "$: bdy.a"}}, 'did you mean "body"'),
        ({"event": EVENT | {"data": {"a": "$: config.k"}}}, "reads `config`"),
        ({"event": EVENT | {"id": "body.id"}}, "the same for every request"),
        ({"event": EVENT | {"ttl_ms": 0}}, "event.ttl_ms: must be a whole number"),
        ({"event": EVENT | {"data": "x" * 70_000}}, "over the limit of 64 KiB"),
        ({"event": None, "start": {"process": "$: body.p"}}, "cannot be a template"),
        ({"event": None, "start": {"process": "p", "labels": {"a b": "c"}}}, '"a b" must be'),
    ],
)
def test_a_fault_in_the_document_is_named(changes, message):
    assert message in read(**changes)


def seen(template, body=b"", headers=None, query=b""):
    webhook = read(event={"name": "n", "key": "k", "data": template})
    return interpret(webhook, HookRequest(headers or {}, query, body)).data


def test_a_body_is_json_or_a_form():
    assert seen("$: body", b'{"a": 0.10}') == {"a": Decimal("0.10")}
    assert seen("$: body", b'{"a": "b=c"}', FORM) == {"a": "b=c"}
    assert seen("$: body", b"a=1+%C3%A9&b=&c=1&c=2", FORM) == {"a": "1 é", "b": "", "c": ["1", "2"]}
    assert seen(["$: body", "$: query.shop"], query=b"shop=7") == [None, "7"]


def test_headers_are_read_in_any_case_and_hold_no_credential():
    headers = {"x-kind": b"push", "x-token": b"s", "cookie": b"c", "authorization": b"a"}
    assert seen("$: headers", headers=headers) == {"x-kind": "push"}
    assert seen("$: [headers['X-Kind'], headers['X-Token']]", headers=headers) == ["push", None]


@pytest.mark.parametrize(
    ("body", "headers", "message"),
    [
        (b"id=private", {}, "cannot be read as JSON"),
        (b"id=private%ff", FORM, "the form is not UTF-8"),
        (b"a=private&" * 1001, FORM, "over the limit of 1000 fields"),
        (b'{"on": "private"}', {}, "when: must be a boolean, not a string"),
        (b'{"on": true, "id": ["private"]}', {}, "event.key: must be a string or a whole number"),
        (b'{"on": true, "id": "private\\u0000"}', {}, "event.key: the value has a control"),
        (b'{"on": true, "id": 7}', {}, "event.id: must be a string or a whole number, not null"),
    ],
)
def test_an_unusable_request_is_explained_without_its_values(body, headers, message):
    webhook = read(when="body.on", event=EVENT | {"id": "$: body.event"})
    with pytest.raises(UnusableRequest, match=message) as refusal:
        interpret(webhook, HookRequest(headers, b"", body))
    assert "private" not in str(refusal.value)
