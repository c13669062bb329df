"""The `auth` and `tls` keys of a fetch: what the request carries, and what must be hidden."""

from base64 import b64encode
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from urllib.parse import quote, urlencode

from stepwell_engine.machine.actions.fetch_url import UnsafeUrl, join_url
from stepwell_engine.machine.http import Request, Tls, TokenRequest
from stepwell_engine.machine.outcomes import EngineFailure, Failed
from stepwell_engine.machine.run import Run
from stepwell_schema.checker.actions import OPTIONAL_CREDENTIALS
from stepwell_schema.definition import Auth, Fetch
from stepwell_schema.expressions import Template
from stepwell_schema.expressions.blocks import evaluate_pieces
from stepwell_schema.values import kind_of


def with_credentials(run: Run, action: Fetch, request: Request) -> Request | Failed:
    """Return the request with the action's `auth` and `tls`, or why it cannot be sent."""
    if tls := _evaluate(run, action.tls):
        if ("cert" in tls) != ("key" in tls):
            return Failed("pre.error", "one of `tls.cert` and `tls.key` is null; give both or none")
        request = replace(request, tls=Tls(**tls))
    if not (auth := action.auth):
        return request
    values = _evaluate(run, auth.values)
    headers = {k: v for k, v in request.headers.items() if k.lower() != "authorization"}
    if auth.kind == "oauth2":
        try:
            return replace(request, headers=headers, oauth2=_token_request(run, auth, values))
        except UnsafeUrl as refusal:
            return Failed("pre.auth", f"no token from `token_url`: {refusal}")
    if auth.kind == "bearer":
        headers["Authorization"] = f"Bearer {values['bearer']}"
    elif ":" in values["user"]:
        return Failed("pre.error", "`auth.basic.user` holds a colon, which Basic cannot carry")
    else:
        headers["Authorization"] = f"Basic {_basic_login(values)}"
    return replace(request, headers=headers)


def note_credentials(run: Run, action: Fetch) -> None:
    """Treat the action's credentials as secrets for the rest of this step, marked or not."""
    if not (run.secrets and action.has_credentials):
        return
    # A template that fails is reported where its value is needed.
    with suppress(EngineFailure):
        values = _evaluate(run, {**action.tls, **(action.auth.values if action.auth else {})})
        secrets = [values[key] for key in action.secret_templates if key in values]
        if values.get("password") == "":
            secrets.append(values["user"])
        encoded = [_base64(secret) for secret in secrets]
        if action.auth and action.auth.kind != "bearer":
            encoded.append(_basic_login(values))
        run.secrets.add_sent([text for text in (*secrets, *encoded) if text])


def _evaluate(run: Run, templates: Mapping[str, Template]) -> dict[str, str]:
    """Return the text of each template, leaving out the optional ones that give null."""
    texts = {}
    for key, template in templates.items():
        value = run.evaluate(template)
        if isinstance(value, str):
            texts[key] = value
        elif value is not None or key not in OPTIONAL_CREDENTIALS:
            raise run.unusable(template.path, f"must be a string, not {kind_of(value)}")
    return texts


def _token_request(run: Run, auth: Auth, values: Mapping[str, str]) -> TokenRequest:
    pieces = evaluate_pieces(auth.values["token_url"], run.evaluate)
    url = values["token_url"] if pieces is None else join_url(pieces)
    form = {key: _bytes(values[key]) for key in ("scope", "audience") if values.get(key)}
    body = urlencode({"grant_type": b"client_credentials", **form}).encode()
    return TokenRequest(url, f"Basic {_basic_login(values)}", body)


def _basic_login(values: Mapping[str, str]) -> str:
    """Return what follows `Basic` in the header, for a user or for an OAuth client."""
    if "user" in values:
        return _base64(f"{values['user']}:{values['password']}")
    # OAuth 2.0 has both parts percent-encoded first, so an id may hold a colon.
    parts = (quote(_bytes(values[key]), safe="") for key in ("client_id", "client_secret"))
    return _base64(":".join(parts))


def _base64(text: str) -> str:
    return b64encode(_bytes(text)).decode()


def _bytes(text: str) -> bytes:
    # An environment variable need not be UTF-8.
    return text.encode(errors="surrogateescape")
