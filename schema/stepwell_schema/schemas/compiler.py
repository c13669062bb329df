"""From a document to a `Schema`, with the checks that need the merged tree."""

from stepwell_schema.problems import Problems
from stepwell_schema.schemas.conforming import (
    Conformer,
    Conformers,
    Conforming,
    DefaultMismatch,
    Mismatch,
    misspelt,
)
from stepwell_schema.schemas.dropped import Dropped
from stepwell_schema.schemas.keywords import crossed_bounds
from stepwell_schema.schemas.limits import (
    MAX_CHOICE_DEPTH,
    MAX_COMPILE_STEPS,
    MAX_CONFORM_STEPS,
)
from stepwell_schema.schemas.merging import Merger, note_of
from stepwell_schema.schemas.nodes import Node, Note
from stepwell_schema.schemas.reader import Reader, Scope, Written
from stepwell_schema.schemas.standalone import standalone
from stepwell_schema.values import Json, kind_of
from stepwell_schema.work import Allowance, Meter, OutOfWork


class Schema:
    __slots__ = ("_conform", "_written", "document", "node", "note")

    def __init__(self, written: Written, node: Node, note: Note, conform: Conformer) -> None:
        self.document = written.document
        """As written."""
        self.node = node
        """The normalised tree."""
        self.note = note
        self._written = written
        self._conform = conform

    def conform(self, value: Json, allowance: Allowance | None = None) -> Json:
        """The cleaned value, or raise `Mismatch`.

        The argument is not changed, but the result shares its unknown parts. The steps are taken
        from `allowance`, for a caller with many values to see when it must stop.
        """
        return self._run(value, Conforming(MAX_CONFORM_STEPS), allowance)

    def conform_noting(self, value: Json) -> Dropped:
        """As `conform`, but give a record of the keys that were dropped, with the cleaned value."""
        dropped = Dropped(value)
        dropped.cleaned = self._run(value, Conforming(MAX_CONFORM_STEPS, dropped), None)
        return dropped

    def conform_submitted(self, value: Json) -> Dropped:
        """As `conform_noting`, but a near miss of an absent key is a `Mismatch`."""
        dropped = self.conform_noting(value)
        if found := dropped.first_typo():
            raise misspelt(*found)
        return dropped

    def conform_typed(self, value: Json) -> Json:
        """As `conform`, but any key that would be dropped is a `Mismatch`."""
        dropped = self.conform_submitted(value)
        if path := dropped.first_path():
            raise Mismatch(path, "is not a declared property")
        return dropped.cleaned

    def _run(self, value: Json, run: Conforming, allowance: Allowance | None) -> Json:
        try:
            return self._conform(value, run)
        except OutOfWork:
            raise Mismatch(
                (), f"takes more than the limit of {MAX_CONFORM_STEPS} steps to check"
            ) from None
        except RecursionError:
            raise Mismatch((), "is nested too deep to check against its schema") from None
        finally:
            if allowance:
                allowance.left -= MAX_CONFORM_STEPS - max(run.left, 0)

    def standalone(self) -> Json:
        """As written, with the shared `$defs` that it refers to included."""
        return standalone(self._written)


class Defs:
    """What the schemas of one definition share: its `$defs`, their nodes, and a budget of work."""

    def __init__(self) -> None:
        self.scope = Scope()
        self.budget = Meter(MAX_COMPILE_STEPS)
        self.merger = Merger(self.budget)
        self.conformers = Conformers()
        self.faulty: set[Written] = set()
        """Reported already, so not again for each schema that refers to them."""
        self.is_over_budget = False
        """Likewise."""


def compile_defs(defs: Json, problems: Problems) -> Defs:
    """Check a definition's top-level `$defs`. Each definition needs a result of its own."""
    shared = Defs()
    if isinstance(defs, dict):
        reader = Reader(shared.scope, shared.budget, is_shared=True)
        for name, document in defs.items():
            shared.scope.defs[name] = reader.read(document, problems.at(name))
        _check(reader.link(), shared, problems)
    elif defs is not None:
        problems.add(f"must be an object of schemas by name, got {kind_of(defs)}")
    return shared


def compile_schema(document: Json, defs: Defs, problems: Problems) -> Schema:
    """Report every refusal, and return a schema made of what was not refused."""
    reader = Reader(defs.scope, defs.budget, is_shared=False)
    written = reader.read(document, problems)
    subschemas = reader.link()
    node = defs.merger.node(written)
    note = note_of(defs.merger.parts(written))
    _check(subschemas, defs, problems)
    return Schema(written, node, note, defs.conformers.of(node))


def _check(subschemas: list[Written], defs: Defs, problems: Problems) -> None:
    merged = {one: [part.written for part in defs.merger.parts(one)] for one in subschemas}
    # A schema comes after those that it is made of, so that a fault is found at its source.
    for written in sorted(subschemas, key=lambda one: len(merged[one])):
        node = defs.merger.node(written)
        if defs.budget.is_spent or not defs.faulty.isdisjoint(merged[written]):
            continue
        if fault := _default_fault(node, defs):
            place = ("default",) if "default" in written.keywords else ()
            written.problems.at(*place).add(fault)
            defs.faulty.add(written)
        if len(merged[written]) > 1:
            for _, fault in crossed_bounds([part.keywords for part in merged[written]]):
                written.problems.add(fault)
                defs.faulty.add(written)
    _report_limits(defs, problems)


def _default_fault(node: Node, defs: Defs) -> str | None:
    if node.default is None:
        return None
    run = Conforming(defs.budget.left)
    try:
        defs.conformers.of(node)(node.default, run)
    except (DefaultMismatch, OutOfWork):
        return None  # Reported at the inner default, or as the limit.
    except Mismatch as mismatch:
        return f"the default does not conform to its schema: {mismatch}"
    except RecursionError:
        return "the default never ends: filling it in calls for the same default again"
    finally:
        defs.budget.left = run.left
    return None


def _report_limits(defs: Defs, problems: Problems) -> None:
    crowded, defs.merger.too_many_choices = defs.merger.too_many_choices, None
    if crowded and crowded not in defs.faulty:
        defs.faulty.add(crowded)
        crowded.problems.add(
            f"more than the limit of {MAX_CHOICE_DEPTH} anyOf and oneOf apply to one value"
        )
    if defs.budget.is_spent and not defs.is_over_budget:
        defs.is_over_budget = True
        problems.add(
            f"the definition's schemas take more than the limit of {MAX_COMPILE_STEPS} steps to "
            "compile; remove unused ones, or combine fewer anyOf and oneOf"
        )
