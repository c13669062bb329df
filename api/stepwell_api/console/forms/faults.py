"""Finding every fault of a typed value, where a schema tells only of the first."""

from collections.abc import Iterable, Iterator

from stepwell_api.console.forms.fields import Field
from stepwell_schema.schemas import Dropped, Mismatch, shapes_within
from stepwell_schema.schemas.checks import Conforming
from stepwell_schema.schemas.conforming import Conformers
from stepwell_schema.schemas.limits import MAX_CONFORM_STEPS
from stepwell_schema.values import Json
from stepwell_schema.work import OutOfWork


def mismatches(values: Iterable[tuple[Field, Json]]) -> Iterator[tuple[Field, Mismatch]]:
    """Check the value of each field by itself. Together they get the work that one value may."""
    conformers, run = Conformers(), Conforming(MAX_CONFORM_STEPS, checks_formats=True)
    for field, value in values:
        run.dropped = dropped = Dropped(value)
        try:
            dropped.cleaned = conformers.of(field.node)(value, run)
            if path := dropped.first_path():
                raise Mismatch(path, "is not a declared property")
        except Mismatch as mismatch:
            # The field's own node may not know that it lies inside a secret.
            if field.secret:
                shapes = shapes_within(field.node)
                mismatch.hide_keys({name for shape in shapes for name in shape.properties})
            yield field, mismatch
        except (OutOfWork, RecursionError):
            return
