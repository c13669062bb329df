"""People in an offline run: who sends an answer, and whom a task is expected to be for."""

from stepwell_engine.machine.people import LINK
from stepwell_engine.principal import EVERYONE, Principal
from stepwell_schema.definition.people import BadNames, names_in
from stepwell_schema.fields import read_text
from stepwell_schema.problems import Problems
from stepwell_schema.values import Json

SENDER_KEYS = ("actor", "groups", "admin")


def read_sender(fields: dict[str, Json], problems: Problems) -> Principal:
    """Read who answers. If the test does not say, it is as with authentication off."""
    if "actor" not in fields:
        for key in ("groups", "admin"):
            if key in fields:
                problems.at(key).add("needs an `actor` beside it")
        return EVERYONE
    actor, is_admin = read_text(fields["actor"], problems.at("actor")), fields.get("admin", False)
    if not isinstance(is_admin, bool):
        problems.at("admin").add("must be true or false")
    groups = read_names(fields.get("groups"), problems.at("groups"))
    if actor == LINK.actor:
        return LINK
    return Principal(actor, actor, frozenset(groups), is_admin is True)


def read_names(value: Json, problems: Problems) -> list[str]:
    try:
        return list(names_in(value))
    except BadNames as fault:
        problems.add(str(fault))
        return []
