"""Makes a schema self-contained, for readers who do not have its definition."""

from copy import copy
from itertools import count
from typing import Any
from urllib.parse import quote

from stepwell_schema.schemas.reader import Written, ref_name
from stepwell_schema.values import Json

# In a shared schema these only serve its references, which all go through the new root.
_SCOPING_KEYWORDS = ("$defs", "$id", "$anchor")


def standalone(root: Written) -> Json:
    """The document, with each shared schema that it reaches added to its `$defs`.

    One whose name the document already uses for something else is renamed.
    """
    taken = _own_names(root)
    names: dict[Written, str] = {}
    waiting: list[Written] = []

    def ref_to(target: Written, ref: str) -> str:
        written_name = ref_name(ref)
        if target not in names:
            name = stem = ref[1:] if written_name is None else written_name
            numbers = count(2)
            while name in taken:
                name = f"{stem}_{next(numbers)}"
            taken.add(name)
            names[target] = name
            waiting.append(target)
        if names[target] == written_name:
            return ref
        return "#/$defs/" + quote(names[target].replace("~", "~0").replace("/", "~1"))

    def rewritten(written: Written) -> Any:
        if not isinstance(written.document, dict):
            return written.document
        document: dict[Any, Any] = {
            keyword: copy(value)
            for keyword, value in written.document.items()
            if not (written.is_shared and keyword in _SCOPING_KEYWORDS)
        }
        if written.target and written.target.is_shared:
            document["$ref"] = ref_to(written.target, document["$ref"])
        for keys, child in written.children:
            if keys[0] in document:
                holder = document[keys[0]] if len(keys) > 1 else document
                holder[keys[-1]] = rewritten(child)
        return document

    result = rewritten(root)
    shared = {}
    for target in waiting:  # It grows on the way.
        shared[names[target]] = rewritten(target)
    if shared:
        result["$defs"] = (result["$defs"] if "$defs" in root.keywords else {}) | shared
    document: Json = result
    return document


def _own_names(written: Written) -> set[str]:
    below = (_own_names(child) for _, child in written.children)
    return set(written.keywords.get("$defs", ())).union(*below)
