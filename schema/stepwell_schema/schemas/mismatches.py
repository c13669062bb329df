"""How a value fails to conform, and the words for it."""

from stepwell_schema.problems import Path, path_text
from stepwell_schema.schemas.dropped import MAX_NAME_SHOWN, Dropped, Typo
from stepwell_schema.schemas.nodes import Node, Shape
from stepwell_schema.values import Json, dumps, kind_of

MAX_LISTED = 8
NO_ARM_FITS = "matches none of the alternatives"
_MAX_QUOTED_LENGTH = 160


class Mismatch(ValueError):
    """A value does not conform. The message never holds the value, which may be a secret."""

    def __init__(self, path: Path, message: str) -> None:
        self.path = path
        """From the root of the value."""
        self.message = message

    def __str__(self) -> str:
        return f"{path_text(self.path)}: {self.message}" if self.path else self.message

    def hide_keys(self, declared: set[str]) -> None:
        """Mask the keys that no schema declares, since inside a secret they are part of it."""
        self.path = tuple(
            key if isinstance(key, int) or key in declared else "***" for key in self.path
        )
        # The reasons have paths of their own.
        if self.message.startswith(NO_ARM_FITS):
            self.message = NO_ARM_FITS


class DefaultMismatch(Mismatch):
    """The fault lies in a default that was filled in, not in the value that was given."""


def misspelt(path: Path, typo: Typo) -> Mismatch:
    """`path` is that of the object."""
    key, meant = (dumps(name[:MAX_NAME_SHOWN]) for name in typo)
    return Mismatch(path, f"the key {key} is not declared; did you mean {meant}?")


def missing(shape: Shape, value: dict[str, Json], dropped: Dropped | None) -> Mismatch:
    absent = shape.required - value.keys()
    if dropped and (typo := dropped.typo_in(value, shape, value)) and typo.meant in absent:
        shown = dumps(typo.key[:MAX_NAME_SHOWN])
        return Mismatch((typo.meant,), f"is required; is it misspelt as {shown}?")
    return Mismatch((min(absent),), "is required")


def wrong_kind(node: Node, value: Json) -> Mismatch:
    if not node.types:
        return Mismatch(
            (), "is not allowed: its schema admits nothing, or has parts that contradict each other"
        )
    return Mismatch((), f"must be {' or '.join(node.types)}, got {kind_of(value)}")


def no_arm_fits(failures: list[tuple[Node, Mismatch]], value: Json) -> Mismatch:
    """Speak of the arms that the sender probably meant."""
    meant = [mismatch for arm, mismatch in failures if not _has_other_tag(arm, value)]
    mismatches = meant or [mismatch for _, mismatch in failures]
    distinct = list({(one.path, one.message): one for one in mismatches}.values())
    if len(distinct) == 1:
        return distinct[0]
    reasons = "; or ".join(shortened(str(one)) for one in distinct[:MAX_LISTED])
    return Mismatch((), f"{NO_ARM_FITS} ({reasons})")


def _has_other_tag(arm: Node, value: Json) -> bool:
    """Whether a property such as `kind` tells that the object is meant for another arm."""
    if not isinstance(arm, Shape) or not isinstance(value, dict):
        return False
    return any(
        isinstance(tag, Shape) and len(tag.enum or ()) == 1 and tag.enum != (value[name],)
        for name, tag in arm.properties.items()
        if name in value
    )


def shortened(text: str) -> str:
    return text if len(text) <= _MAX_QUOTED_LENGTH else text[:_MAX_QUOTED_LENGTH] + "…"
