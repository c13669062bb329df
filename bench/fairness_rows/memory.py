"""Rows about large trees and large requests."""

from fairness_rows.trial import Row

ROWS: dict[str, Row] = {}
