"""What an offline run has yet to do."""

from datetime import datetime
from typing import NamedTuple


class Due(NamedTuple):
    """A call of one of the simulation's methods. It names no object, so a run can be copied."""

    at: datetime
    order: int
    node_id: str
    method: str
    arguments: tuple[object, ...]
    """Those after the node."""
