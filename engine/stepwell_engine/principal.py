"""Who is calling an operation."""

from dataclasses import dataclass

from stepwell_engine.errors import Forbidden
from stepwell_schema.values import MAX_NAME_LENGTH, dumps


@dataclass(frozen=True, slots=True)
class Principal:
    """The holder of a token, or `EVERYONE`."""

    actor: str | None
    """The name that the log gives: the token's subject, else its label, else its id."""
    subject: str | None = None
    """The person whose token it is."""
    groups: frozenset[str] = frozenset()
    is_admin: bool = False
    processes: frozenset[str] | None = None
    """The processes whose trees it may see and act on. None is all of them."""

    def reaches(self, process: str) -> bool:
        return self.processes is None or process in self.processes

    def require_reach(self, process: str) -> None:
        """Refuse to start or deploy another process, in the same words whether or not it exists."""
        if not self.reaches(process):
            name = dumps(process[:MAX_NAME_LENGTH])
            raise Forbidden(f"the token is limited to certain processes, and {name} is not one")


EVERYONE = Principal(actor=None, is_admin=True)
"""Any caller, while authentication is off."""
