"""Finding what the templates in a part of a definition read."""

from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass

from stepwell_schema.expressions import Template
from stepwell_schema.expressions.compiler import Read
from stepwell_schema.schemas import Schema


def reads_of(*parts: object) -> frozenset[Read]:
    return frozenset(read for template in _templates_in(parts) for read in template.reads)


def bare_reads_of(*parts: object) -> frozenset[Read]:
    return frozenset(read for template in _templates_in(parts) for read in template.bare_reads)


def _templates_in(part: object) -> Iterator[Template]:
    """Walks every field, so that a template added to an action is never missed."""
    if isinstance(part, Template):
        yield part
    elif isinstance(part, Mapping):
        yield from _templates_in(tuple(part.values()))
    elif isinstance(part, tuple | list):
        for member in part:
            yield from _templates_in(member)
    elif is_dataclass(part) and not isinstance(part, Schema):
        yield from _templates_in([getattr(part, field.name) for field in fields(part)])
