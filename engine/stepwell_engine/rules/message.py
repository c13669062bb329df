"""What tasks read and write, and the limits on it."""

from decimal import Decimal
from time import monotonic
from typing import Any

from stepwell_engine.rules.errors import RuleError
from stepwell_engine.rules.limits import LimitExceeded, Limits
from stepwell_engine.rules.paths import ROOTS, DottedPath, Segment, lookup
from stepwell_engine.rules.results import Record
from stepwell_engine.rules.values import CONTAINER_BYTES, decode, digits_of, encode, levels
from stepwell_schema.values import dumps

# About what the keys and punctuation of a record take as JSON.
_CHANGE_BYTES = 48
_ERROR_BYTES = 128
_NULL_BYTES = 5


class Message:
    """The data that tasks read and write during one run.

    No array or object in it is reachable twice, so it is safe to write in place.
    """

    def __init__(self, payload: Any, context: Record, timestamp: str, limits: Limits) -> None:
        self.payload = payload
        self.context = context
        self.timestamp = timestamp
        self.limits = limits
        self.errors: list[Record] = []
        # Where the run is, and what the task there has changed.
        self.workflow_id = ""
        self.task_id: str | None = None
        self.loop_counter: int | None = None
        self.changes: list[Record] = []
        self._bytes_left = limits.written_bytes
        self._deadline = monotonic() + limits.time_ms / 1000

    def check_time(self) -> None:
        if monotonic() > self._deadline:
            raise LimitExceeded(f"the run took longer than the limit of {self.limits.time_ms} ms")

    def check_room(self, size: int) -> None:
        """Raise `LimitExceeded` unless the run may still write this many bytes."""
        if size > self._bytes_left:
            raise self._too_much()

    def charge(self, size: int) -> None:
        """Count bytes against the limit on what a run writes."""
        self.check_room(size)
        self._bytes_left -= size

    def _too_much(self) -> LimitExceeded:
        limit = self.limits.written_bytes
        return LimitExceeded(f"the run wrote more than the limit of {limit} bytes")

    def too_deep(self) -> LimitExceeded:
        return LimitExceeded(f"a value nests deeper than the limit of {self.limits.depth} levels")

    def error_record(self, code: str, text: str, path: str | None = None) -> Record:
        return {
            "code": code,
            "message": text,
            "path": path,
            "workflow_id": self.workflow_id,
            "task_id": self.task_id,
            "timestamp": self.timestamp,
        }

    def add_error(self, code: str, text: str, path: str | None = None) -> Record:
        texts = (code, text, path or "", self.workflow_id, self.task_id or "")
        self.charge(_ERROR_BYTES + sum(map(len, texts)))
        self.errors.append(record := self.error_record(code, text, path))
        return record

    def write(self, path: DottedPath, value: Any, *, merge_roots: bool = False) -> None:
        """Write a value and record the change. The caller must keep no reference to `value`.

        Raises `RuleError` if the path leads through a value that cannot hold it.
        """
        text, segments = path
        size = _CHANGE_BYTES + len(text)
        kind = type(value)
        snapshot = value
        if kind is str:
            size += len(value if value.isascii() else value.encode())
        elif kind is dict or kind is list:
            encoded = encode(value)
            containers = encoded.count(b"{") + encoded.count(b"[")
            room = self.limits.depth + 1 - len(segments)
            if containers > room:  # Only then can it be too deep.
                widths = [len(level) for level in levels(value)]
                containers = sum(widths)
                if len(widths) > room:
                    raise self.too_deep()
            size += len(encoded) + containers * CONTAINER_BYTES
            snapshot = decode(encoded) if size <= self._bytes_left else None
        elif kind is Decimal or (kind is int and value.bit_length() > 64):
            size += digits_of(value)
        if size > self._bytes_left:
            raise self._too_much()
        self._bytes_left -= size

        if kind is dict and merge_roots and text in ROOTS and type(self.context[text]) is dict:
            before = encode(self.context[text])
            self.charge(len(before) + before.count(b"{") * CONTAINER_BYTES)
            old = decode(before)
            self.context[text].update(value)
        else:
            old = self.place(segments, value)
        self.changes.append({"path": text, "old_value": old, "new_value": snapshot})

    def extend(self, path: DottedPath, values: list[Any]) -> None:
        """Add values to the list at a path. Each is one change, but a new list is one in all."""
        if len(path.segments) == 1 and path.segments[0][0] in ROOTS:
            raise _unwritable(path.segments, "cannot be appended to")
        array = lookup(self.context, path.segments)
        if array is None:
            self.write(path, values)
        elif type(array) is list:
            for index, value in enumerate(values, len(array)):
                segments = (*path.segments, (str(index), index))
                self.write(DottedPath(f"{path.text}.{index}", segments), value)
        else:
            raise _unwritable(path.segments, "is not a list, so nothing can be appended to it")

    def remove(self, path: DottedPath) -> None:
        """Remove what is at a path, if anything is. Later items of a list move up."""
        if len(path.segments) == 1 and path.segments[0][0] in ROOTS:
            raise _unwritable(path.segments, "cannot be removed")
        parent = lookup(self.context, path.segments[:-1])
        key, index = path.segments[-1]
        if type(parent) is dict and key in parent:
            old = parent.pop(key)
        elif type(parent) is list and index is not None and index < len(parent):
            old = parent.pop(index)
        else:
            return
        self.charge(_CHANGE_BYTES + len(path.text))
        change = {"path": path.text, "old_value": old, "new_value": None, "removed": True}
        self.changes.append(change)

    def place(self, segments: tuple[Segment, ...], value: Any) -> Any:
        """Put a value at a path, and return what it replaced. May raise `RuleError`."""
        if len(segments) > self.limits.depth + 1:
            raise self.too_deep()
        parent: Any = self.context
        slot: str | int = segments[0][0]
        vacant = parent.get(slot) is None
        for depth, (key, index) in enumerate(segments[1:], 1):
            if vacant:
                self.charge(CONTAINER_BYTES)
                parent[slot] = {} if index is None else []
            parent = parent[slot]
            if type(parent) is dict:
                slot, vacant = key, parent.get(key) is None
            elif type(parent) is list and index is not None:
                self._pad(parent, index)
                slot, vacant = index, parent[index] is None
            elif type(parent) is list:
                raise _unwritable(segments[:depth], f"is a list, which has no key {_quoted(key)}")
            else:
                fault = f"is not an object, so {_quoted(key)} cannot be written in it"
                raise _unwritable(segments[:depth], fault)
        old = None if vacant else parent[slot]
        parent[slot] = value
        return old

    def _pad(self, array: list[Any], index: int) -> None:
        if index > (limit := self.limits.array_index):
            raise LimitExceeded(f"a write names an array index above the limit of {limit}")
        if (gap := index + 1 - len(array)) > 0:
            self.charge(gap * _NULL_BYTES)
            array += [None] * gap

    def append(self, keys: tuple[str, ...], records: list[Record], keep: int) -> None:
        """Extend the list at a path, replacing whatever is in the way. No change is recorded."""
        parent = self.context
        for key in keys[:-1]:
            if type(parent.get(key)) is not dict:
                parent[key] = {}
            parent = parent[key]
        if type(parent.get(keys[-1])) is not list:
            parent[keys[-1]] = []
        parent[keys[-1]] += records
        del parent[keys[-1]][:-keep]


def _unwritable(segments: tuple[Segment, ...], fault: str) -> RuleError:
    return RuleError("PATH_ERROR", f"{_quoted('.'.join(key for key, _ in segments))} {fault}")


def _quoted(text: str) -> str:
    return dumps(text[:200])
