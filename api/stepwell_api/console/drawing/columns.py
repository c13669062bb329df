"""The second stage of a layout: an x for every slot.

Slots are strung into straight columns, of which the first is the main path. The others are put
beside those already placed, short ones first, so that long edges go round the outside.
"""

from collections import defaultdict
from collections.abc import Iterator

from stepwell_api.console.drawing.rows import Slot
from stepwell_schema.flowchart import Edge, Node

_SPACING = 20
_PLACES_TRIED = 6
# Costs, as the pixels of detour that are as bad.
_CROSSING_COST = 400
_WRONG_SIDE_COST = 120

Column = list[Slot]


def assign_columns(slots: list[Slot]) -> None:
    """`slots` are from the top down, and have their widths."""
    columns = _string_columns(slots)
    column_of = {slot: index for index, column in enumerate(columns) for slot in column}
    board, waiting, done = _Board(), {0}, set[int]()
    while waiting:
        index = min(waiting, key=lambda index: (len(columns[index]), index))
        board.place(columns[index])
        done.add(index)
        waiting |= {column_of[other] for _, other in _links(columns[index])}
        waiting -= done


def _string_columns(slots: list[Slot]) -> list[Column]:
    nodes_ahead: dict[Slot, int] = {}
    for slot in reversed(slots):
        most = max((nodes_ahead[one] for one in slot.below if _is_usual(one)), default=0)
        nodes_ahead[slot] = most + isinstance(slot.holds, Node)

    columns, free = [], set(slots)
    for top in slots:
        column, options = [], [top] if top in free else []
        while options:
            slot = max(options, key=lambda one: (_is_usual(one), nodes_ahead[one]))
            column.append(slot)
            free.remove(slot)
            options = [one for one in slot.below if one in free and _is_loop(one) == _is_loop(slot)]
        if column:
            columns.append(column)
    return columns


def _is_loop(slot: Slot) -> bool:
    return isinstance(slot.holds, Edge) and slot.holds.is_loop


def _is_usual(slot: Slot) -> bool:
    if isinstance(slot.holds, Node):
        return slot.holds.kind not in ("raise", "panic")
    return not (slot.holds.is_error or slot.holds.is_loop or slot.holds.side)


def _links(column: Column) -> Iterator[tuple[Slot, Slot]]:
    return ((slot, other) for slot in column for other in (*slot.above, *slot.below))


class _Board:
    """What has been placed so far."""

    def __init__(self) -> None:
        self._rows: dict[int, list[Slot]] = defaultdict(list)
        self._placed: set[Slot] = set()
        self._lines: dict[int, list[tuple[int, int]]] = defaultdict(list)
        """By the row above them, each as its upper and its lower x."""

    def place(self, column: Column) -> None:
        ties = [(slot, other) for slot, other in _links(column) if other in self._placed]
        wanted = sorted(other.x for _, other in ties)[len(ties) // 2] if ties else 0
        side = -1 if _is_loop(column[0]) else 1

        def lines_at(x: int) -> Iterator[tuple[int, int, int]]:
            yield from ((upper.row, x, x) for upper in column[:-1])
            for slot, other in ties:
                yield (slot.row, x, other.x) if slot.row < other.row else (other.row, other.x, x)

        def cost(x: int) -> int:
            crossings = sum(
                (top - other_top) * (bottom - other_bottom) < 0
                for row, top, bottom in lines_at(x)
                for other_top, other_bottom in self._lines[row]
            )
            detour = sum(abs(x - other.x) + _WRONG_SIDE_COST * (x * side < 0) for _, other in ties)
            return crossings * _CROSSING_COST + detour

        places = sorted(self._free_places(column, wanted), key=lambda x: abs(x - wanted))
        best = min(places[:_PLACES_TRIED], key=cost)
        for row, top, bottom in lines_at(best):
            self._lines[row].append((top, bottom))
        for slot in column:
            slot.x = best
            self._rows[slot.row].append(slot)
        self._placed.update(column)

    def _free_places(self, column: Column, wanted: int) -> list[int]:
        """In each stretch where the column fits, the x that is nearest to the wanted one."""
        blocked = sorted(
            (other.x - reach, other.x + reach)
            for slot in column
            for other in self._rows[slot.row]
            for reach in [(slot.width + other.width) // 2 + _SPACING]
        )
        if not blocked:
            return [wanted]
        places, free_from = [min(wanted, blocked[0][0])], blocked[0][1]
        for left, right in blocked:
            if free_from <= left:
                places.append(min(max(wanted, free_from), left))
            free_from = max(free_from, right)
        return [*places, max(wanted, free_from)]
