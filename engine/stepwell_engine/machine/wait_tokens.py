"""The tokens of external tasks: `instance.wait`, and with a claim `instance.wait.claim`."""

import re
from typing import NamedTuple, Self

from stepwell_engine.errors import Invalid
from stepwell_engine.ids import is_id

_COUNTER = re.compile(r"0|[1-9][0-9]{0,17}")


class ClaimId(NamedTuple):
    instance_id: str
    wait: int
    claim: int


class Token(NamedTuple):
    """A token that is well-formed, though it may name nothing."""

    instance_id: str
    wait: str
    claim: str | None

    @classmethod
    def parse(cls, text: str, *, needs_claim: bool = False) -> Self:
        parts = text.split(".", 3)
        if len(parts) not in (2, 3) or not all(parts):
            raise Invalid("token: malformed; pass it on just as a claim or the listing gave it")
        if len(parts) == 2 and needs_claim:
            raise Invalid(
                "token: this call needs the token from POST /external-tasks/claim, "
                "not the one from GET /external-tasks"
            )
        return cls(parts[0].lower(), parts[1], parts[2] if len(parts) == 3 else None)

    def claim_id(self) -> ClaimId | None:
        """Return the claim that the token names, if it could name one."""
        counters = [self.wait, self.claim or ""]
        if not is_id(self.instance_id) or not all(map(_COUNTER.fullmatch, counters)):
            return None
        return ClaimId(self.instance_id, *map(int, counters))
