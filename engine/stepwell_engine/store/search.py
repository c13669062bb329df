"""Finds labels by their value alone."""

from stepwell_engine.store.database import Connection

MAX_LABEL_KEYS = 200

# Hops through the index from key to key: ";" is the character after ":", so it skips a key's rows.
_LABELS_WITH_VALUE = f"""
    WITH RECURSIVE keys (key) AS (
        SELECT split_part(min(label), ':', 1) FROM stepwell.labels
        UNION ALL
        SELECT (SELECT split_part(min(label), ':', 1) FROM stepwell.labels WHERE label > key || ';')
        FROM keys WHERE key IS NOT NULL
    )
    SELECT found.label FROM (SELECT key FROM keys LIMIT {MAX_LABEL_KEYS}) AS first_keys, LATERAL (
        SELECT label FROM stepwell.labels WHERE label = key || ':' || %s
        ORDER BY created_at LIMIT 1
    ) AS found
"""


def labels_with_value(connection: Connection, value: str) -> list[str]:
    """List each `key:value` that some instance has, among the first `MAX_LABEL_KEYS` keys."""
    return [label for (label,) in connection.execute(_LABELS_WITH_VALUE, [value])]
