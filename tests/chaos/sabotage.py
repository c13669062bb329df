"""Runs a worker that lacks one safeguard, to show that the checker notices."""

import sys

from stepwell_workers.__main__ import main  # isort: skip (it patches the standard library)

from stepwell_engine.store import steps, writer

# The statement, and the part of it that is taken out.
SAFEGUARDS = {
    "fence": (
        writer,
        "_SAVE",
        "AND i.claim IS NOT DISTINCT FROM c.claim AND i.revision = c.revision",
    ),
    "attempt-record": (
        steps,
        "_CLAIM_IF_DUE",
        "+ (i.claim IS NOT NULL AND i.claim <> request.claim)::integer",
    ),
}

if __name__ == "__main__":
    module, name, part = SAFEGUARDS[sys.argv.pop()]
    assert part in getattr(module, name), f"{name} has changed"
    setattr(module, name, getattr(module, name).replace(part, ""))
    sys.exit(main())
