"""Measures what one tenant's load does to another, on default settings: python bench/fairness.py

Each row runs on an installation of its own. The exit status is 1 if a figure misses its limit.
"""

import argparse
import sys

from fairness_rows import ROWS
from fairness_rows.trial import Figure, open_trial
from lab import open_lab

LINE = "{:<16} {:<58} {:>10} {:>10}  {:<17} {}"


def amount(value: float | None, unit: str) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f} {unit}".strip() if value >= 100 else f"{value:.3g} {unit}".strip()


def line(row: str, figure: Figure) -> str:
    limits = (("under", figure.under), ("at least", figure.at_least))
    limit = ", ".join(f"{words} {amount(n, figure.unit)}" for words, n in limits if n is not None)
    verdict = "MISSED" if figure.missed else "ok" if limit else ""
    idle, value = amount(figure.idle, figure.unit), amount(figure.value, figure.unit)
    return LINE.format(row, figure.title, idle, value, limit, verdict).rstrip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only", action="append", choices=ROWS, metavar="ROW", help=f"of {', '.join(ROWS)}"
    )
    parser.add_argument("--scale", type=float, default=1, help="multiplies the size of each load")
    options = parser.parse_args()
    missed = False
    with open_lab() as lab:
        print(LINE.format("row", "figure", "idle", "loaded", "limit", "").rstrip())
        for name in options.only or ROWS:
            with open_trial(lab, scale=options.scale) as trial:
                for figure in ROWS[name](trial):
                    print(line(name, figure), flush=True)
                    missed |= figure.missed
    sys.exit(int(missed))


if __name__ == "__main__":
    main()
