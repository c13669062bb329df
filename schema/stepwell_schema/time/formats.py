"""Patterns such as `%d %B %Y`, which write an instant in English whatever the host's locale."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, tzinfo

from stepwell_schema.time.errors import TimeError, reading, within_calendar
from stepwell_schema.values import dumps

_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")

_DIRECTIVE = re.compile(r"%.?", re.DOTALL)
_WRITERS: dict[str, Callable[[datetime], str]] = {
    "%Y": lambda wall: f"{wall.year:04}",
    "%m": lambda wall: f"{wall.month:02}",
    "%d": lambda wall: f"{wall.day:02}",
    "%H": lambda wall: f"{wall.hour:02}",
    "%M": lambda wall: f"{wall.minute:02}",
    "%S": lambda wall: f"{wall.second:02}",
    # Before standard time an offset could have seconds, which are left out.
    "%z": lambda wall: f"{wall:%z}"[:5],
    "%B": lambda wall: _MONTHS[wall.month - 1],
    "%b": lambda wall: _MONTHS[wall.month - 1][:3],
    "%A": lambda wall: _WEEKDAYS[wall.weekday()],
    "%a": lambda wall: _WEEKDAYS[wall.weekday()][:3],
    "%u": lambda wall: str(wall.isoweekday()),
    "%j": lambda wall: f"{wall.timetuple().tm_yday:03}",
    "%%": lambda _: "%",
}


@dataclass(frozen=True, slots=True)
class Format:
    pattern: str

    def write(self, moment: datetime, zone: tzinfo) -> str:
        with within_calendar():
            wall = moment.astimezone(zone)
        return _DIRECTIVE.sub(lambda directive: _WRITERS[directive[0]](wall), self.pattern)


def parse_format(text: str) -> Format:
    with reading(text, "time pattern"):
        for directive in _DIRECTIVE.findall(text):
            if directive not in _WRITERS:
                raise TimeError(f"{dumps(directive)} is not one of {' '.join(_WRITERS)}")
        return Format(text)
