"""Reading a fetch action."""

from stepwell_schema.definition.bodies import check_body_and_form, read_response_format
from stepwell_schema.definition.credentials import read_auth, read_tls
from stepwell_schema.definition.fields import Fields, check_kind
from stepwell_schema.definition.keys import Kind
from stepwell_schema.definition.model import STATUS_PATTERN, Fetch
from stepwell_schema.expressions import has_interpolation, is_typed_leaf
from stepwell_schema.problems import Problems
from stepwell_schema.schemas import Defs, Schema, compile_schema
from stepwell_schema.values import dumps

_SCALAR: tuple[Kind, ...] = ("string", "number", "boolean", "null")


def read_fetch(fields: Fields, defs: Defs) -> Fetch | None:
    url = fields.template("url")
    method = fields.template("method")
    headers = fields.template("headers")
    _check_headers(fields)
    query = fields.template("query")
    _check_query(fields)
    body, form = fields.template("body"), fields.template("form")
    check_body_and_form(fields)
    accepted_status = fields.template("accepted_status")
    _check_accepted_status(fields)
    result_schema = fields.schema("result_schema", defs)
    responses = _read_responses(fields, defs)
    response_format = read_response_format(fields, result_schema, responses)
    auth, tls = read_auth(fields), read_tls(fields)
    if url is None:
        return None
    return Fetch(
        url,
        method,
        headers,
        query,
        body,
        form,
        accepted_status,
        response_format,
        result_schema,
        responses,
        auth,
        tls,
    )


def _check_headers(fields: Fields) -> None:
    for name, value in fields.mapping("headers").items():
        check_kind(value, ("string",), fields.at("headers", name))


def _check_query(fields: Fields) -> None:
    for name, value in fields.mapping("query").items():
        check_kind(value, (*_SCALAR, "array"), fields.at("query", name))
        for index, member in enumerate(value if isinstance(value, list) else []):
            check_kind(member, _SCALAR, fields.at("query", name, index))


def _check_accepted_status(fields: Fields) -> None:
    for index, pattern in enumerate(fields.array("accepted_status")):
        problems = fields.at("accepted_status", index)
        check_kind(pattern, ("string",), problems)
        if isinstance(pattern, str) and not (is_typed_leaf(pattern) or has_interpolation(pattern)):
            _check_status_pattern(pattern, problems)


def _read_responses(fields: Fields, defs: Defs) -> dict[str, Schema | None]:
    if {"responses", "result_schema"} <= fields.written:
        fields.at("responses").add("cannot stand beside `result_schema`; keep one of the two")
    responses: dict[str, Schema | None] = {}
    for key, written in fields.mapping("responses").items():
        problems = fields.at("responses", key)
        schema = None if written is None else compile_schema(written, defs, problems)
        patterns = [part.strip() for part in key.split(",")]
        # One report to a key: each repeats the key, which may be long.
        if not all(_check_status_pattern(pattern, problems) for pattern in patterns):
            continue
        if len({pattern.startswith("2") for pattern in patterns}) > 1:
            problems.add("mixes 2xx with other statuses; give them separate keys")
        repeated = set()
        for pattern in patterns:
            if pattern in responses:
                repeated.add(pattern)
            responses[pattern] = schema
        if repeated:
            problems.add(f"status {', '.join(sorted(repeated))} is declared twice")
    return responses


def _check_status_pattern(pattern: str, problems: Problems) -> bool:
    if STATUS_PATTERN.fullmatch(pattern):
        return True
    problems.add(f'{dumps(pattern)} is not a status; write three digits, or "1xx" to "5xx"')
    return False
