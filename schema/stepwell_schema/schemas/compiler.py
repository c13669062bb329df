"""From a document to a `Schema`, with the checks that need the merged tree."""

from stepwell_schema.problems import Problems
from stepwell_schema.schemas.checks import Conformer, Conforming
from stepwell_schema.schemas.conforming import Conformers
from stepwell_schema.schemas.dropped import Dropped
from stepwell_schema.schemas.keywords import CONDITIONS, crossed_bounds
from stepwell_schema.schemas.limits import (
    MAX_CHOICE_DEPTH,
    MAX_COMPILE_STEPS,
    MAX_CONFORM_STEPS,
)
from stepwell_schema.schemas.merging import Merger, note_of
from stepwell_schema.schemas.mismatches import DefaultMismatch, Mismatch, misspelt
from stepwell_schema.schemas.nodes import Node, Note
from stepwell_schema.schemas.reader import Reader
from stepwell_schema.schemas.references import Scope, Written
from stepwell_schema.schemas.standalone import standalone
from stepwell_schema.values import Json, kind_of
from stepwell_schema.work import Allowance, Meter, OutOfWork, pause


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

    def conform_noting(self, value: Json, *, checks_formats: bool = False) -> Dropped:
        """As `conform`, but give a record of the keys that were dropped, with the cleaned value."""
        dropped = Dropped(value)
        run = Conforming(MAX_CONFORM_STEPS, dropped, checks_formats=checks_formats)
        dropped.cleaned = self._run(value, run, None)
        return dropped

    def conform_submitted(self, value: Json) -> Dropped:
        """As `conform_noting`, for a value whose sender is there to correct it.

        Formats are checked, and a near miss of an absent key is a `Mismatch`.
        """
        dropped = self.conform_noting(value, checks_formats=True)
        if found := dropped.first_typo():
            raise misspelt(*found)
        return dropped

    def conform_typed(self, value: Json) -> Json:
        """As `conform_submitted`, but any key that would be dropped is a `Mismatch`."""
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
                pause()

    def standalone(self, *, names_only: bool = False) -> Json:
        """As written, with the shared `$defs` that it refers to included."""
        return standalone(self._written, names_only=names_only)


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
        self.has_conditions = False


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
    if defs.has_conditions:
        _refuse_idle_secrets(written, defs)
        _report_limits(defs, problems)
    return Schema(written, node, note, defs.conformers.of(node))


def _check(subschemas: list[Written], defs: Defs, problems: Problems) -> None:
    defs.has_conditions |= any(one.is_condition for one in subschemas)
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


def _refuse_idle_secrets(root: Written, defs: Defs) -> None:
    """Refuse a secret that only a condition reaches, since nothing would be hidden."""
    declaring = _reached(root, defs.budget, skipped=CONDITIONS)
    for written in _reached(root, defs.budget, skipped=()):
        is_idle = written.keywords.get("secret") and written not in declaring
        if is_idle and written not in defs.faulty and not defs.budget.is_spent:
            defs.faulty.add(written)
            written.problems.add(
                "a secret under if, then, else or contains hides nothing; mark the value where "
                "it is declared"
            )


def _reached(root: Written, budget: Meter, *, skipped: tuple[str, ...]) -> dict[Written, None]:
    """The subschemas that the root uses, other than through the skipped keywords."""
    found: dict[Written, None] = {}
    waiting, skipped = [root], (*skipped, "$defs", "definitions")
    while waiting and budget.try_spend(1):
        if (written := waiting.pop()) not in found:
            found[written] = None
            waiting += [one for keys, one in written.children.items() if keys[0] not in skipped]
            waiting += [written.target] if written.target else []
    return found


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
