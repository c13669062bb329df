"""The names of worker pools."""

import re

from stepwell_schema.definition.fields import Fields
from stepwell_schema.values import dumps

_NAME = re.compile(r"[a-z][a-z0-9_-]{0,62}")


def pool_name_fault(name: str) -> str | None:
    if _NAME.fullmatch(name):
        return None
    return (
        f"{dumps(name[:80])} is not a pool's name, which is a lower-case letter "
        "and then up to 62 of a-z, 0-9, _ and -"
    )


def read_pool(fields: Fields, *, default: str) -> str:
    name = fields.text("pool")
    if name is None:
        return default
    if fault := pool_name_fault(name):
        fields.at("pool").add(fault)
        return default
    return name
