"""Works out which effects must stand at the end, and compares that with the bank's ledger.

Of Stepwell's records it reads only the shape of each tree and how each instance ended. What was
done, committed and undone, and in which order, comes from the bank.
"""

from collections import defaultdict
from itertools import combinations

from tests.chaos.checker import Finding
from tests.chaos.ledger import ONLY_ONCE


class LedgerChecker:
    def __init__(self, ledger, rows, *, joins, left_held):
        """`joins` has each order's kind of join; `left_held`, the failures that nobody repaired."""
        self._ledger, self._joins, self._left_held = ledger, joins, left_held
        self._rows = {row.id: row for row in rows}
        self._by_instance, self._by_order = defaultdict(list), defaultdict(list)
        for effect in ledger.effects.values():
            self._by_instance[effect.instance].append(effect)
            self._by_order[effect.order].append(effect)

    def findings(self):
        for ticket in self._ledger.unknown_tickets:
            yield Finding("wrong", f"an undo named {ticket}, which the bank never gave")
        for key, tasks in self._ledger.arrivals.items():
            if tasks[0] in ONLY_ONCE and len(tasks) > 1:
                yield Finding(
                    "repeated", f"the only_once {tasks[0]} {key} arrived {len(tasks)} times"
                )
        for effect in self._ledger.effects.values():
            yield from self._check_effect(effect)
        for effects in self._by_order.values():
            for older, newer in combinations(effects, 2):
                yield from self._check_pair(older, newer)

    def _check_effect(self, effect):
        fate, row = self.fate(effect), self._rows[effect.instance]
        if fate == "undone" and not effect.undone_at:
            yield Finding("lost", f"{effect} was never undone, though it is {row.status}")
        if fate in ("completed", "committed") and effect.undo_asked_at:
            yield Finding("wrong", f"{effect} is {fate}, but its undo was sent")
        awaits_a_person = row.id in self._left_held and not row.is_undoing
        if awaits_a_person and effect.undo_asked_at and not self._was_restarted_after(effect):
            yield Finding("wrong", f"{effect} is held, but its undo was sent")
        if effect.task in ONLY_ONCE and (times := len(effect.undo_versions)) > 1 + effect.forced:
            yield Finding("repeated", f"the only_once undo of {effect} arrived {times} times")

    def _check_pair(self, older, newer):
        is_same_task = (older.instance, older.task) == (newer.instance, newer.task)
        if is_same_task and older.lap == newer.lap and not self._was_restarted_after(older):
            yield Finding("repeated", f"{older} was done again under another key")
        asked_at = older.undo_asked_at
        if (
            asked_at
            and newer.made_at < asked_at
            and not (newer.undone_at and newer.undone_at < asked_at)
            and self._share_a_stack(older, newer)
            and self.fate(newer) != "committed"
        ):
            yield Finding("wrong", f"the undo of {older} came before that of the newer {newer}")

    def fate(self, effect):
        """Return why the effect must stand (completed, committed) or may (held), else `undone`."""
        if effect.task == "seal":
            return "committed"
        if self._was_restarted_after(effect):
            later = [
                one for one in self._by_instance[effect.instance] if one.made_at > effect.made_at
            ]
            return "committed" if later[0].task == "seal" else "undone"
        line = self._line(effect.instance)
        for row in line:
            seals = [one for one in self._by_instance[row.id] if one.task == "seal"]
            if any(seal.made_at > effect.made_at for seal in seals):
                return "committed"
            if row.status != "completed" or self._has_lost(row, effect.order):
                return "held" if line[-1].id in self._left_held else "undone"
        return "completed"

    def _was_restarted_after(self, effect):
        """Whether a repair had its leg begin afresh, after `fail_fast` had stopped it."""
        return (
            self._rows[effect.instance].process == "leg"
            and self._joins[effect.order] == "fail_fast"
            and any(
                one.task == "open" and one.made_at > effect.made_at
                for one in self._by_instance[effect.instance]
            )
        )

    def _has_lost(self, row, order):
        if row.process != "leg" or self._joins[order] != "first":
            return False
        return all(effect.winner != row.position for effect in self._by_instance[row.parent_id])

    def _share_a_stack(self, one, other):
        """Whether their undos have an order. Those of siblings, or of a child apart, have none."""
        return any(
            upper.instance in [row.id for row in self._line(lower.instance)]
            for upper, lower in ((one, other), (other, one))
        )

    def _line(self, instance_id):
        """Return the instance and its ancestors, up to the root or a child that was set apart."""
        line = [self._rows[instance_id]]
        while line[-1].parent_id and not line[-1].apart:
            line.append(self._rows[line[-1].parent_id])
        return line
