"""Makes a schema self-contained, for readers who do not have its definition."""

from copy import copy
from itertools import count
from typing import Any
from urllib.parse import quote

from stepwell_schema.schemas.references import Written, pointer_keys
from stepwell_schema.values import Json

# In a copy these would only serve its references, which all go through the new root.
_SCOPING_KEYWORDS = ("$defs", "definitions", "$id", "$anchor")


def standalone(root: Written, *, names_only: bool = False) -> Json:
    """The document, with each shared schema that it reaches added to its `$defs`.

    One whose name the document already uses for something else is renamed. With `names_only` the
    target of any other pointer is added too, so that the `$defs` can move to an outer document.
    """
    taken = _own_names(root)
    names: dict[Written, str] = {}
    waiting: list[Written] = []

    def ref_to(target: Written, ref: str) -> str:
        if target not in names:
            keys = pointer_keys(ref)
            name = stem = ref[1:] if keys is None else keys[-1] if keys else "root"
            numbers = count(2)
            while name in taken:
                name = f"{stem}_{next(numbers)}"
            taken.add(name)
            names[target] = name
            waiting.append(target)
        if names[target] == _name_in(ref):
            return ref
        return "#/$defs/" + quote(names[target].replace("~", "~0").replace("/", "~1"))

    def rewritten(written: Written, *, is_copy: bool) -> Any:
        if not isinstance(written.document, dict):
            return written.document
        document: dict[Any, Any] = {
            keyword: copy(value)
            for keyword, value in written.document.items()
            if not (is_copy and keyword in _SCOPING_KEYWORDS)
        }
        if target := written.target:
            ref = document["$ref"]
            is_path = pointer_keys(ref) is not None and _name_in(ref) is None
            if target.is_shared or (names_only and is_path):
                document["$ref"] = ref_to(target, ref)
        for keys, child in written.children.items():
            if keys[0] in document:
                holder = document[keys[0]] if len(keys) > 1 else document
                key = int(keys[-1]) if isinstance(holder, list) else keys[-1]
                holder[key] = rewritten(child, is_copy=is_copy)
        return document

    result = rewritten(root, is_copy=False)
    added = {}
    for target in waiting:  # It grows on the way.
        added[names[target]] = rewritten(target, is_copy=True)
    if added:
        result["$defs"] = (result["$defs"] if "$defs" in root.keywords else {}) | added
    document: Json = result
    return document


def _name_in(ref: str) -> str | None:
    """The NAME of `#/$defs/NAME` or of its OpenAPI alias."""
    match pointer_keys(ref):
        case ["$defs", name] | ["components", "schemas", name]:
            return name
    return None


def _own_names(written: Written) -> set[str]:
    below = map(_own_names, written.children.values())
    return set(written.keywords.get("$defs", ())).union(*below)
