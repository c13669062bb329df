"""Runs a worker that lacks one safeguard, to show that the checker notices."""

import sys

from stepwell_workers.__main__ import main  # isort: skip (it patches the standard library)

from stepwell_engine.machine import holds, lock_queue, undo_stack
from stepwell_engine.store import steps, writer


def without_fence():
    _cut(writer, "_SAVE", "AND (i.claim IS NULL OR i.claim = c.claim) AND i.revision = c.revision")


def without_attempt_record():
    _cut(steps, "_CLAIM_IF_DUE", "+ (i.claim IS NOT NULL AND i.claim <> request.claim)::integer")


def without_older_undos():
    """Only the newest undo runs."""
    pop = undo_stack.pop

    def pop_and_forget(change, older):
        pop(change, older)
        undo_stack.drop(change)

    undo_stack.pop = pop_and_forget


def without_holds():
    """An action whose outcome is unknown is taken to have done nothing."""
    assert holds.note_unknown
    holds.note_unknown = lambda instance, risk, code: None


def without_counting_holders():
    """A lock's waiters are let in as if nobody held it."""
    hand_over = lock_queue.hand_over
    lock_queue.hand_over = lambda queue: hand_over(queue._replace(holders=0))


def _cut(module, statement, part):
    assert part in getattr(module, statement), f"{statement} has changed"
    setattr(module, statement, getattr(module, statement).replace(part, ""))


SAFEGUARDS = {
    "fence": without_fence,
    "attempt-record": without_attempt_record,
    "older-undos": without_older_undos,
    "holds": without_holds,
    "holders": without_counting_holders,
}

if __name__ == "__main__":
    SAFEGUARDS[sys.argv.pop()]()
    sys.exit(main())
