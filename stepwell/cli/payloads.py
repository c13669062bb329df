"""Fits an instance's input and outputs on a screen."""

from collections.abc import Mapping

from stepwell.cli import terminal

MAX_LINES = 36
"""For all the payloads together."""
MAX_WIDTH = 120


def fit(payloads: Mapping[str, object]) -> tuple[dict[str, str], bool]:
    """Return the text of each payload, and whether anything was left out."""
    lines = {title: terminal.json_text(value).split("\n") for title, value in payloads.items()}
    room, is_cut = MAX_LINES, False
    # The shortest go first, and leave to the others what they do not need of their share.
    for done, title in enumerate(sorted(lines, key=lambda title: len(lines[title]))):
        share = room // (len(lines) - done)
        if len(lines[title]) > share or max(map(len, lines[title])) > MAX_WIDTH:
            lines[title], lost = _outline(payloads[title], share)
            is_cut |= lost
        room -= len(lines[title])
    return {title: "\n".join(text) for title, text in lines.items()}, is_cut


def _outline(value: object, most_lines: int) -> tuple[list[str], bool]:
    """Give each member a line. Of too many, keep the first and the last, which are the newest."""
    if isinstance(value, dict):
        brackets, members = "{}", [(f"{_one_line(key)}: ", one) for key, one in value.items()]
    elif isinstance(value, list):
        brackets, members = "[]", [("", one) for one in value]
    else:
        line, is_cut = _member("", value)
        return [line], is_cut
    room = most_lines - 2
    left_out = len(members) - room + 1 if len(members) > room else 0
    first = (len(members) - left_out) // 2
    del members[first : first + left_out]
    shown = [_member(f"  {label}", one) for label, one in members]
    lines = [f"{line}," for line, _ in shown[:-1]] + [shown[-1][0]]
    if left_out:
        lines.insert(first, f"  ... {left_out:,} more")
    return [brackets[0], *lines, brackets[1]], bool(left_out) or any(cut for _, cut in shown)


def _member(label: str, value: object) -> tuple[str, bool]:
    line, width = label + _one_line(value), MAX_WIDTH - len(",")
    if len(line) <= width:
        return line, False
    units = {dict: "key", list: "item", str: "character"}
    size = ""
    if isinstance(value, dict | list | str):
        size = f" ({terminal.count(len(value), units[type(value)])})"
    return terminal.shorten(line, width - len(size)) + size, True


def _one_line(value: object) -> str:
    return terminal.json_text(value, indent=0)
