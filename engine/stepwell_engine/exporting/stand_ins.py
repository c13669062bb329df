"""Made-up values that take the place of secrets, and of what was not recorded."""

from contextlib import suppress
from zlib import crc32

from stepwell_engine.exploring.samples import NoSample, sample_of
from stepwell_engine.machine.scrubbing import MASK
from stepwell_schema.schemas import Choice, Mismatch, Node, Schema, Shape
from stepwell_schema.schemas.checks import Conforming
from stepwell_schema.schemas.conforming import Conformers
from stepwell_schema.values import Json, dumps
from stepwell_schema.work import OutOfWork

VARIANTS = 2
"""A condition may depend on a secret. The first stand-ins are all alike, and the second differ."""

TEXT = "stand-in"
_MAX_STEPS = 50_000


def filled(value: Json, schema: Schema | None, variant: int) -> Json:
    """Return the value with a stand-in for each mask."""
    place = dumps(schema.document) if schema and variant else ""
    return _filled(value, schema.node if schema else None, variant, crc32(place.encode()))


def filled_part(value: Json, node: Node) -> Json:
    """Do the same for a value that one part of a schema describes."""
    return _filled(value, node, 0, 0)


def _filled(value: Json, node: Node | None, variant: int, place: int) -> Json:
    """`place` is a number that tells one part of one schema from the others."""
    if value == MASK:
        return _stand_in(node, variant, place)
    if isinstance(value, str):
        return value.replace(MASK, TEXT)
    if isinstance(value, list):
        shape = shape_of(node, value) or Shape()
        return [_filled(one, shape.element(n), variant, place + n) for n, one in enumerate(value)]
    if isinstance(value, dict):
        shape = shape_of(node, value) or Shape()
        return {
            key: _filled(one, [*shape.members(key), None][0], variant, crc32(key.encode(), place))
            for key, one in value.items()
        }
    return value


def shape_of(node: Node | None, value: Json) -> Shape | None:
    """Return the arm of a schema that describes this list or object."""
    if not isinstance(node, Choice):
        return node
    shapes = filter(None, (shape_of(arm, value) for arm in node.arms))
    return next((shape for shape in shapes if _may_describe(shape, value)), None)


def _may_describe(shape: Shape, value: Json) -> bool:
    if not isinstance(value, dict):
        return "array" in (shape.types or ())
    tags = {key: one.enum for key, one in shape.properties.items() if isinstance(one, Shape)}
    has_tags = all(value.get(key, MASK) in (*tag, MASK) for key, tag in tags.items() if tag)
    return "object" in (shape.types or ()) and shape.required <= value.keys() and has_tags


def _stand_in(node: Node | None, variant: int, place: int) -> Json:
    plain: list[Json] = [TEXT, 1, True]
    if variant:
        last = node.enum[-1:] if isinstance(node, Shape) and node.enum else ()
        plain = [*last, f"{TEXT}-{place % 10_000}", 1_000_000 + place % 10_000, False, *plain]
    if node is None:
        return plain[0]
    conform = Conformers().of(node)
    for value in plain:
        with suppress(Mismatch, OutOfWork):
            conform(value, Conforming(_MAX_STEPS, checks_formats=True))
            return value
    with suppress(NoSample):
        return sample_of(node)
    return TEXT
