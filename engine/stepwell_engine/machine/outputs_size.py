"""How many bytes the outputs of an instance's tasks take, found without loading any."""

from stepwell_engine.machine import slots
from stepwell_engine.machine.state import Facts


class OutputsSize:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._by_slot: dict[str, int] = {}
        self._total = 0

    def after(self, slot: str, text: str) -> int:
        """Record that the slot now holds this text, and return the new total."""
        if not self._by_slot:
            self._by_slot = {
                name: self._facts.sizes.get(name) or _bytes(stored or "")
                for name, stored in self._facts.values.items()
                if slots.is_output(name)
            }
            self._total = sum(self._by_slot.values())
        size = _bytes(text)
        self._total += size - self._by_slot.get(slot, 0)
        self._by_slot[slot] = size
        return self._total


def _bytes(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode())
