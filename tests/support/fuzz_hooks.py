"""Loaded by schemathesis. It points most generated requests at things that exist."""

import json
import os
import zlib
from pathlib import Path

import schemathesis

MAX_WAIT_MS = 30_000
SHORT_WAIT_MS = 5
# By the start of a path, and then by field or parameter.
KNOWN = json.loads(os.environ["FUZZ_KNOWN"])


@schemathesis.hook
def before_call(context, case, kwargs):
    known = {}
    for start, values in KNOWN.items():
        known |= values if case.path.startswith(start) else {}
    # The choices follow from the request, so that a seed gives the same run again.
    request = ascii((case.path_parameters, case.query, case.body))
    for part in (case.path_parameters, case.query, case.body):
        if not hasattr(part, "items"):
            continue
        for key, value in list(part.items()):
            choice, left_alone = divmod(zlib.crc32(f"{key} {request}".encode()), 4)
            if key in known and isinstance(value, str) and left_alone != 0:
                part[key] = known[key][choice % len(known[key])]
            if key == "wait_ms" and _is_long_wait(value):
                part[key] = SHORT_WAIT_MS


def _is_long_wait(value):
    if isinstance(value, list):
        return any(map(_is_long_wait, value))
    try:
        return SHORT_WAIT_MS < float(value) <= MAX_WAIT_MS
    except (TypeError, ValueError, OverflowError):
        return False


@schemathesis.hook
def after_call(context, case, response):
    with Path("statuses.txt").open("a") as statuses:
        print(response.status_code, case.operation.label, file=statuses)
