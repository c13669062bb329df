"""The root of the public errors. It lies this low because the rules engine raises some."""

from collections.abc import Mapping, Sequence


class StepwellError(Exception):
    """The root of the family. Raised as it is for a code that has no class, such as `internal`."""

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
