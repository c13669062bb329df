"""The error for a test that cannot be read."""

from stepwell_client.errors import StepwellError


class InvalidTest(StepwellError, ValueError):
    """A file or an argument is wrong. The text lists every problem."""

    code = "invalid"
