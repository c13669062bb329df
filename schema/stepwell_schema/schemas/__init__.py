"""Schemas in JSON Schema's vocabulary, and conforming values to them.

A document passes through `reader` (keywords checked, references linked), `merging` (into the
tree of `nodes`) and `conforming` (into closures). `compiler` drives the three.
"""

from stepwell_schema.schemas.compiler import Defs, Schema, compile_defs, compile_schema
from stepwell_schema.schemas.dropped import Dropped
from stepwell_schema.schemas.mismatches import Mismatch
from stepwell_schema.schemas.nodes import Choice, Node, Note, Shape, shapes_within

__all__ = [
    "Choice",
    "Defs",
    "Dropped",
    "Mismatch",
    "Node",
    "Note",
    "Schema",
    "Shape",
    "compile_defs",
    "compile_schema",
    "shapes_within",
]
