"""The limits on a schedule, and the checks of its document that need no server."""

import re
from collections.abc import Callable, Mapping

from stepwell_schema.definition import PRIORITIES, Priority
from stepwell_schema.fields import read_choice, read_fields, read_object, read_text, wrong_kind
from stepwell_schema.labels import count_fault, key_fault
from stepwell_schema.problems import Problems
from stepwell_schema.time import TimeError, parse_zone
from stepwell_schema.time.recurrence import Recurrence, parse_cron, parse_every
from stepwell_schema.values import Json, dumps, encode, name_fault

LABEL = "schedule"
OVERLAPS = ("skip", "allow")
MAX_INPUT_BYTES = 1024 * 1024
MAX_CATCH_UP = 100

MAX_SHORT_NAME_LENGTH = 63
SHORT_NAME = re.compile(rf"[A-Za-z0-9_.-]{{1,{MAX_SHORT_NAME_LENGTH}}}")
"""Of a schedule or a webhook, which stands in a URL as it is."""

_KEYS = (
    *("name", "process", "channel", "cron", "every", "tz"),
    *("input", "labels", "priority", "overlap", "catch_up", "paused"),
)


def read_short_name(value: Json, problems: Problems) -> str:
    name = read_text(value, problems)
    if name and not SHORT_NAME.fullmatch(name):
        problems.add(f"must be 1 to {MAX_SHORT_NAME_LENGTH} of the characters A-Z a-z 0-9 _ . -")
    elif name in (".", ".."):
        problems.add(". and .. cannot stand in a URL")
    return name


def read_name(value: Json, problems: Problems) -> str:
    """Read the name of a process or a channel."""
    name = read_text(value, problems)
    if fault := name_fault(name):
        problems.add(fault)
    return name


def read_priority(value: Json, problems: Problems) -> Priority | None:
    """Read the priority that a schedule or a webhook gives its instances, if it gives one."""
    if value is not None:
        read_choice(value, PRIORITIES, "a priority", problems)
    return next((level for level in PRIORITIES if level == value), None)


def recurrence_of(cron: str | None, every: str | None, tz: str | None) -> Recurrence:
    """Return the timing of a schedule that `check_schedule` has passed."""
    return parse_every(every) if every else parse_cron(cron or "", parse_zone(tz or ""))


def check_schedule(document: Json, problems: Problems) -> None:
    written = read_fields(document, _KEYS, problems)
    fields = {key: value for key, value in written.items() if value is not None}
    name = read_short_name(fields.get("name"), problems.at("name"))
    read_name(fields.get("process"), problems.at("process"))
    if "channel" in fields:
        read_name(fields["channel"], problems.at("channel"))
    _check_timing(fields, problems)
    _check_labels(fields.get("labels"), name, problems.at("labels"))
    read_priority(fields.get("priority"), problems.at("priority"))
    if len(encode(fields.get("input"))) > MAX_INPUT_BYTES:
        problems.at("input").add(f"is over a schedule's limit of {MAX_INPUT_BYTES >> 20} MiB")
    read_choice(
        fields.get("overlap", "skip"), OVERLAPS, "a rule for overlap", problems.at("overlap")
    )
    catch_up = fields.get("catch_up", 1)
    if type(catch_up) is not int or not 1 <= catch_up <= MAX_CATCH_UP:
        problems.at("catch_up").add(f"must be a whole number from 1 to {MAX_CATCH_UP}")
    if not isinstance(paused := fields.get("paused", False), bool):
        problems.at("paused").add(wrong_kind(paused, ["boolean"]))


def _check_timing(fields: Mapping[str, Json], problems: Problems) -> None:
    if ("cron" in fields) == ("every" in fields):
        problems.add("give exactly one of cron and every")
        return
    parsers: dict[str, Callable[[str], object]] = {
        "tz": parse_zone,
        "cron": lambda text: recurrence_of(text, None, None),
        "every": parse_every,
    }
    for key, parse in parsers.items():
        if key in fields and (text := read_text(fields[key], problems.at(key))):
            try:
                parse(text)
            except TimeError as error:
                problems.at(key).add(str(error))


def _check_labels(value: Json, name: str, problems: Problems) -> None:
    labels = read_object(value, problems)
    if labels.get(LABEL, name) != name:
        problems.add(f"the key {dumps(LABEL)} is kept for the schedule's name")
    if fault := count_fault(len(labels)):
        problems.add(fault)
    for key, text in labels.items():
        wrong_text = name_fault(text) if isinstance(text, str) else wrong_kind(text, ["string"])
        if fault := key_fault(key) or wrong_text:
            problems.at(key).add(fault)
