"""JSON Schemas as tables of fields. A reference becomes a link, so no schema is entered twice."""

from collections.abc import Iterator
from typing import NamedTuple

from stepwell_api.fields import NAME_KEYWORDS
from stepwell_engine.records import Object
from stepwell_schema.values import dumps

# The keywords of the least and the most, and what they count.
_RANGES = (
    ("minimum", "maximum", ""),
    ("minLength", "maxLength", " character"),
    ("minItems", "maxItems", " item"),
    ("minProperties", "maxProperties", " key"),
)
_INSIDE = {"items": "each item", "propertyNames": "each key", "additionalProperties": "each value"}


class Kind(NamedTuple):
    """One type that a value may have: some words, then perhaps the name of a schema."""

    words: str
    link: str | None = None


class Field(NamedTuple):
    name: str
    kinds: list[Kind]
    required: bool
    description: str
    """Markdown, as are the bounds."""
    bounds: list[str]


class Table(NamedTuple):
    """`whole` is the value itself, and has no name."""

    whole: Field
    fields: list[Field]


def link_of(schema: Object) -> str | None:
    return schema["$ref"].rpartition("/")[2] if "$ref" in schema else None


def tables(schema: Object) -> list[Table]:
    """One for each form that the value may take."""
    return [Table(field("", form), list(_fields(form, ""))) for form in _forms(schema)]


def field(name: str, schema: Object, *, required: bool = False) -> Field:
    kinds, bounds = list(dict.fromkeys(_kinds(schema))), list(dict.fromkeys(_bounds(schema)))
    return Field(name, kinds, required, schema.get("description", ""), bounds)


def _forms(schema: Object) -> list[Object]:
    forms: list[Object] = schema.get("anyOf", [schema])
    return forms


def _fields(schema: Object, path: str) -> Iterator[Field]:
    prefix = f"{path}." if path else ""
    for form in _forms(schema):
        for key, inner in form.get("properties", {}).items():
            yield field(prefix + key, inner, required=key in form.get("required", ()))
            yield from _fields(inner, prefix + key)
        for pattern, inner in form.get("patternProperties", {}).items():
            yield field(f"{prefix}/{pattern}/", inner)
        if isinstance(values := form.get("additionalProperties"), dict):
            yield from _fields(values, f"{prefix}*")
        if "items" in form:
            yield from _fields(form["items"], f"{path}[]")
        for case in form.get("allOf", ()):
            tests = case["if"]["properties"].items()
            when = " and ".join(f"`{key}` is `{dumps(test['const'])}`" for key, test in tests)
            yield field(f"{prefix}…", case["then"] | {"description": f"The fields if {when}."})


def _kinds(schema: Object) -> Iterator[Kind]:
    for form in _forms(schema):
        if link := link_of(form):
            yield Kind("", link)
        elif "type" in form:
            for name in [form["type"]] if isinstance(form["type"], str) else form["type"]:
                is_refined = form.get("if") == {"type": name}
                yield from _kinds_of_type(name, form | form["then"] if is_refined else form)
        elif "const" in form:
            yield Kind(dumps(form["const"]))
        elif "enum" in form and all(isinstance(choice, str) for choice in form["enum"]):
            yield Kind("string")
        else:
            yield Kind("any JSON")


def _kinds_of_type(name: str, schema: Object) -> list[Kind]:
    inner = schema.get({"array": "items", "object": "additionalProperties"}.get(name, ""))
    if name == "object" and (link := link_of(schema)):
        return [Kind("", link)]
    if isinstance(inner, dict):
        holder = "array" if name == "array" else "map"
        return [Kind(f"{holder} of {kind.words}", kind.link) for kind in _kinds(inner)]
    return [Kind(schema.get("format", name) if name == "string" else name)]


def _bounds(schema: Object) -> Iterator[str]:
    for form in _forms(schema):
        for least, most, unit in _RANGES:
            if least in form or most in form:
                yield _range_text(form.get(least), form.get(most), unit)
        if "exclusiveMinimum" in form:
            yield f"above {form['exclusiveMinimum']:,}"
        if "const" in form and "type" in form:
            yield f"always `{dumps(form['const'])}`"
        if "enum" in form:
            yield "one of " + ", ".join(f"`{one}`" for one in form["enum"] if one is not None)
        if pattern := form.get("pattern"):
            is_name = pattern == NAME_KEYWORDS["pattern"]
            yield "no control characters" if is_name else f"text matches `{pattern}`"
        for keyword, subject in _INSIDE.items():
            if isinstance(inner := form.get(keyword), dict) and (found := list(_bounds(inner))):
                yield f"{subject}: {', '.join(found)}"


def _range_text(least: int | None, most: int | None, unit: str) -> str:
    if unit and (least if most is None else most) != 1:
        unit += "s"
    if most is None:
        return f"at least {least:,}{unit}"
    return f"at most {most:,}{unit}" if least is None else f"{least:,} to {most:,}{unit}"
