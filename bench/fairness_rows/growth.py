"""Rows about rate limits' queues, and about what is stored."""

from fairness_rows.trial import Row

ROWS: dict[str, Row] = {}
