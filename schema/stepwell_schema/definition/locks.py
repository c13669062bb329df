"""Reading a definition's `lock`."""

from stepwell_schema.definition import keys
from stepwell_schema.definition.fields import Fields, check_name, read_fields
from stepwell_schema.definition.model import LockRule
from stepwell_schema.values import is_number

MAX_LOCK_LIMIT = 1000
"""Each hand-over counts the holders."""


def read_lock(definition: Fields) -> LockRule | None:
    if "lock" not in definition.values:
        return None
    fields = read_fields(definition.values["lock"], keys.LOCK, definition.at("lock"))
    if fields is None:
        return None
    key, limit = fields.template("key"), fields.values.get("limit", 1)
    if key and key.is_constant and isinstance(key.source, str):
        check_name(key.source, fields.at("key"))
    if unknown := sorted({root for root, _ in key.reads} - {"input"}) if key else []:
        fields.at("key").add(f"reads `{unknown[0]}`, but a lock's key can read only `input`")
        return None
    if not (is_number(limit) and 1 <= limit <= MAX_LOCK_LIMIT):
        fields.at("limit").add(f"must be from 1 to the limit of {MAX_LOCK_LIMIT}")
        return None
    return LockRule(key, int(limit)) if key else None
