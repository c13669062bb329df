"""A definition's `config_schema`: variables that are read from the server's environment."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation

from stepwell_schema.problems import Problems, did_you_mean
from stepwell_schema.schemas import Mismatch, Schema, Shape, compile_defs, compile_schema
from stepwell_schema.values import MAX_DIGITS, Json, dumps, has_too_many_digits

_PREFIXES = ("STEPWELL_CONFIG", "GENROC")
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_WORD_BREAK = re.compile(r"[^A-Za-z0-9]+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_INTEGER = re.compile(r"[+-]?[0-9]+")
_NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_BOOLEANS = {
    **dict.fromkeys(("true", "True", "TRUE", "t", "T", "1"), True),
    **dict.fromkeys(("false", "False", "FALSE", "f", "F", "0"), False),
}
_COMPOSING_KEYWORDS = (
    *("$ref", "$defs", "definitions", "anyOf", "oneOf", "allOf", "nullable"),
    *("items", "prefixItems", "patternProperties"),
)


class ConfigError(ValueError):
    """The environment does not satisfy the schema. The message never holds a value."""


@dataclass(frozen=True, slots=True)
class Variable:
    name: str
    environment_names: tuple[str, ...]
    """In the order in which they are tried."""
    type: str
    secret: bool

    def error(self, fault: str) -> ConfigError:
        sources = ", then ".join(self.environment_names)
        return ConfigError(f"config variable {dumps(self.name)} {fault} (looked for {sources})")


@dataclass(frozen=True, slots=True)
class Config:
    schema: Schema
    variables: tuple[Variable, ...]

    def resolve(self, environ: Mapping[str, str]) -> dict[str, Json]:
        """Every variable by name, with null for one that has no value. Raises `ConfigError`."""
        given: dict[str, Json] = {}
        for variable in self.variables:
            for name in variable.environment_names:
                if text := environ.get(name):
                    try:
                        given[variable.name] = _READERS[variable.type](text)
                    except ValueError as error:
                        raise variable.error(str(error)) from None
                    break
        try:
            conformed = self.schema.conform(given)
        except Mismatch as mismatch:
            for variable in self.variables:
                if mismatch.path == (variable.name,):
                    raise variable.error(mismatch.message) from None
            raise ConfigError(f"config: {mismatch}") from None
        values = conformed if isinstance(conformed, dict) else given
        return {variable.name: values.get(variable.name) for variable in self.variables}


def token(name: str) -> str:
    """A name as the environment spells it: `smtpTLSPort` is `SMTP_TLS_PORT`."""
    return "_".join(filter(None, _WORD_BREAK.split(name))).upper()


def global_names(name: str) -> list[str]:
    """Where the environment may hold a global variable, in the order in which to try."""
    return [f"{start}_GLOBAL_{token(name)}" for start in _PREFIXES]


def compile_config(document: Json, process: str, problems: Problems) -> Config:
    """Report every refusal, and return a config of the variables that can be read."""
    start = len(problems.found)
    _check_flat_object(document, problems)
    # Where both complain, the rule for config is the one to follow.
    refused = {problem.path for problem in problems.found[start:]}
    general = Problems([], problems.path, problems.task)
    schema = compile_schema(document, compile_defs(None, general), general)
    problems.found.extend(problem for problem in general.found if problem.path not in refused)

    root = schema.node if isinstance(schema.node, Shape) else Shape()
    scopes = dict.fromkeys([token(process), "GLOBAL"])
    prefixes = [f"{start}_{scope}_" for scope in scopes for start in _PREFIXES]
    variables = tuple(
        Variable(
            name,
            environment_names=tuple(prefix + token(name) for prefix in prefixes),
            type=node.types[0],
            secret=root.secret or node.secret,
        )
        for name, node in root.properties.items()
        if isinstance(node, Shape) and node.types and node.types[0] in _READERS
    )
    return Config(schema, variables)


def _check_flat_object(document: Json, problems: Problems) -> None:
    if not isinstance(document, dict):
        problems.add("must be a schema with type: object")
        return
    if document.get("type") not in ("object", ["object"]):
        problems.at("type").add("must be object, with a property for each variable")
    _refuse_keywords(document, problems)
    properties = document.get("properties", {})
    if not isinstance(properties, dict):
        return
    names_by_token: dict[str, str] = {}
    for name, variable in properties.items():
        place = problems.at("properties", name)
        if not _NAME.fullmatch(name):
            place.add("a name has only ASCII letters, digits and _, and starts with no digit")
        elif (other := names_by_token.setdefault(token(name), name)) != name:
            place.add(f"{dumps(other)} and {dumps(name)} are both {token(name)} in the environment")
        _check_variable(variable, place)
    required = document.get("required")
    for index, required_name in enumerate(required if isinstance(required, list) else []):
        if isinstance(required_name, str):
            _check_required(required_name, properties, problems.at("required", index))


def _check_variable(variable: Json, problems: Problems) -> None:
    expected = f"exactly one type out of {', '.join(_READERS)}"
    if not isinstance(variable, dict):
        problems.add(f"must be a schema with {expected}")
    elif not any(variable.get("type") in (name, [name]) for name in _READERS):
        got = f", got {dumps(variable['type'])}" if "type" in variable else ""
        problems.at("type").add(f"a config variable has {expected}{got}")
    else:
        _refuse_keywords(variable, problems, "properties", "required")


def _check_required(name: str, properties: dict[str, Json], problems: Problems) -> None:
    variable = properties.get(name)
    if name not in properties:
        problems.add(f"{dumps(name)} is not declared" + did_you_mean(name, properties))
    elif isinstance(variable, dict) and variable.get("default") is not None:
        problems.add(f"{dumps(name)} is required and has a default; keep one of the two")


def _refuse_keywords(schema: dict[str, Json], problems: Problems, *others: str) -> None:
    for keyword in (*_COMPOSING_KEYWORDS, "additionalProperties", *others):
        if schema.get(keyword, False) is not False:
            problems.at(keyword).add(
                f"{keyword} is not allowed here: config is a flat object of declared variables, "
                "each with one scalar type"
            )


def _read_string(text: str) -> Json:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise ValueError("must be UTF-8 text") from None
    return text


def _read_integer(text: str) -> Json:
    if not _INTEGER.fullmatch(text):
        raise ValueError("must be an integer: digits, with an optional sign")
    return _read_number(text)


def _read_number(text: str) -> Json:
    if not _NUMBER.fullmatch(text):
        raise ValueError("must be a decimal number")
    try:
        number = Decimal(text)
    except InvalidOperation:
        number = None
    if number is None or has_too_many_digits(number):
        raise ValueError(f"is longer than the limit of {MAX_DIGITS} digits")
    return int(number) if _INTEGER.fullmatch(text) else number


def _read_boolean(text: str) -> Json:
    if text not in _BOOLEANS:
        raise ValueError(f"must be a boolean: one of {', '.join(_BOOLEANS)}")
    return _BOOLEANS[text]


_READERS: dict[str, Callable[[str], Json]] = {
    "string": _read_string,
    "integer": _read_integer,
    "number": _read_number,
    "boolean": _read_boolean,
}
