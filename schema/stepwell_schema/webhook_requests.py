"""Turn a verified request into the event or the start that its webhook makes of it."""

from dataclasses import dataclass
from urllib.parse import parse_qs

from stepwell_schema.definition import Priority
from stepwell_schema.expressions import EvaluationError, Template, scalar_text
from stepwell_schema.fields import wrong_kind
from stepwell_schema.values import InvalidJson, Json, decode, is_integer, name_fault
from stepwell_schema.webhook import PostsEvent, StartsInstance, Webhook
from stepwell_schema.webhook_signatures import Headers
from stepwell_schema.work import Allowance

MAX_FORM_FIELDS = 1000

_FORM = b"application/x-www-form-urlencoded"
_CREDENTIALS = ("authorization", "proxy-authorization", "cookie")


class UnusableRequest(ValueError):
    """The body cannot be read, or a template fails on it. The message holds no value."""


@dataclass(frozen=True, slots=True)
class HookRequest:
    headers: Headers
    query: bytes
    body: bytes


@dataclass(frozen=True, slots=True)
class EventToPost:
    name: str
    key: str
    id: str | None
    data: Json
    ttl_ms: int | None


@dataclass(frozen=True, slots=True)
class InstanceToStart:
    process: str
    channel: str | None
    input: Json
    idempotency_key: str | None
    labels: dict[str, str]
    priority: Priority | None = None


def interpret(webhook: Webhook, request: HookRequest) -> EventToPost | InstanceToStart | None:
    """Return what the request asks for, or None if the webhook's `when` is false."""
    scope = _Scope(webhook, request)
    try:
        if webhook.when and not scope.holds(webhook.when):
            return None
        if isinstance(webhook.effect, PostsEvent):
            return _event(webhook.effect, scope)
        return _start(webhook.effect, scope)
    except EvaluationError as error:
        raise UnusableRequest(str(error)) from None


class _Scope:
    """Evaluates templates on one request, with one allowance of work between them."""

    def __init__(self, webhook: Webhook, request: HookRequest) -> None:
        self._allowance = Allowance()
        self._roots: dict[str, Json] = {
            "body": _body(request),
            "headers": _headers(webhook, request.headers),
            "query": _form(request.query, "the query string"),
        }

    def value(self, template: Template) -> Json:
        return template.evaluate(self._roots, self._allowance)

    def holds(self, template: Template) -> bool:
        if not isinstance(value := self.value(template), bool):
            raise EvaluationError(template.path, wrong_kind(value, ["boolean"]).partition(";")[0])
        return value

    def identifier(self, template: Template) -> str:
        """Null is refused, since an id that is misspelt would let every repeat through."""
        value = self.value(template)
        if not (isinstance(value, str) or is_integer(value)):
            fault = wrong_kind(value, ["string", "integer"]).partition(";")[0]
            raise EvaluationError(template.path, fault)
        if text := _checked_text(template, value):
            return text
        raise EvaluationError(template.path, "must not be empty")

    def label(self, template: Template) -> str | None:
        return _checked_text(template, self.value(template))


def _checked_text(template: Template, value: Json) -> str | None:
    if isinstance(value, (list, dict)):
        raise EvaluationError(template.path, wrong_kind(value, ["string"]))
    text = scalar_text(value)
    if text and (fault := name_fault(text)):
        raise EvaluationError(template.path, f"the value {fault}")
    return text


def _event(event: PostsEvent, scope: _Scope) -> EventToPost:
    return EventToPost(
        name=scope.identifier(event.name),
        key=scope.identifier(event.key),
        id=scope.identifier(event.id) if event.id else None,
        data=scope.value(event.data),
        ttl_ms=event.ttl_ms,
    )


def _start(start: StartsInstance, scope: _Scope) -> InstanceToStart:
    labels = {key: scope.label(template) for key, template in start.labels.items()}
    return InstanceToStart(
        process=start.process,
        channel=start.channel,
        input=scope.value(start.input),
        idempotency_key=scope.identifier(start.idempotency_key) if start.idempotency_key else None,
        labels={key: text for key, text in labels.items() if text is not None},
        priority=start.priority,
    )


def _body(request: HookRequest) -> Json:
    if not (body := request.body.strip()):
        return None
    media_type = request.headers.get("content-type", b"").partition(b";")[0].strip().lower()
    # curl and some senders call their JSON a form.
    if media_type == _FORM and not body.startswith((b"{", b"[")):
        return _form(body, "the form")
    try:
        return decode(body)
    except InvalidJson as error:
        raise UnusableRequest(
            f"the body cannot be read as JSON: {error}; a form needs the type {_FORM.decode()}"
        ) from None


def _form(data: bytes, what: str) -> Json:
    """Read each field as a string, or as a list of strings if it is repeated."""
    try:
        fields = parse_qs(
            data.decode(), keep_blank_values=True, errors="strict", max_num_fields=MAX_FORM_FIELDS
        )
    except UnicodeError:
        raise UnusableRequest(f"{what} is not UTF-8") from None
    except ValueError:
        raise UnusableRequest(f"{what} is over the limit of {MAX_FORM_FIELDS} fields") from None
    return {name: texts[0] if len(texts) == 1 else [*texts] for name, texts in fields.items()}


def _headers(webhook: Webhook, headers: Headers) -> Json:
    """Give the headers that hold no credential, in lower case and as templates spell them."""
    how = webhook.verification
    hidden = (*_CREDENTIALS, how.header.lower()) if how.scheme == "token" else _CREDENTIALS
    shown: dict[str, Json] = {
        name: value.decode(errors="replace")
        for name, value in headers.items()
        if name not in hidden
    }
    spelt = {name: shown[name.lower()] for name in webhook.headers_read if name.lower() in shown}
    return shown | spelt
