"""The errors that both the engine and the command line need, without importing each other."""

from collections.abc import Mapping, Sequence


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
