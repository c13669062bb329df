"""Fits an instance's input and outputs on a screen."""

from collections.abc import Mapping

from stepwell.cli import terminal

MAX_LINES = 36
"""For all the payloads together."""
MAX_WIDTH = 120
_FEWEST_LINES = 5
"""The brackets, the first and the last member, and a line that counts the others."""
_UNITS = {dict: "key", list: "item", str: "character"}


def fit(payloads: Mapping[str, object]) -> tuple[dict[str, str], bool]:
    """Return the text of each payload, and whether anything was left out.

    The last payload matters most, so it is kept whole if that leaves the others a few lines each.
    """
    lines = {title: terminal.json_text(value).split("\n") for title, value in payloads.items()}
    titles, room, is_cut = list(lines), MAX_LINES, False
    # Of the others the shortest go first, and leave to the rest what they do not need.
    others = sorted(titles[:-1], key=lambda title: len(lines[title]))
    for done, title in enumerate(titles[-1:] + others):
        share = room // (len(titles) - done)
        if done == 0 and len(lines[title]) <= room - _FEWEST_LINES * len(others):
            share = room
        if len(lines[title]) > share or max(map(len, lines[title])) > MAX_WIDTH:
            lines[title], lost = _outline(payloads[title], share)
            is_cut |= lost
        room -= len(lines[title])
    return {title: "\n".join(text) for title, text in lines.items()}, is_cut


def _outline(value: object, room: int, indent: str = "", label: str = "") -> tuple[list[str], bool]:
    """Write a value on one line, or else with a line for each member, within `room` lines."""
    line, width = indent + label + _one_line(value), MAX_WIDTH - len(",")
    if len(line) <= width:
        return [line], False
    if room < _FEWEST_LINES or not isinstance(value, dict | list) or len(indent + label) >= width:
        size = ""
        if isinstance(value, dict | list | str):
            size = f" ({terminal.count(len(value), _UNITS[type(value)])})"
        return [terminal.shorten(line, width - len(size)) + size], True

    brackets = "{}" if isinstance(value, dict) else "[]"
    members = list(value.items()) if isinstance(value, dict) else [(None, one) for one in value]
    # Of too many, keep the first and the last, since the last of the task outputs are the newest.
    left_out = len(members) - (room - 3) if len(members) > room - 2 else 0
    gap = (len(members) - left_out) // 2
    del members[gap : gap + left_out]
    lines, is_cut = [indent + label + brackets[0]], bool(left_out)
    for place, (key, member) in enumerate(members):
        if left_out and place == gap:
            lines.append(f"{indent}  ... {left_out} more")
        to_come = len(members) - place - 1
        spare = 1 if left_out else room - len(lines) - to_come - 1
        name = "" if key is None else f"{_one_line(key)}: "
        inner, lost = _outline(member, spare, f"{indent}  ", name)
        lines += [*inner[:-1], inner[-1] + ("," if to_come else "")]
        is_cut |= lost
    return [*lines, indent + brackets[1]], is_cut


def _one_line(value: object) -> str:
    return terminal.json_text(value, indent=0)
