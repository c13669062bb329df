"""The tokens of external tasks: `instance.arming`, and with a claim `instance.arming.claim`."""

import re
from typing import NamedTuple, Self

from stepwell_engine.errors import Invalid
from stepwell_engine.ids import is_id
from stepwell_engine.store.external import Grant, Standing

_COUNTER = re.compile(r"0|[1-9][0-9]{0,17}")


class Token(NamedTuple):
    """Well-formed, though it may name nothing."""

    instance_id: str
    arming: str
    claim: str | None

    @classmethod
    def parse(cls, text: str, *, needs_claim: bool = False) -> Self:
        parts = text.split(".", 3)
        if len(parts) not in (2, 3) or not all(parts):
            raise Invalid("token: malformed; pass it on just as a claim or the listing gave it")
        if len(parts) == 2 and needs_claim:
            raise Invalid("token: this one is from the listing, but a claim's token is needed")
        return cls(parts[0].lower(), parts[1], parts[2] if len(parts) == 3 else None)

    def grant(self) -> Grant | None:
        """The claim that it names, if it could name one."""
        counters = [self.arming, self.claim or ""]
        if not is_id(self.instance_id) or not all(map(_COUNTER.fullmatch, counters)):
            return None
        return Grant(self.instance_id, *map(int, counters))

    def fault(self, standing: Standing) -> str | None:
        """Why it is no handle on the instance as that stands."""
        if standing.phase != "external" or self.arming != str(standing.arming):
            return "the task is no longer waiting: it was answered, or it timed out"
        if self.claim is None:
            return "a worker has claimed the task" if standing.claim_is_live else None
        if standing.claimed_by is None or self.claim != str(standing.grants):
            return "the claim was released or replaced"
        return None
