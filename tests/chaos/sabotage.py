"""Runs a worker that lacks one safeguard, to show that the checker notices."""

import sys

from stepwell_workers.__main__ import main  # isort: skip (it patches the standard library)

from stepwell_engine.store import steps

# The statement, and the part of it that is taken out.
SAFEGUARDS = {
    "fence": ("_SAVE_IF_HELD", "AND i.claim = c.claim AND i.revision = c.revision"),
    "attempt-record": (
        "_CLAIM_IF_DUE",
        "+ (i.claim IS NOT NULL AND i.claim <> bid.claim)::integer",
    ),
}

if __name__ == "__main__":
    name, part = SAFEGUARDS[sys.argv.pop()]
    assert part in getattr(steps, name), f"{name} has changed"
    setattr(steps, name, getattr(steps, name).replace(part, ""))
    sys.exit(main())
