"""Shorthands for checking definitions, and a small notation for schemas and inferred types."""

from stepwell_schema.checker import check_types, infer
from stepwell_schema.definition import read_definition
from stepwell_schema.types import json_schemas
from stepwell_schema.values import decode, encode

NULL, BOOLEAN, INTEGER = {"type": "null"}, {"type": "boolean"}, {"type": "integer"}
NUMBER, STRING = {"type": "number"}, {"type": "string"}


def obj(optional=None, /, **required):
    return {"type": "object", "properties": required | (optional or {}), "required": [*required]}


def array(items):
    return {"type": "array", "items": items}


def dictionary(values):
    return {"type": "object", "additionalProperties": values}


def either(*arms):
    return {"anyOf": [*arms]}


def secret(schema):
    return schema | {"secret": True}


CARD = obj(kind={"const": "card"}, last4=STRING)
BANK = obj(kind={"enum": ["bank", "wire"]}, iban=STRING)
INPUT = obj(
    {"oi": INTEGER, "os": STRING, "ob": BOOLEAN, "oxs": array(INTEGER), "oo": obj(n=INTEGER)}
    | {"filled": INTEGER | {"default": 3}},
    i=INTEGER,
    n=NUMBER,
    s=STRING,
    b=BOOLEAN,
    z=NULL,
    u={},
    total=NUMBER,
    xs=array(INTEGER) | {"minItems": 1},
    ns=array(NUMBER),
    ss=array(STRING),
    us={"type": "array"},
    xss=array(array(INTEGER)),
    rows=array(obj({"note": STRING}, n=INTEGER)),
    o=obj(n=INTEGER),
    no=obj(n=INTEGER) | {"type": ["object", "null"]},
    d=dictionary(INTEGER),
    half=obj(n=INTEGER) | {"additionalProperties": STRING},
    mix={"type": ["integer", "string"]},
    loose=either(STRING, array(INTEGER)),
    vague=either(obj(n=INTEGER), {}),
    pay=either(CARD, BANK),
)


def task(id, switch="end", **keys):
    return {"id": id, "switch": switch, **keys}


def fetch(**keys):
    return {"type": "fetch", "url": "http://shop.invalid", **keys}


def branch(*arms):
    """A switch from (case, target) pairs and a last target."""
    *cases, last = arms
    return [*({"case": case, "goto": target} for case, target in cases), {"goto": last}]


def process(*tasks, **keys):
    """A definition whose input is `INPUT`, unless it says otherwise."""
    return {"name": "p", "input_schema": INPUT, "tasks": [*tasks], **keys}


def exporting(template, **keys):
    return process(task("a", output=template), **keys)


def read(document):
    definition, found = read_definition(decode(encode(document)))
    assert [str(problem) for problem in found] == []
    return definition


def problems(document, *children):
    known = {each.name: each for each in map(read, children)}
    definition = known[document["name"]] = read(document)
    return [str(problem) for problem in check_types(definition, lambda ref: known.get(ref.name))]


def refusal(document, *children):
    """The text of the one problem."""
    [problem] = problems(document, *children)
    return problem


def accepted(document):
    inference = infer(read(document))
    assert [str(problem) for problem in inference.problems] == []
    return inference


def output_type(document, task_id=None):
    """The spelling of a task's output type, or the process's."""
    inference = accepted(document)
    return spelling(inference.outputs[task_id] if task_id else inference.output)


def expression_type(expression):
    return output_type(exporting(f"$: {expression}"), "a")


def schema_of(inferred):
    [schema], defs = json_schemas([inferred], taken=())
    return schema, defs


def spelling(inferred):
    """Such as `null|{a: [integer], b?: string, *: unknown}`, without enums and bounds."""
    schema, defs = schema_of(inferred)

    def arms(schema, inside):
        if "$ref" in schema:
            name = schema["$ref"].rpartition("/")[2]
            return {"..."} if name in inside else arms(defs[name], inside | {name})
        if choice := schema.get("anyOf") or schema.get("oneOf"):
            return set().union(*(arms(arm, inside) for arm in choice))
        if "type" not in schema:
            return {"nothing" if "not" in schema else "unknown"}
        kinds = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
        return {arm(kind, schema, inside) for kind in kinds}

    def arm(kind, schema, inside):
        if kind == "array":
            return (
                "[]"
                if schema.get("maxItems") == 0
                else f"[{spell(schema.get('items', {}), inside)}]"
            )
        if kind != "object":
            return kind
        members = [
            f"{name}{'' if name in schema.get('required', ()) else '?'}: {spell(member, inside)}"
            for name, member in sorted(schema.get("properties", {}).items())
        ]
        if (others := schema.get("additionalProperties", False)) is not False:
            members.append(f"*: {spell({} if others is True else others, inside)}")
        return "{" + ", ".join(members) + "}"

    def spell(schema, inside):
        found = arms(schema, inside)
        if any(each.startswith("[") for each in found - {"[]"}):
            found -= {"[]"}
        return "|".join(sorted(found - {"integer"} if "number" in found else found))

    return spell(schema, frozenset())
