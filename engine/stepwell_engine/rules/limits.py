"""How much one run may do, and how large a ruleset may be."""

from dataclasses import dataclass, fields

MAX_RULES = 1_000
MAX_STEPS = 10_000
MAX_RULESET_BYTES = 4 * 2**20
MAX_GROUP_DEPTH = 8

# datalogic reads about 256 levels of text, and does not check the depth of Python data at all.
MAX_DEPTH = 200


@dataclass(frozen=True, slots=True, kw_only=True)
class Limits:
    """The limits of one run. Passing one stops it with `LIMIT_EXCEEDED`, whatever flags say."""

    steps: int = 100_000
    """Sweeps plus tasks reached, run or skipped."""
    ops_budget: int = 1_000_000
    """Operations in one expression."""
    written_bytes: int = 32 * 2**20
    """Values written and errors recorded, estimated as JSON."""
    depth: int = 128
    """Nesting of the context, and of parsed JSON or XML."""
    array_index: int = 100_000
    """The highest index in a write."""
    time_ms: int = 10_000

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if type(value) is not int or not 1 <= value < 2**63:
                raise ValueError(f"{field.name} must be a positive 64-bit integer")
        if self.depth > MAX_DEPTH:
            raise ValueError(f"depth must be at most {MAX_DEPTH}")


class LimitExceeded(BaseException):
    """Stops a run. Not an `Exception`, so that a function's `except Exception` lets it through."""
