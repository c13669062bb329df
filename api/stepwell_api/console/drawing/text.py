"""Fitting text to a box. The font is monospaced, so its width is known without a browser."""

import unicodedata

_ADVANCE = 0.61
"""The width of one cell, as a share of the font's size."""


def width(text: str, font_size: int) -> int:
    return round(_cells(text) * font_size * _ADVANCE)


def fit(text: str, *, cells: int, lines: int = 1) -> tuple[str, ...]:
    """Wrapped at spaces where it can be, and cut with an ellipsis."""
    rest, fitted = " ".join(text.split()), list[str]()
    while _cells(rest[: cells + 1]) > cells:
        if len(fitted) == lines - 1:
            return (*fitted, _head(rest, cells - 1).rstrip() + "…")
        line = _head(rest, cells)
        if " " in line[cells // 3 :] and rest[len(line)] != " ":
            line = line.rpartition(" ")[0]
        fitted.append(line)
        rest = rest[len(line) :].lstrip()
    return (*fitted, rest) if rest else tuple(fitted)


def _head(text: str, cells: int) -> str:
    head = text[:cells]
    while _cells(head) > cells:
        head = head[:-1]
    return head


def _cells(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)
