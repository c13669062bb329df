"""Static types: what they are (`model`), and what can be done with them."""

from stepwell_schema.types.from_schema import SchemaTypes
from stepwell_schema.types.model import Type, holds_secret
from stepwell_schema.types.to_schema import json_schemas

__all__ = ["SchemaTypes", "Type", "holds_secret", "json_schemas"]
