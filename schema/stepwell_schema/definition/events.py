"""Reading the `event` of an external action."""

from stepwell_schema.definition import keys
from stepwell_schema.definition.fields import Fields, check_kind, check_name, read_fields
from stepwell_schema.definition.model import AwaitedEvent
from stepwell_schema.expressions import is_typed_leaf
from stepwell_schema.problems import Problems
from stepwell_schema.values import Json, dumps

MAX_EVENT_NAMES = 20
MAX_TTL_MS = 90 * 86_400_000
"""The longest that an event can be kept unread."""


def read_event(action: Fields) -> AwaitedEvent | None:
    if "event" not in action.values:
        return None
    fields = read_fields(action.values["event"], keys.EVENT, action.at("event"))
    if fields is None:
        return None
    names, key = _read_names(fields), fields.template("key")
    if key and key.is_constant and isinstance(key.source, str):
        check_name(key.source, fields.at("key"))
    return AwaitedEvent(names, key) if names and key else None


def _read_names(fields: Fields) -> tuple[str, ...]:
    if name := fields.text("name"):
        return (name,) if _is_name(name, fields.at("name")) else ()
    written = fields.array("name")
    if len(written) > MAX_EVENT_NAMES:
        fields.at("name").add(f"has more than the limit of {MAX_EVENT_NAMES} names")
        return ()
    names: list[str] = []
    for index, one in enumerate(written):
        if one in names:
            fields.at("name", index).add(f"{dumps(one)} is in the list already")
        elif _is_name(one, fields.at("name", index)):
            names.append(str(one))
    return tuple(names)


def _is_name(name: Json, problems: Problems) -> bool:
    """Whether it can be an event's name. Reports it if not."""
    if not check_kind(name, ("string",), problems):
        return False
    if name == "":
        problems.add("must not be empty")
    elif is_typed_leaf(name) or "${" in str(name):
        problems.add("cannot be computed; list the names, and put what varies in `key`")
    else:
        return check_name(str(name), problems)
    return False
