"""Reading the `assignee` and `exclude` of an external action."""

from stepwell_schema.definition.fields import Fields
from stepwell_schema.expressions import Template
from stepwell_schema.values import Json, kind_of, name_fault

MAX_NAMES = 100
SECRET_NAME = "reads a secret, but these names are stored and shown in the clear"


class BadNames(ValueError):
    """A value does not name people. The message never quotes it."""


def names_in(value: Json) -> tuple[str, ...]:
    """Return the names that an `assignee` or `exclude` gives. Null and empty text name nobody."""
    given = value if isinstance(value, list) else [value]
    if len(given) > MAX_NAMES:
        raise BadNames(f"has more than the limit of {MAX_NAMES} names; name a group instead")
    names: dict[str, None] = {}
    for name in given:
        if name is None or name == "":
            continue
        if not isinstance(name, str):
            raise BadNames(f"a name must be a string, not {kind_of(name)}")
        if fault := name_fault(name):
            raise BadNames(f"a name {fault}")
        names[name] = None
    return tuple(names)


def read_names(action: Fields, key: str) -> Template | None:
    problems, template = action.at(key), action.template(key)
    if template is None and key not in action.nulls:
        return None
    if "event" in action.values:
        problems.add("cannot stand beside `event`, since a wait for an event is nobody's task")
    # A key that was left blank must not pass for one that is absent, which restricts nobody.
    elif template is None or template.is_constant:
        try:
            if not names_in(action.values.get(key)):
                problems.add("names nobody; give a name or a list of names, or remove the key")
        except BadNames as fault:
            problems.add(str(fault))
    return template
