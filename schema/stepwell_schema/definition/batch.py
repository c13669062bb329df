"""The order in which to register definitions that call each other."""

from collections.abc import Iterator, Sequence

from stepwell_schema.definition.children import child_refs
from stepwell_schema.definition.model import Definition
from stepwell_schema.values import dumps


class BatchError(ValueError):
    """The definitions cannot be registered together."""


def order_batch(definitions: Sequence[Definition]) -> list[Definition]:
    """Keep the given order, except that a child moves up to just before its first parent."""
    positions: dict[str, int] = {}
    for position, definition in enumerate(definitions):
        if positions.setdefault(definition.name, position) != position:
            raise BatchError(f"process {dumps(definition.name)} is given twice; keep one")

    def children_of(name: str) -> Iterator[str]:
        called = {ref.name for _, ref in child_refs(definitions[positions[name]])} - {name}
        return iter(sorted(called & positions.keys(), key=positions.__getitem__))

    ordered: dict[str, Definition] = {}
    for root in positions:
        # The chain of callers being visited, each with the children that it has yet to place.
        chain = {} if root in ordered else {root: children_of(root)}
        while chain:
            name = next(reversed(chain))
            child = next(chain[name], None)
            if child is None:
                del chain[name]
                ordered[name] = definitions[positions[name]]
            elif child in chain:
                raise _cycle_error(list(chain), child)
            elif child not in ordered:
                chain[child] = children_of(child)
    return list(ordered.values())


def _cycle_error(callers: list[str], child: str) -> BatchError:
    cycle = " -> ".join(map(dumps, [*callers[callers.index(child) :], child]))
    return BatchError(f"processes of one batch cannot call each other in a cycle: {cycle}")
