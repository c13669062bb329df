"""What the client raises. Act on the class or on `code`; the text is for people."""

from collections.abc import Mapping, Sequence

from stepwell_client.records import Instance, UpgradeProblem


class StepwellError(Exception):
    """The root of the public errors. A code with no class, such as `internal`, raises this."""

    code = "internal"

    def __init__(
        self,
        message: str,
        *,
        code: str | None = None,
        status: int | None = None,
        fields: Sequence[Mapping[str, str]] = (),
    ) -> None:
        super().__init__(message)
        self.code = code or self.code
        self.status = status
        """The reply's HTTP status, if there was a reply."""
        self.fields = fields
        """A definition's missing or empty fields, each with `field`, `rule` and `message`."""


class SetupError(Exception):
    """A setting, a server or a migration is missing. The message says what to do about it."""


class Invalid(StepwellError):
    """The request can never succeed as written."""

    code = "invalid"


class Unauthenticated(StepwellError):
    """The token is missing, unknown, revoked or expired."""

    code = "unauthenticated"


class Forbidden(StepwellError):
    """The token lacks a permission."""

    code = "forbidden"


class NotFound(StepwellError):
    """There is no such definition, version, channel, instance, task or token."""

    code = "not_found"


class Conflict(StepwellError):
    """The target's present state forbids it."""

    code = "conflict"


class CannotUpgrade(Conflict):
    """A tree cannot move to the version that was asked for, and none of it has."""

    problems: tuple[UpgradeProblem, ...]


class Unavailable(StepwellError):
    """The server or its database is down. A write may or may not have taken effect."""

    code = "unavailable"


class Unreachable(Unavailable):
    """No connection could be made, so nothing was sent."""

    code = "unreachable"


class NoReply(Unavailable):
    """The request may have arrived, but no whole reply came."""

    code = "no_reply"


class BadReply(StepwellError):
    """What answered is not Stepwell's API."""

    code = "bad_reply"


class WaitTimeout(StepwellError):
    """The instance did not settle in time. It goes on running."""

    code = "wait_timeout"
    instance: Instance
    """As it was last seen."""


class TaskError(Exception):
    """An external task's error outcome, whose `code` the task declares in `raises`.

    A handler raises it, and `resolve` and `signal` take it. It is not a `StepwellError`: it tells
    of the work, not of a request that failed.
    """

    def __init__(self, code: str, message: str, data: object = None) -> None:
        super().__init__(code, message, data)
        self.code = code
        self.message = message
        self.data = data

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"
