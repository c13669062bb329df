"""Read a webhook's document: how its requests are signed, and what each one becomes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from stepwell_schema.definition import Priority
from stepwell_schema.definition.events import MAX_TTL_MS
from stepwell_schema.expressions import (
    Template,
    compile_expression,
    compile_template,
    is_typed_leaf,
    scalar_text,
)
from stepwell_schema.fields import read_choice, read_fields, read_object, read_text, wrong_kind
from stepwell_schema.labels import count_fault, key_fault
from stepwell_schema.problems import Problems, did_you_mean
from stepwell_schema.schedule import read_name, read_priority, read_short_name
from stepwell_schema.values import Json, encode, name_fault
from stepwell_schema.webhook_signatures import SCHEMES, BadSecret, Verification, signing_key

ROOTS = ("body", "headers", "query")
MAX_DOCUMENT_BYTES = 64 * 1024
MASKED = "***"
"""What a reply shows in place of `secret`. In a put it stands for the secret that is stored."""

_KEYS = ("kind", "name", "verify", "when", "event", "start")
_ADDED_BY_A_REPLY = ("updated_at", "actor")
_EVENT_KEYS = ("name", "key", "id", "data", "ttl_ms")
_START_KEYS = ("process", "channel", "input", "idempotency_key", "labels", "priority")
_VERIFY_KEYS = ("scheme", "secret", "secret_config", "header", "prefix", "encoding")
_SCHEMES_THAT_TAKE = {
    "header": ("hmac_sha256", "token"),
    "prefix": ("hmac_sha256",),
    "encoding": ("hmac_sha256",),
}
_ADVICE = {
    **dict.fromkeys(_VERIFY_KEYS, "it belongs under `verify`"),
    **dict.fromkeys(_EVENT_KEYS, "it belongs under `event`"),
    **dict.fromkeys(_START_KEYS, "it belongs under `start`"),
}
# Servers and proxies drop a header whose name has an underscore.
_HEADER_NAME = re.compile(r"[A-Za-z0-9-]{1,100}")
_CONFIG_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,99}")
_PATHS = ("body.", "body[", "headers.", "headers[")
"""How an expression begins whose `$:` was forgotten."""


@dataclass(frozen=True, slots=True)
class PostsEvent:
    name: Template
    key: Template
    id: Template | None
    data: Template
    ttl_ms: int | None


@dataclass(frozen=True, slots=True)
class StartsInstance:
    process: str
    channel: str | None
    input: Template
    idempotency_key: Template | None
    labels: Mapping[str, Template]
    priority: Priority | None


@dataclass(frozen=True, slots=True)
class Webhook:
    name: str
    verification: Verification
    when: Template | None
    effect: PostsEvent | StartsInstance
    headers_read: frozenset[str]
    """The names of the headers that its templates read, as they spell them."""


def read_webhook(document: Json, problems: Problems) -> Webhook | None:
    """Return the webhook, or report every problem and return None."""
    before = len(problems.found)
    if len(encode(document)) > MAX_DOCUMENT_BYTES:
        problems.add(f"a webhook is over the limit of {MAX_DOCUMENT_BYTES >> 10} KiB")
        return None
    written = read_object(document, problems)
    written = {key: value for key, value in written.items() if key not in _ADDED_BY_A_REPLY}
    fields = _given(read_fields(written, _KEYS, problems, _ADVICE))
    if fields.get("kind", "webhook") != "webhook":
        problems.at("kind").add('must be "webhook"')
    name = read_short_name(fields.get("name"), problems.at("name"))
    verification = _read_verification(fields.get("verify"), problems.at("verify"))
    templates = _Templates()
    when = templates.condition(fields["when"], problems.at("when")) if "when" in fields else None
    if ("event" in fields) == ("start" in fields):
        problems.add("give exactly one of event and start")
        return None
    effect = (
        _read_event(fields["event"], templates, problems.at("event"))
        if "event" in fields
        else _read_start(fields["start"], templates, problems.at("start"))
    )
    if verification is None or len(problems.found) > before:
        return None
    return Webhook(name, verification, when, effect, frozenset(templates.headers_read))


def _given(fields: dict[str, Json]) -> dict[str, Json]:
    return {key: value for key, value in fields.items() if value is not None}


def _read_verification(value: Json, problems: Problems) -> Verification | None:
    if not isinstance(value, dict):
        fault = "is required" if value is None else wrong_kind(value, ["object"])
        problems.add(f"{fault}; write {{scheme: stripe, secret_config: NAME}}, or the like")
        return None
    fields = _given(read_fields(value, _VERIFY_KEYS, problems))
    scheme = read_choice(fields.pop("scheme", None), SCHEMES, "a scheme", problems.at("scheme"))
    if fields.get("prefix") == "":
        del fields["prefix"]
    texts = {key: read_text(text, problems.at(key)) for key, text in fields.items()}
    if ("secret" in fields) == ("secret_config" in fields):
        problems.add("give exactly one of secret_config, which names a variable, and secret")
    if scheme is None:
        return None
    for key, schemes in _SCHEMES_THAT_TAKE.items():
        if key in fields and scheme not in schemes:
            problems.at(key).add(f"is only for the scheme {' or '.join(schemes)}")
    if scheme in _SCHEMES_THAT_TAKE["header"] and "header" not in fields:
        problems.at("header").add("is required; name the header that the sender fills")
    how = Verification(scheme=scheme, **texts)
    _check_verification(how, problems)
    return how


def _check_verification(how: Verification, problems: Problems) -> None:
    if how.header and not _HEADER_NAME.fullmatch(how.header):
        problems.at("header").add("must be a header's name, of letters, digits and -")
    if how.encoding:
        read_choice(how.encoding, ("hex", "base64"), "an encoding", problems.at("encoding"))
    if how.secret_config and not _CONFIG_NAME.fullmatch(how.secret_config):
        problems.at("secret_config").add(
            "must be the name of a global config variable, such as payments_hook_secret"
        )
    if is_typed_leaf(how.secret) or how.secret.startswith("${"):
        problems.at("secret").add("is not a template; name a variable with secret_config")
    elif how.secret and how.secret != MASKED:
        try:
            signing_key(how.scheme, how.secret)
        except BadSecret as fault:
            problems.at("secret").add(str(fault))


class _Templates:
    """Compiles a webhook's templates, and notes which headers they read."""

    def __init__(self) -> None:
        self.headers_read: set[str] = set()

    def value(self, source: Json, problems: Problems) -> Template:
        return self._checked(compile_template(source, problems), problems)

    def text(self, source: Json, problems: Problems) -> Template:
        """Compile a field that must give a name, a key or an id."""
        template = self.value(source, problems)
        if source in (None, ""):
            problems.add("is required")
        elif type(source) not in (str, int):
            problems.add(wrong_kind(source, ["string", "expression"]))
        elif template.is_constant and (fault := name_fault(scalar_text(source) or "")):
            problems.add(fault)
        return template

    def varying_text(self, source: Json, problems: Problems) -> Template:
        """Compile a field that tells one request from another, and so cannot be a constant."""
        before = len(problems.found)
        template = self.text(source, problems)
        if not template.reads and len(problems.found) == before:
            problems.add(
                "is the same for every request, so all but the first would count as repeats; "
                'write a template, such as "$: body.id"'
            )
        return template

    def condition(self, source: Json, problems: Problems) -> Template | None:
        if isinstance(source, bool):
            return compile_template(source, problems)
        if not (text := read_text(source, problems)):
            return None
        if is_typed_leaf(text):
            problems.add("is always an expression; write it without `$:`")
            return None
        return self._checked(compile_expression(text, problems), problems)

    def _checked(self, parsed: Template, problems: Problems) -> Template:
        template = Template(parsed.source, parsed.node, ROOTS)
        for name in sorted(template.unknown_names):
            known = f"`body`, `headers` and `query`{did_you_mean(name, ROOTS)}"
            problems.add(f"reads `{name}`, but a webhook has only {known}")
        self.headers_read |= {name for root, name in template.reads if root == "headers" and name}
        return template


