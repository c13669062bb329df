"""Computes the lock that a definition asks a new instance to hold."""

from stepwell_engine.machine.event_waits import BadEvent, digest_of, identifier
from stepwell_engine.machine.lock_state import Lock
from stepwell_engine.machine.marks import Marks
from stepwell_engine.machine.propagation import Propagation
from stepwell_engine.machine.scrubbing import Scrubber
from stepwell_schema.definition import Definition
from stepwell_schema.expressions import EvaluationError
from stepwell_schema.schemas import Mismatch
from stepwell_schema.values import Json
from stepwell_schema.work import Allowance


def lock_of(
    definition: Definition,
    input: Json,
    marks: Marks,
    scrubber: Scrubber | None,
    allowance: Allowance | None,
) -> Lock | None:
    """Return the lock, if the definition has one. Raise `Mismatch` if the input gives no key."""
    rule = definition.lock
    if rule is None:
        return None
    is_secret = bool(marks and Propagation({"input": marks}).template(rule.key.node))
    try:
        key = identifier(rule.key.evaluate({"input": input}, allowance or Allowance()))
    except EvaluationError as error:
        cause = "it cannot be computed from this input" if marks else error.message
        raise Mismatch((), f"the lock's key: {cause}") from None
    except BadEvent as fault:
        raise Mismatch((), f"the lock's key {fault}") from None
    # A part of the input that is not marked may still repeat a secret.
    is_secret |= scrubber is not None and scrubber.text(key) != key
    shown = None if is_secret else key
    return Lock(digest=digest_of(key), key=shown, limit=rule.limit, timeout=definition.timeout)