def _read_event(value: Json, templates: _Templates, problems: Problems) -> PostsEvent:
    fields = _given(read_fields(value, _EVENT_KEYS, problems))
    ttl_ms = fields.get("ttl_ms")
    if ttl_ms is not None and not (type(ttl_ms) is int and 0 < ttl_ms <= MAX_TTL_MS):
        problems.at("ttl_ms").add(f"must be a whole number from 1 to {MAX_TTL_MS}, or 90 days")
    for key in ("name", "key"):
        if isinstance(text := fields.get(key), str) and text.startswith(_PATHS):
            problems.at(key).add(f'would be taken as it is; write "$: {text[:100]}"')
    return PostsEvent(
        name=templates.text(fields.get("name"), problems.at("name")),
        key=templates.text(fields.get("key"), problems.at("key")),
        id=templates.varying_text(fields["id"], problems.at("id")) if "id" in fields else None,
        data=templates.value(fields.get("data"), problems.at("data")),
        ttl_ms=ttl_ms if isinstance(ttl_ms, int) else None,
    )


def _read_start(value: Json, templates: _Templates, problems: Problems) -> StartsInstance:
    fields = _given(read_fields(value, _START_KEYS, problems))
    channel, key = fields.get("channel"), fields.get("idempotency_key")
    at_key = problems.at("idempotency_key")
    return StartsInstance(
        process=_read_literal(fields.get("process"), problems.at("process")),
        channel=None if channel is None else _read_literal(channel, problems.at("channel")),
        input=templates.value(fields.get("input"), problems.at("input")),
        idempotency_key=None if key is None else templates.varying_text(key, at_key),
        labels=_read_labels(fields.get("labels"), templates, problems.at("labels")),
        priority=read_priority(fields.get("priority"), problems.at("priority")),
    )


def _read_literal(value: Json, problems: Problems) -> str:
    name = read_name(value, problems)
    if is_typed_leaf(name) or "${" in name:
        problems.add("cannot be a template, since a sender must not choose what runs")
    return name


def _read_labels(value: Json, templates: _Templates, problems: Problems) -> dict[str, Template]:
    written = read_object(value, problems)
    for fault in filter(None, [count_fault(len(written)), *map(key_fault, written)]):
        problems.add(fault)
    return {key: templates.text(source, problems.at(key)) for key, source in written.items()}
